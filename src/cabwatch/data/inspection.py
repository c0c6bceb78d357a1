"""What was read, what was wrong with it, and what would leak."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from cabwatch import behaviours
from cabwatch.data import fingerprints
from cabwatch.data.dataset import Dataset, Frame
from cabwatch.data.reading import DataLike, read_dataset
from cabwatch.errors import InputError, Problem


@dataclass(frozen=True)
class Inspection:
    frames: int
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


def inspect(data: DataLike) -> Inspection:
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
        frames=len(dataset),
        classes=dataset.classes,
        drivers=dataset.drivers,
        safe_class=safe,
        frames_by_class={name: by_class[name] for name in dataset.classes},
        frames_by_driver={name: by_driver[name] for name in dataset.drivers},
        frames_by_part=dict(Counter(frame.part for frame in dataset.frames if frame.part)),
        near_duplicates=len(dataset) - len(groups),
        problems=(*dataset.problems, *_drivers_in_two_parts(dataset), *leaks),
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
