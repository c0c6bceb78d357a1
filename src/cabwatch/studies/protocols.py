"""The ways in which studies divide a data set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cabwatch.data import splits
from cabwatch.data.dataset import Dataset, Frame, driver_key
from cabwatch.data.splits import Split
from cabwatch.errors import InputError
from cabwatch.progress import log

BY_FRAME, BY_VIDEO, UNSEEN = "split by frame", "split by video", "unseen drivers"
STATE_FARM_FOLDS = (
    ("p002", "p026", "p035", "p041", "p045"),
    ("p014", "p021", "p047", "p052", "p066"),
    ("p015", "p024", "p049", "p056", "p072"),
    ("p016", "p039", "p051", "p064", "p081"),
)
_FEWEST_DRIVERS = 3
"""One each to train, validate and test on."""


@dataclass(frozen=True)
class Fold:
    name: str
    split: Split
    seed: int


def unseen_drivers(data: Dataset, seeds: int, count: int) -> list[Fold]:
    """The first `count` of four folds. There are none without driver ids."""
    if len(data.drivers) < _FEWEST_DRIVERS:
        return []
    return [
        Fold(f"fold{number}", splits.split(data, drivers, seed=seed), seed)
        for seed in range(seeds)
        for number, drivers in enumerate(driver_folds(data.drivers)[:count], 1)
    ]


def driver_folds(drivers: Sequence[str]) -> list[list[str]]:
    """State Farm's drivers keep their usual folds. Each other one joins the smallest."""
    left = {driver_key(driver): driver for driver in drivers}
    usual = all(driver in left for fold in STATE_FARM_FOLDS for driver in fold)
    folds = [[left.pop(driver) for driver in fold if usual] for fold in STATE_FARM_FOLDS]
    for driver in left.values():
        min(folds, key=len).append(driver)
    return [fold for fold in folds if fold]


def by_frame(data: Dataset, seeds: int, parts: int, turns: int) -> list[Fold]:
    """Frames dealt into `parts`, of which the first `turns` are each the test part once.

    The next part validates, so ten parts give 80%, 10% and 10%.
    """
    folds = []
    for seed in range(seeds):
        dealt = _deal(data.frames, parts, seed)
        for turn in range(turns):
            test, validation, *train = dealt[turn:] + dealt[:turn]
            split = Split(sum(train, ()), validation, test, "frame")
            folds.append(Fold(f"part{turn + 1}", split, seed))
    return folds


def by_video(data: Dataset, seeds: int) -> list[Fold]:
    """Half of the videos test, as in KiD3's paper. There are no folds without enough videos."""
    if not all(frame.video for frame in data.frames):
        return []
    folds = []
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        try:
            rest, test = splits.hold_out(data.frames, [f.video for f in data.frames], random, 0.5)
            train, validation = splits.hold_out(rest, [f.video for f in rest], random)
        except InputError:
            log.warning("Too few videos show each class, so there is no split by video.")
            return []
        folds.append(Fold("videos", Split(train, validation, test, "frame"), seed))
    return folds


def leaving_out(name: str, frames: Sequence[Frame], test: Sequence[Frame], seed: int) -> Fold:
    """A tenth of the other frames validate."""
    held = set(test)
    validation, *train = _deal([frame for frame in frames if frame not in held], 10, seed)
    return Fold(name, Split(sum(train, ()), validation, tuple(test), "frame"), seed)


def _deal(frames: Sequence[Frame], parts: int, seed: int) -> list[tuple[Frame, ...]]:
    """Each part gets an equal share of each class."""
    shuffled = [
        frames[index] for index in np.random.default_rng(seed).permutation(len(frames)).tolist()
    ]
    shuffled.sort(key=lambda frame: frame.label)
    return [tuple(shuffled[start::parts]) for start in range(parts)]
