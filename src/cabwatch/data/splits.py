"""Dividing a data set so that no driver, and no near-duplicate, stands on two sides."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from cabwatch.cache import content_key
from cabwatch.data import fingerprints
from cabwatch.data.dataset import Dataset, Frame, driver_key, drivers_of
from cabwatch.errors import InputError
from cabwatch.progress import log, warn_of
from cabwatch.storage import digest

SplitKind = Literal["driver", "similarity", "frame"]
HELD_OUT_SHARE = 0.2
CAVEATS = {
    "driver": "",
    "similarity": "There are no driver ids, so drivers may overlap between the sides.",
    "frame": "Split by frame: the same drivers are on both sides, so scores flatter the model.",
}


@dataclass(frozen=True)
class Split:
    train: tuple[Frame, ...]
    validation: tuple[Frame, ...]
    test: tuple[Frame, ...]
    kind: SplitKind
    """What is kept on one side: a driver, a group of near-duplicates, or just a frame."""

    @property
    def used(self) -> tuple[Frame, ...]:
        """The frames that train or validate, each once."""
        return tuple(dict.fromkeys((*self.train, *self.validation)))

    def digest(self, *more: object) -> str:
        """A short name that changes with any side's files or labels, or with `more`."""
        sides = (self.train, self.validation, self.test)
        frames = [[(content_key(f.path), f.label, f.driver) for f in side] for side in sides]
        return digest(frames, more)


def split(
    dataset: Dataset,
    test_drivers: Sequence[str] = (),
    validation_drivers: Sequence[str] = (),
    by_frame: bool = False,
    seed: int = 0,
) -> Split:
    """Split a verified data set. What is not named or already split is drawn from `seed`."""
    random = np.random.default_rng(seed)
    if by_frame:
        if test_drivers or validation_drivers:
            raise InputError("A split by frame cannot also hold drivers out. Choose one.")
        rest, test = hold_out(dataset.frames, range(len(dataset)), random)
        return Split(*hold_out(rest, range(len(rest)), random), test, "frame")

    test, rest = _take(dataset.frames, select_drivers(dataset, test_drivers), "test")
    named = select_drivers(dataset, validation_drivers)
    if both := named & set(drivers_of(test)):
        raise InputError(f"{', '.join(sorted(both))} cannot be both test and validation drivers.")
    rest = _apart_from(rest, test, "test")
    validation, train = _take(rest, named, "validation")
    apart = _apart_from(train, validation, "validation")
    if validation and apart:
        train = apart
    elif dataset.drivers:
        if len(drivers := drivers_of(rest)) < 2:
            left = f"only one driver ({drivers[0]}) is" if drivers else "no driver is"
            raise InputError(
                f"{dataset.source}: {left} left to train on, and another is needed to validate on. "
                "Add drivers, or pass --split-by-frame for a model of this driver alone."
            )
        train, validation = hold_out(rest, [frame.driver for frame in rest], random)
    else:
        groups = fingerprints.near_duplicate_groups(fingerprints.stack(rest))
        train, validation = hold_out(rest, groups.tolist(), random)
    return Split(train, validation, test, "driver" if dataset.drivers else "similarity")


def with_generated(split: Split, dataset: Dataset) -> Split:
    """Add each generated frame whose source and pose are both training frames."""
    train, tested = (
        {frame.path for frame in split.train},
        set(map(driver_key, drivers_of(split.test))),
    )
    usable = [(frame, made) for frame, made in dataset.generated if train.issuperset(made.sources)]
    fair = [frame for frame, made in usable if tested.isdisjoint(map(driver_key, made.seen))]
    if leaks := len(usable) - len(fair):
        log.warning(
            f"Not training on {leaks:,} generated frames, whose generator has seen a test driver. "
            "Give `augment` the same --test-drivers."
        )
    classes = set(dataset.classes)
    read = fingerprints.verify(
        Dataset(dataset.source, tuple(f for f in fair if f.label in classes))
    )
    warn_of(read.problems)
    return replace(split, train=(*split.train, *read.frames))


def describe(split: Split) -> str:
    def size(frames: Sequence[Frame]) -> str:
        drivers = len(drivers_of(frames))
        return f"{len(frames):,} frames" + (
            f" of {drivers} driver{'s' * (drivers > 1)}" * bool(drivers)
        )

    held = f", holding out {size(split.test)}" if split.test else ""
    return (
        f"Training on {size(split.train)}, validating on {size(split.validation)}{held}. "
        f"{CAVEATS[split.kind]}"
    ).strip()


def driver_list(drivers: str | Sequence[str]) -> list[str]:
    names = drivers.split(",") if isinstance(drivers, str) else drivers
    return [name.strip() for name in names if name.strip()]


def select_drivers(dataset: Dataset, names: Sequence[str]) -> set[str]:
    """The data set's drivers that `names` mean."""
    known = {driver_key(driver): driver for driver in dataset.drivers}
    if unknown := [name for name in names if driver_key(name) not in known]:
        there = f"Its drivers are {', '.join(dataset.drivers)}" if known else "It has no driver ids"
        raise InputError(f"{dataset.source} has no driver {', '.join(unknown)}. {there}.")
    return {known[driver_key(name)] for name in names}


def few_shot(split: Split, shots: int, seed: int) -> Split:
    """Keep `shots` labelled frames a class in all: a fifth of them are for validation."""
    held = round(HELD_OUT_SHARE * shots) or 1
    if shots <= held:
        raise InputError("--shots must be 2 or more: one frame a class goes to validation.")
    train = draw(split.train, shots - held, seed)
    return Split(train, draw(split.validation, held, seed), split.test, split.kind)


def draw(frames: Sequence[Frame], shots: int, seed: int) -> tuple[Frame, ...]:
    """Up to `shots` frames of each class, spread over as many drivers as there are."""
    taken: Counter[tuple[str, str | None]] = Counter()
    ranked = defaultdict(list)
    for index in np.random.default_rng(seed).permutation(len(frames)).tolist():
        frame = frames[index]
        taken[frame.label, frame.driver] += 1
        ranked[frame.label].append((taken[frame.label, frame.driver], frame))
    return tuple(
        frame
        for candidates in ranked.values()
        for _, frame in sorted(candidates, key=lambda candidate: candidate[0])[:shots]
    )


def _take(
    frames: Sequence[Frame], drivers: set[str], part: str
) -> tuple[tuple[Frame, ...], tuple[Frame, ...]]:
    """The frames of the named drivers or of the data set's own `part`, and the rest."""
    taken = [frame.driver in drivers or frame.part == part for frame in frames]
    return _where(frames, taken), _where(frames, np.logical_not(taken))


def _apart_from(frames: Sequence[Frame], held_out: Sequence[Frame], part: str) -> tuple[Frame, ...]:
    """Leave out the frames that would leak into `held_out`."""
    if not held_out:
        return tuple(frames)
    drivers = set(drivers_of(held_out))
    leaks = fingerprints.resembles(fingerprints.stack(frames), fingerprints.stack(held_out))
    leaks |= np.array([frame.driver in drivers for frame in frames], bool)
    if leaks.any():
        log.warning(
            f"Not training on {leaks.sum():,} frames that share a driver with the {part} frames, "
            "or are near-duplicates of them."
        )
    return _where(frames, ~leaks)


def hold_out(
    frames: Sequence[Frame],
    groups: Sequence[Hashable],
    random: np.random.Generator,
    share: float = HELD_OUT_SHARE,
) -> tuple[tuple[Frame, ...], tuple[Frame, ...]]:
    """Hold out a share of the groups, but never the last one that has some class."""
    labels: dict[Hashable, set[str]] = defaultdict(set)
    for frame, group in zip(frames, groups, strict=True):
        labels[group].add(frame.label)
    groups_with = Counter(label for present in labels.values() for label in present)
    names = list(labels)
    held: set[Hashable] = set()
    for index in random.permutation(len(names)):
        present = labels[names[index]]
        wanted = len(held) < max(1, round(share * len(names)))
        if wanted and all(groups_with[label] > 1 for label in present):
            held.add(names[index])
            groups_with.subtract(present)
    if not held:
        raise InputError(
            "No frames can be set aside for validation without losing a class. Each class needs "
            "frames of two drivers or, where there are no driver ids, two frames that differ. "
            "With fewer, use `cabwatch adapt`, or pass --split-by-frame."
        )
    chosen = np.array([group in held for group in groups])
    return _where(frames, ~chosen), _where(frames, chosen)


def _where(frames: Sequence[Frame], chosen: Sequence[bool] | np.ndarray) -> tuple[Frame, ...]:
    return tuple(frame for frame, keep in zip(frames, chosen, strict=True) if keep)
