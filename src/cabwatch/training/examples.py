"""What a student learns from: a teacher's guesses, and a user's labels, which outrank them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from cabwatch.data import fingerprints, selection, splits
from cabwatch.data.dataset import Frame
from cabwatch.progress import track
from cabwatch.signals.model import Model
from cabwatch.training.cropping import cropped
from cabwatch.training.pseudo_labels import PseudoLabels
from cabwatch.training.searching import Times

_MOST_A_CLASS = 1500
_LABEL_WEIGHT = 3
_STRETCH_SECONDS, _STRETCHES = 12.0, 200
_CROP_SIZE = (240, 280)
_SHARPENING, _LEAST = 2.0, 1e-3


@dataclass(frozen=True)
class Examples:
    frames: list[Frame]
    """Each once. For a teacher that follows the driver, they are crops."""
    split: splits.Split
    targets: dict[Path, np.ndarray]
    """Each frame's probabilities."""


def choose_examples(
    teacher: Model,
    guessed: PseudoLabels,
    times: Times,
    labelled: Sequence[Frame],
    work: Path,
    seed: int,
) -> Examples:
    """Of two `labelled` frames that are the same, the first counts."""
    once = {f.fingerprint: f for f in reversed(labelled) if f.label in teacher.classes}
    is_kept = ~_contradicted(guessed.frames, [*once.values()])
    # A teacher's own thousands must leave room for the footage.
    labelled = splits.draw([*once.values()], _MOST_A_CLASS // (2 * _LABEL_WEIGHT), seed)
    if not teacher.follows_driver:  # The zero-shot model was not trained on equal shares.
        is_kept &= selection.confident(guessed.probabilities)
    frames = list(compress(guessed.frames, is_kept))
    held = _held_out(frames, times, seed)
    if not held.any():  # A short video is a stretch or two.
        held = _held_out(frames, {}, seed)
    regions = [*compress(guessed.regions, is_kept), *[None] * len(labelled)]
    # With a trace of safe driving, so that a label is a no to the other signals' classes.
    rows = np.eye(len(teacher.classes))[[teacher.classes.index(f.label) for f in labelled]]
    rows[:, teacher.classes.index(teacher.safe_class)] += _LEAST
    shown = [*frames, *labelled]
    if teacher.follows_driver:
        pairs = track(zip(shown, regions, strict=True), "Cropping", len(shown))
        shown = [cropped(teacher, frame, region, _CROP_SIZE, work) for frame, region in pairs]
    targets = np.concatenate([guessed.probabilities[is_kept] ** _SHARPENING, rows])

    validation, train = (tuple(compress(shown, side)) for side in (held, ~held))
    own = shown[len(frames) :]
    own = list(compress(own, ~fingerprints.equals(*map(fingerprints.stack, (own, validation)))))
    # In full, repeats would spend most of the training on the zero-shot model's stray guesses.
    power = 0.5 if teacher.follows_driver else 1
    balanced = selection.balanced(train, _MOST_A_CLASS, seed, own * _LABEL_WEIGHT, power)
    split = splits.Split(balanced, validation, (), "similarity")
    return Examples(shown, split, {f.path: row for f, row in zip(shown, targets, strict=True)})


def _contradicted(guessed: Sequence[Frame], labelled: Sequence[Frame]) -> np.ndarray:
    """The guesses for frames that look like labelled ones, none of which has that label."""
    groups = fingerprints.near_duplicate_groups(fingerprints.stack([*guessed, *labelled])).tolist()
    labels = defaultdict(set)
    for frame, group in zip(labelled, groups[len(guessed) :], strict=True):
        labels[group].add(frame.label)
    exact = {frame.fingerprint: {frame.label} for frame in labelled}
    return np.array(
        [
            frame.label not in (exact.get(frame.fingerprint) or labels[group] or {frame.label})
            for frame, group in zip(guessed, groups, strict=False)
        ],
        bool,
    )


def _held_out(frames: Sequence[Frame], times: Times, seed: int) -> np.ndarray:
    """Neighbouring frames are alike, so whole stretches are held out: a fifth of each class's."""
    stretches: dict[Hashable, list[int]] = defaultdict(list)
    for index, frame in enumerate(frames):
        video, t = times.get(frame.path, (None, 0))
        place = t // _STRETCH_SECONDS if video else index * _STRETCHES // len(frames)
        stretches[video, place].append(index)
    left, wanted = (Counter(frame.label for frame in frames) for _ in range(2))
    wanted = Counter({name: round(splits.HELD_OUT_SHARE * n) for name, n in wanted.items()})
    total, held, members = left.copy(), np.zeros(len(frames), bool), list(stretches.values())
    for number in np.random.default_rng(seed).permutation(len(members)):
        own = Counter(frames[index].label for index in members[number])
        rarest = min(own, key=total.__getitem__)
        if wanted[rarest] > 0 and all(left[name] - n >= total[name] / 2 for name, n in own.items()):
            held[members[number]] = True
            left.subtract(own)
            wanted.subtract(own)
    return held
