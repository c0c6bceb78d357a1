"""Scores of events against annotated spans."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from statistics import median

from cabwatch.alerts.events import Event
from cabwatch.errors import Problem
from cabwatch.metrics.comparison import Comparison
from cabwatch.metrics.split_names import SplitName

TOLERANCE = 1.0
"""Seconds by which an alert may miss the moment that the rule gives, and be on time."""
_MIN_OVERLAP = 0.5

LabelledSpan = tuple[float, float, str]
"""A span's start, end and class."""


@dataclass(frozen=True)
class EventCounts:
    """Counts for one video, or the sum for several."""

    seconds: float = 0.0
    unseen_seconds: float = 0.0
    spans: int = 0
    activities: int = 0
    matched: int = 0
    alerts: int = 0
    false_alerts: int = 0
    due: int = 0
    """Distractions that outlast their rule by the tolerance, and so must raise an alert."""
    delays: tuple[float, ...] = ()
    """For each of those that did, how long after the rule's moment."""
    misnamed_alerts: int = 0
    marked: tuple[str, ...] = ()
    found: tuple[str, ...] = ()
    wrong: tuple[str, ...] = ()
    """The class of each span, of each that was matched, and of each false or misnamed alert."""

    def __add__(self, other: EventCounts) -> EventCounts:
        return EventCounts(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


@dataclass(frozen=True)
class ClassCounts:
    spans: int
    found: int
    wrong_alerts: int
    """Those with its name that were false or misnamed."""


@dataclass(frozen=True)
class EventScores:
    """A ratio is None where there was nothing to count."""

    split: SplitName
    videos: int
    hours: float
    unseen_hours: float
    spans: int
    precision: float | None
    recall: float | None
    """Of activities: the same class as a span, and an intersection over union of a half."""
    alerts: int
    alert_precision: float | None
    alert_recall: float | None
    alerts_on_time: float | None
    false_alerts: int
    false_alerts_per_hour: float | None
    """Per hour that was seen."""
    delay: float | None
    max_delay: float | None
    """The median and the longest wait for an alert, in seconds after its rule's moment."""
    problems: tuple[Problem, ...]
    misnamed_alerts: int
    """Alerts during a distraction of another class. They are not false, and not right either."""
    by_class: Mapping[str, ClassCounts]
    comparison: Comparison | None = None

    @classmethod
    def of(
        cls, tallies: Sequence[EventCounts], split: SplitName, problems: Sequence[Problem]
    ) -> EventScores:
        total = sum(tallies, EventCounts())
        seen_hours = (total.seconds - total.unseen_seconds) / 3600
        return cls(
            split=split,
            videos=len(tallies),
            hours=total.seconds / 3600,
            unseen_hours=total.unseen_seconds / 3600,
            spans=total.spans,
            precision=_ratio(total.matched, total.activities),
            recall=_ratio(total.matched, total.spans),
            alerts=total.alerts,
            alert_precision=_ratio(total.alerts - len(total.wrong), total.alerts),
            alert_recall=_ratio(len(total.delays), total.due),
            alerts_on_time=_ratio(sum(abs(d) <= TOLERANCE for d in total.delays), total.due),
            false_alerts=total.false_alerts,
            false_alerts_per_hour=_ratio(total.false_alerts, seen_hours),
            delay=median(total.delays) if total.delays else None,
            max_delay=max(total.delays, default=None),
            problems=tuple(problems),
            misnamed_alerts=total.misnamed_alerts,
            by_class={
                name: ClassCounts(
                    *(p.count(name) for p in (total.marked, total.found, total.wrong))
                )
                for name in sorted({*total.marked, *total.wrong})
            },
        )


def count_events(
    events: Sequence[Event],
    spans: Sequence[LabelledSpan],
    long_after: Mapping[str, float],
    seconds: float,
    slow: Sequence[tuple[float, float]] = (),
) -> EventCounts:
    """Compare one video's events with its spans of behaviours other than safe driving.

    `long_after` holds the alerting classes. An alert is right if it fires during a distraction, or
    within the tolerance after one, and names a behaviour in it. With another name it is misnamed:
    the driver was warned in time, but is on record for something that they did not do.
    No alert is due in the `slow` stretches, which are below the speed limit.
    """
    # A row that is there twice, or a span marked in two parts, is one activity.
    within = [(start, min(end, seconds), label) for start, end, label in spans if start < seconds]
    labels = {label for *_, label in within}
    spans = sorted(one for label in labels for one in _joined([s for s in within if s[2] == label]))
    activities = [event for event in events if event.kind == "activity"]
    alerts = [event for event in events if event.kind == "alert"]
    distractions = _joined([span for span in spans if span[2] in long_after])
    false, misnamed = [], []
    for alert in alerts:
        during = [one for one in distractions if one[0] <= alert.start <= one[1] + TOLERANCE]
        since = min(alert.onset, alert.start - TOLERANCE)
        names = {label for start, end, label in spans if start <= alert.start and since <= end}
        if not during:
            false.append(alert)
        elif alert.label not in names:
            misnamed.append(alert)
    due, delays, found = 0, [], _matches(activities, spans)
    for start, end, label in _without(distractions, slow):
        moment = start + long_after[label]
        if end >= moment + TOLERANCE:
            due += 1
            sounding = [a.start for a in alerts if a.start <= end + TOLERANCE and a.end >= start]
            if sounding:
                delays.append(min((fired - moment for fired in sounding), key=abs))
    return EventCounts(
        seconds=seconds,
        unseen_seconds=sum(event.duration for event in events if event.kind == "cannot_see"),
        spans=len(spans),
        activities=len(activities),
        matched=len(found),
        alerts=len(alerts),
        false_alerts=len(false),
        due=due,
        delays=tuple(delays),
        misnamed_alerts=len(misnamed),
        marked=tuple(label for *_, label in spans),
        found=tuple(found),
        wrong=tuple(alert.label for alert in (*false, *misnamed)),
    )


def _joined(spans: Sequence[LabelledSpan]) -> list[LabelledSpan]:
    """Spans that touch are one unbroken distraction."""
    joined: list[LabelledSpan] = []
    for start, end, label in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]), joined[-1][2])
        else:
            joined.append((start, end, label))
    return joined


def _without(
    spans: Sequence[LabelledSpan], stretches: Sequence[tuple[float, float]]
) -> Iterator[LabelledSpan]:
    for start, end, label in spans:
        for first, last in sorted(one for one in stretches if one[0] < end):
            if start < first:
                yield start, first, label
            start = max(start, last)
        if start < end:
            yield start, end, label


def _matches(activities: Sequence[Event], spans: Sequence[LabelledSpan]) -> list[str]:
    """The class of each span that an activity matches."""
    free, found = list(activities), []
    for start, end, label in spans:
        for event in free:
            shared = min(end, event.end) - max(start, event.start)
            if event.label == label and shared >= _MIN_OVERLAP * (
                end - start + event.duration - shared
            ):
                free.remove(event)
                found.append(label)
                break
    return found


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole > 1e-9 else None
