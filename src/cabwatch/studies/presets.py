"""How much of a study is run."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Preset:
    name: str
    seeds: int
    folds: int = 4
    """How many of the four folds of unseen drivers are run."""
    cross_validation: int = 10
    recipe: Literal["paper", "tuned"] = "paper"
    """For C-DIRA and its baselines. With `paper`, the tuned one is run beside it."""
    epoch_share: float = 1.0
    """Of each method's own number. `compare` always trains in full."""
    size: int | None = None
    """A smaller frame, for C-DIRA and its baselines, and for PQ-DAF's classifiers."""
    rivals: Literal["all", "cheap", "none"] = "all"
    """`cheap` trains C-DIRA's heavier ones on one split, and ReSVM's only on frozen features."""
    clusters: int | None = None
    """How many clusters are left out in turn. None is all."""
    corrupted: int | None = None
    """How many test frames of each split are corrupted. None is all."""
    generator: Literal["small", "paper"] = "paper"
    """The preset of `augment` that PQ-DAF's study follows."""
    generators: int = 4
    """How many folds PQ-DAF is run on. Each needs a generator of its own."""
    draws: int = 3
    """The least number of draws of shots for PQ-DAF's comparison of augmentations, which alone is
    run if `rivals` is `none`. Its other experiments get one draw for each of the `seeds`."""


PRESETS = {
    "paper": Preset("paper", seeds=3),
    "quick": Preset(
        "quick",
        seeds=1,
        recipe="tuned",
        epoch_share=1 / 3,
        size=112,
        rivals="cheap",
        clusters=3,
        corrupted=150,
        generator="small",
        generators=1,
    ),
}
