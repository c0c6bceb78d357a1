"""How far a view is from those that a model was trained on."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

_SHRINKAGE = 0.1
_FOLDS = 8
_QUANTILE = 0.99
_MARGIN = 1.25


@dataclass(frozen=True)
class Familiarity:
    """A Gaussian over the network's scene features."""

    mean: np.ndarray
    whitening: np.ndarray

    @classmethod
    def fit(cls, scenes: np.ndarray) -> "Familiarity":
        spread = scenes.std(axis=0)
        spread = spread + 0.1 * spread.mean() + 1e-6
        standard = (scenes - scenes.mean(axis=0)) / spread
        variances, axes = np.linalg.eigh(standard.T @ standard / len(scenes))
        whitening = axes / np.sqrt((variances.clip(0) + _SHRINKAGE) * len(spread)) / spread[:, None]
        return cls(scenes.mean(axis=0), np.ascontiguousarray(whitening, np.float32))

    def distance(self, scenes: np.ndarray) -> np.ndarray:
        """The Mahalanobis distance of each of (frames, features), per feature."""
        whitened = (scenes - self.mean) @ self.whitening
        return np.sqrt((whitened * whitened).sum(axis=-1))


def unfamiliar_beyond(scenes: np.ndarray, drivers: Sequence[Hashable]) -> float:
    """A distance that a new driver in a known cab stays within.

    Each driver is measured against a fit to others: their own frames would always look near.
    """
    folds = np.unique([str(driver) for driver in drivers], return_inverse=True)[1] % _FOLDS
    distances = [
        Familiarity.fit(scenes[folds != fold]).distance(scenes[folds == fold])
        for fold in np.unique(folds)
    ]
    return max(1e-3, _MARGIN * float(np.quantile(np.concatenate(distances), _QUANTILE)))
