"""The report of one drive."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cabwatch.monitor.events import Event, read_events
from cabwatch.report import journal
from cabwatch.report.journal import Summary
from cabwatch.report.pages import PAGE, data_url, render
from cabwatch.report.spreadsheets import write_csv

_COLUMNS = (
    *("kind", "label", "start", "end", "rule", "level", "since", "confidence", "message"),
    *("file", "offset", "picture", "clip"),
)
_TICK_STEPS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400)


@dataclass(frozen=True)
class Recording:
    """One source's results."""

    folder: Path
    summary: Summary
    alerts: int
    distracted: float
    unseen: float
    """Seconds."""
    skipped: bool = False
    """An earlier run finished it."""

    @classmethod
    def of(cls, folder: Path, summary: Summary, events: Sequence[Event]) -> "Recording":
        distracted, unseen = (
            sum(event.duration for event in events if event.kind == kind)
            for kind in ("activity", "cannot_see")
        )
        return cls(folder, summary, sum(e.kind == "alert" for e in events), distracted, unseen)

    @property
    def report(self) -> Path:
        return self.folder / PAGE

    @property
    def events(self) -> list[Event]:
        return list(read_events(self.folder / journal.EVENTS))


def write_report(folder: Path, summary: Summary) -> Recording:
    """Make the page and the CSV from the folder's `events.jsonl`."""
    events = sorted(read_events(folder / journal.EVENTS), key=lambda event: event.start)
    lanes: dict[str, list[tuple[int, Event]]] = defaultdict(list)
    for number, event in enumerate(events, 1):
        lanes[event.kind].append((number, event))
    recording = Recording.of(folder, summary, events)
    summary.write(folder)
    _write_table(events, folder / journal.TABLE)
    step = next((s for s in _TICK_STEPS if summary.duration / s <= 8), summary.duration / 8)
    render(
        "drive.html",
        recording.report,
        recording=recording,
        summary=summary,
        lanes=lanes,
        ticks=[n * step for n in range(int(summary.duration * 0.96 / step) + 1)],
        annotated=journal.ANNOTATED if (folder / journal.ANNOTATED).exists() else None,
        picture=lambda event: data_url((folder / event.picture).read_bytes()),
        exists=lambda name: bool(name) and (folder / name).exists(),
    )
    return recording


def _write_table(events: Sequence[Event], path: Path) -> None:
    rows = (
        [*(getattr(event, name) for name in _COLUMNS), "; ".join(event.triplets or ())]
        for event in events
    )
    write_csv(path, (*_COLUMNS, "triplets"), rows)
