"""Watching one source into its results folder."""

import hashlib
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from cabwatch.api.watching import Source, Watcher, WatchSettings
from cabwatch.data.speed import logs_beside
from cabwatch.errors import Problem
from cabwatch.media import live
from cabwatch.media.cards import Drive, Segment, sample_digest
from cabwatch.monitor.events import Event
from cabwatch.report import explanation, journal
from cabwatch.report.drive import Recording, write_report
from cabwatch.report.footage import Footage
from cabwatch.report.journal import Journal, Part, Summary
from cabwatch.runtime.model import Model
from cabwatch.runtime.recognizer import Recognizer
from cabwatch.runtime.visibility import ADVICE

Listener = Callable[[str, Event], None]


@dataclass
class Recorder:
    """What a run does with each source, in this process or in a worker."""

    model: Recognizer
    settings: WatchSettings
    extras: tuple[str, ...] = ()
    """Any of clips, annotate and explain."""
    note: str | None = None

    def __post_init__(self) -> None:
        watcher = Watcher("", self.model, self.settings)  # Settings that do not fit fail here.
        self.stated: dict[str, Any] = {
            "rate": watcher.rate,
            "region": watcher.region and str(watcher.region),
            "mirror": self.settings.mirror,
            "stream": self.settings.stream,
            "alerts": asdict(watcher.alerts),
        }
        self._explainer = None
        if "explain" in self.extras:
            from cabwatch.api.explaining import Explainer

            self._explainer = Explainer(self.model)

    @cached_property
    def recipe(self) -> str | None:
        """Changes with the model or the settings. None for a recognizer of another kind."""
        if not isinstance(self.model, Model):
            return None
        made_of = (self.model.key, self.stated, self.settings.duration)
        return hashlib.sha256(repr(made_of).encode()).hexdigest()[:24]

    def record(
        self,
        source: Source,
        folder: Path,
        on_event: Listener | None = None,
        stopping: Callable[[], bool] = bool,
    ) -> Recording:
        watcher = Watcher(source, self.model, self.settings, stopping=stopping)
        if self._explainer:
            watcher.least_width = explanation.WIDTH
        summary = self._watch(watcher, folder, on_event)
        recording = write_report(folder, summary)
        # Afterwards, since a second for each picture would hold up a camera's alerts.
        if self._explainer and (watcher.live or not stopping()):
            journal.explain_events(folder, self._explainer.read)
            write_report(folder, summary)
        if isinstance(source, Drive) and not stopping():
            if watcher.frames and {"clips", "annotate"} & set(self.extras):
                footage = Footage(source, self.settings.stream, watcher.threads)
                footage.write_clips(recording.events, folder)
                if "annotate" in self.extras:
                    path = folder / journal.ANNOTATED
                    footage.write_annotated(
                        recording.events, summary.duration, watcher.region, path
                    )
                write_report(folder, summary)  # Now with its links.
            (summary := replace(summary, recipe=self.recipe)).write(folder)
        return replace(recording, summary=summary)

    def give_up(self, drive: Drive, folder: Path, cause: str) -> Recording:
        """All of the drive is time not seen, and the next run tries it again."""
        problem = Problem(str(drive.segments[0].path), None, cause)
        summary = self._summary(drive)
        with closing(Journal(folder, summary)) as written:
            lost = Event("cannot_see", "no_signal", 0, drive.duration, message=ADVICE["no_signal"])
            written.add(lost, clip=False)
        return write_report(
            folder, replace(summary, duration=drive.duration, complete=True, problems=(problem,))
        )

    def _watch(self, watcher: Watcher, folder: Path, on_event: Listener | None) -> Summary:
        summary = self._summary(watcher.source)
        width = max(journal.PICTURE_WIDTH, watcher.least_width)
        with closing(Journal(folder, summary, width)) as written:
            for moment in watcher:
                if moment.pixels is not None:
                    written.remember(moment.t, moment.pixels)
                for event in moment.events:
                    if not event.ongoing:
                        event = written.add(event, "clips" in self.extras)
                    if on_event and (watcher.live or not event.ongoing):
                        on_event(summary.name, event)
        failed = {problem.file for problem in watcher.problems}
        segments = watcher.source.segments if isinstance(watcher.source, Drive) else ()
        return replace(
            summary,
            duration=round(watcher.end, 3),
            frames=watcher.frames,
            complete=watcher.live or not watcher.stopping(),
            problems=tuple(watcher.problems),
            warnings=tuple(watcher.warnings),
            videos=tuple(
                replace(part, failed=str(segment.path) in failed)
                for part, segment in zip(summary.videos, segments, strict=True)
            ),
        )

    def _summary(self, source: Source) -> Summary:
        model, names = self.model, names_of(source)
        return Summary(
            name=names[0],
            sources=names,
            model=model.folder.resolve().name if isinstance(model, Model) else type(model).__name__,
            settings=self.stated,
            identity=source.identity if isinstance(source, Drive) else None,
            note=self.note,
            videos=tuple(map(part_of, source.segments)) if isinstance(source, Drive) else (),
            began=datetime.now(UTC).isoformat(timespec="microseconds"),
            extras=self.extras,
        )


def names_of(source: Source) -> list[str]:
    if isinstance(source, Drive):
        return [segment.path.name for segment in source.segments]
    return [live.redact(source)]


def part_of(segment: Segment) -> Part:
    clock = None if segment.clock is None else datetime.fromtimestamp(segment.clock, UTC)
    return Part(
        segment.digest,
        round(segment.start, 3),
        clock.replace(tzinfo=None).isoformat() if clock else None,
        segment.vehicle,
        segment.driver,
        "".join(sample_digest(log).hex()[:16] for log in logs_beside(segment.path)) or None,
    )
