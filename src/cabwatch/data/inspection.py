"""What was read, what was wrong with it, and what would leak."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cabwatch import behaviours
from cabwatch.data import fingerprints
from cabwatch.data.annotations import read_annotations
from cabwatch.data.dataset import Dataset, Frame
from cabwatch.data.reading import DataLike, read_dataset
from cabwatch.data.spans import Annotations
from cabwatch.errors import InputError, Problem
from cabwatch.storage import natural_order


@dataclass(frozen=True)
class Inspection:
    frames: int
    generated: int
    """How many of those `augment` made. The other counts are of the real ones."""
    classes: tuple[str, ...]
    drivers: tuple[str, ...]
    safe_class: str | None
    frames_by_class: dict[str, int]
    frames_by_driver: dict[str, int]
    frames_by_part: dict[str, int]
    near_duplicates: int
    """Frames that add next to nothing to an earlier one."""
    problems: tuple[Problem, ...]
    """What was left out, and what stands on two sides of a split."""


@dataclass(frozen=True)
class SpanInspection:
    spans: int
    classes: tuple[str, ...]
    drivers: tuple[str, ...]
    videos: int
    absent_videos: int
    spans_by_class: dict[str, int]
    spans_by_driver: dict[str, int]
    spans_by_view: dict[str, int]
    problems: tuple[Problem, ...]
    """One for each row that is left out."""
    remarks: tuple[Problem, ...]
    """On rows that are used all the same."""


def inspect(data: DataLike) -> Inspection | SpanInspection:
    """Every image is read. Of spans in videos, only the annotations are."""
    if not isinstance(data, Dataset) and (read := read_annotations(Path(data))):
        return _inspect_spans(read)
    dataset = fingerprints.verify(read_dataset(data))
    groups: dict[int, list[Frame]] = defaultdict(list)
    numbers = fingerprints.near_duplicate_groups(fingerprints.stack(dataset.frames))
    for frame, number in zip(dataset.frames, numbers, strict=True):
        groups[number].append(frame)
    try:
        safe = behaviours.safe_class(dataset.classes)
    except InputError:
        safe = None
    by_class = Counter(frame.label for frame in dataset.frames)
    by_driver = Counter(frame.driver for frame in dataset.frames)
    leaks = (leak for group in groups.values() for leak in _leaks_within(group))
    return Inspection(
        frames=len(dataset) + len(dataset.generated),
        generated=len(dataset.generated),
        classes=dataset.classes,
        drivers=dataset.drivers,
        safe_class=safe,
        frames_by_class={name: by_class[name] for name in dataset.classes},
        frames_by_driver={name: by_driver[name] for name in dataset.drivers},
        frames_by_part=dict(Counter(frame.part for frame in dataset.frames if frame.part)),
        near_duplicates=len(dataset) - len(groups),
        problems=(*dataset.problems, *_drivers_in_two_parts(dataset), *leaks),
    )


def _inspect_spans(read: Annotations) -> SpanInspection:
    names = behaviours.canonical_names(span.label for span in read.spans)
    by_class = Counter(names[span.label] for span in read.spans)
    by_driver = Counter(span.driver for span in read.spans if span.driver)
    classes, drivers = behaviours.in_order(by_class), tuple(sorted(by_driver, key=natural_order))
    videos = {span.video for span in read.spans}
    return SpanInspection(
        spans=len(read.spans),
        classes=classes,
        drivers=drivers,
        videos=len(videos),
        absent_videos=sum(not video.exists() for video in videos),
        spans_by_class={name: by_class[name] for name in classes},
        spans_by_driver={name: by_driver[name] for name in drivers},
        spans_by_view=dict(Counter(span.view for span in read.spans if span.view)),
        problems=read.problems,
        remarks=read.remarks,
    )


def _drivers_in_two_parts(dataset: Dataset) -> Iterator[Problem]:
    parts = defaultdict(set)
    for frame in dataset.frames:
        if frame.driver and frame.part:
            parts[frame.driver].add(frame.part)
    for driver, found in parts.items():
        if len(found) > 1:
            message = f"leak: driver {driver} is in {' and '.join(sorted(found))}."
            yield Problem(str(dataset.source), None, message)


def _leaks_within(near_duplicates: list[Frame]) -> Iterator[Problem]:
    first, *others = near_duplicates
    for frame in others:
        if frame.part != first.part:
            message = f"leak: a near-duplicate of {first.path}, which is in {first.part}."
        elif frame.driver != first.driver:
            message = f"leak: a near-duplicate of {first.path}, which is of driver {first.driver}."
        elif frame.label != first.label and frame.fingerprint == first.fingerprint:
            message = f"looks the same as {first.path}, which is labelled {first.label}."
        else:
            continue
        yield Problem(str(frame.path), None, message)
