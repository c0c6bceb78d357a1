"""Choosing among frames that a model has labelled."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

import numpy as np

from cabwatch.data.dataset import Frame

_ROUNDS = 50
_FEWEST = 8


def class_shares(probabilities: np.ndarray) -> np.ndarray:
    """Each class's share of footage, from a model trained on equal shares (Saerens et al., 2002).

    Counting its guesses would not do: a twentieth of the safe frames, misjudged, outnumbers
    every true distraction of a real drive.
    """
    shares = np.full(probabilities.shape[1], 1 / probabilities.shape[1])
    for _ in range(_ROUNDS):
        weighted = probabilities * shares + 1e-12
        shares = (weighted / weighted.sum(axis=1, keepdims=True)).mean(axis=0)
    return shares


def confident(probabilities: np.ndarray) -> np.ndarray:
    """Which guesses to learn from: of each class the surest, as many as it is thought to have."""
    guesses, chosen = probabilities.argmax(axis=1), np.zeros(len(probabilities), bool)
    for number, share in enumerate(class_shares(probabilities)):
        own = np.flatnonzero(guesses == number)
        surest = own[np.argsort(-probabilities[own, number], kind="stable")]
        chosen[surest[: max(_FEWEST, round(share * len(guesses)))]] = True
    return chosen


def balanced(
    frames: Sequence[Frame], most: int, seed: int, always: Sequence[Frame] = (), power: float = 1
) -> tuple[Frame, ...]:
    """As many of each class as the largest has, up to `most`. Rare ones are repeated.

    With a `power` under 1, a class gets only that power of the repeats that would take. The
    frames in `always` are taken before any other.
    """
    by_class, random = defaultdict(list), np.random.default_rng(seed)
    for some in (always, frames):
        for index in random.permutation(len(some)).tolist():
            by_class[some[index].label].append(some[index])
    count = min(most, max(map(len, by_class.values())))
    return tuple(
        own[n % len(own)]
        for own in by_class.values()
        for n in range(min(count, round(len(own) * (count / len(own)) ** power)))
    )


def diverse(looks: np.ndarray, labels: Sequence[str], count: int) -> list[int]:
    """Indices from each label in turn, each the least like those of its label before it."""
    members = [np.flatnonzero(np.equal(labels, label)) for label in dict.fromkeys(labels)]
    orders = [own[_farthest_first(looks[own], count)].tolist() for own in members]
    return list(islice(in_turn(orders), count))


def in_turn[T](orders: Iterable[Iterable[T]]) -> Iterator[T]:
    """The first of each, then the second of each, and so on."""
    return (one for one in chain(*zip_longest(*orders)) if one is not None)


def _farthest_first(points: np.ndarray, count: int) -> list[int]:
    """Begins at the most typical point, and never takes a copy of one that it has."""
    order = [int(np.linalg.norm(points - points.mean(axis=0), axis=1).argmin())]
    gaps = np.full(len(points), np.inf)
    while len(order) < count:
        gaps = np.minimum(gaps, np.linalg.norm(points - points[order[-1]], axis=1))
        if not gaps.any():
            break
        order.append(int(gaps.argmax()))
    return order
