"""Scoring events against clips that are marked as a whole, with no times."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cabwatch import behaviours
from cabwatch.alerts.events import Event
from cabwatch.data.clips import Clip
from cabwatch.errors import Problem
from cabwatch.metrics.comparison import Comparison
from cabwatch.metrics.split_names import SplitName

_NEVER_FALSE = "no_seat_belt"
"""It holds for a whole drive, so it would cover every clip of a table with no column for it."""


@dataclass(frozen=True)
class ClipResult:
    video: str
    cab: str
    found: tuple[str, ...]
    missed: tuple[str, ...]
    false_events: tuple[str, ...]
    false_alerts: tuple[str, ...]

    @classmethod
    def of(cls, clip: Clip, events: Sequence[Event], seconds: float) -> ClipResult:
        marks = clip.marks
        own = [(_column(e.label, clip), e) for e in events if e.kind != "cannot_see"]
        seen = {name for name, _ in own}
        false_events = {name for name in seen if marks.get(name) == "no"}
        others = [(n, e) for n, e in own if n not in {*marks, _NEVER_FALSE} and e.kind != "alert"]
        if others and sum(event.duration for _, event in others) >= seconds / 2:
            false_events |= {name for name, _ in others}
        alerts = {name for name, event in own if event.kind == "alert"}
        false_alerts = {name for name in alerts if marks.get(name, "no") in {"no", "brief"}}
        shown = {name for name in marks if marks[name] == "yes"}
        parts = (shown & seen, shown - seen, false_events, false_alerts)
        return cls(str(clip.video), clip.cab, *(tuple(sorted(part)) for part in parts))

    @property
    def is_right(self) -> bool:
        return not (self.missed or self.false_events or self.false_alerts)


@dataclass(frozen=True)
class ClipCounts:
    clips: int
    shown: int
    found: int
    """Behaviours that are marked `yes`, and those of them that gave an event."""
    false_events: int
    false_alerts: int
    """Clips that have one."""

    @classmethod
    def of(cls, results: Sequence[ClipResult], only: str | None = None) -> ClipCounts:
        counts = Counter[str]()
        for result in results:
            for part in ("found", "missed", "false_events", "false_alerts"):
                names = [name for name in getattr(result, part) if only in {None, name}]
                counts[part] += bool(names) if part.startswith("false") else len(names)
        shown = counts["found"] + counts["missed"]
        return cls(
            len(results), shown, counts["found"], counts["false_events"], counts["false_alerts"]
        )


@dataclass(frozen=True)
class ClipScores:
    split: SplitName
    total: ClipCounts
    by_behaviour: Mapping[str, ClipCounts]
    by_cab: Mapping[str, ClipCounts]
    wrong: tuple[ClipResult, ...]
    problems: tuple[Problem, ...]
    comparison: Comparison | None = None

    @classmethod
    def of(
        cls, results: Sequence[ClipResult], split: SplitName, problems: Sequence[Problem] = ()
    ) -> ClipScores:
        names = {
            n for r in results for n in (*r.found, *r.missed, *r.false_events, *r.false_alerts)
        }
        cabs = sorted({result.cab for result in results} - {""})
        return cls(
            split,
            ClipCounts.of(results),
            {name: ClipCounts.of(results, name) for name in sorted(names)},
            {cab: ClipCounts.of([r for r in results if r.cab == cab]) for cab in cabs},
            tuple(result for result in results if not result.is_right),
            tuple(problems),
        )


def _column(label: str, clip: Clip) -> str:
    """`phone_left` counts as `phone`, and so does `text`, unless they have their own columns."""
    name = behaviours.match(label, [*clip.marks, "text"], "") or behaviours.key(label)
    return "phone" if name == "text" and "text" not in clip.marks else name
