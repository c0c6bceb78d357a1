"""The paper's few-shot protocol (section IV-A): shots from frames that the generator never saw."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from cabwatch.data import splits
from cabwatch.data.dataset import Frame
from cabwatch.data.splits import HELD_OUT_SHARE, Split


def set_aside(split: Split) -> tuple[Split, Split]:
    """The generator's frames, and the fifth of each class's training frames that shots come from.

    The fifth is the same for every draw, so that one generator serves them all.
    """
    by_class = defaultdict(list)
    for number in np.random.default_rng(0).permutation(len(split.train)).tolist():
        by_class[split.train[number].label].append(split.train[number])
    aside: set[Frame] = {
        frame
        for own in by_class.values()
        for frame in own[: max(1, round(HELD_OUT_SHARE * len(own)))]
    }
    return (
        replace(split, train=tuple(frame for frame in split.train if frame not in aside)),
        replace(split, train=tuple(frame for frame in split.train if frame in aside)),
    )


def all_training(split: Split, shots: int, seed: int) -> Split:
    """`shots` frames a class, which all train. The validation frames are a fifth as many more."""
    validation = splits.draw(split.validation, round(HELD_OUT_SHARE * shots) or 1, seed)
    return replace(split, train=splits.draw(split.train, shots, seed), validation=validation)
