"""How far a view is from those that a model was trained on."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

_DIRECTIONS = 48
_WIDER_BY = (4, 12, 36)
_FOLDS = 8
_QUANTILE = 0.98
_MARGIN = 1.05
_EMPTY_SHARE = 0.67


@dataclass(frozen=True)
class OodDetector:
    """A Gaussian over the network's scene features, as probabilistic PCA.

    Known views vary along a few directions, with the driver, the pose and the light. Movement
    along those is forgiven, and what is left over is the distance.
    """

    mean: np.ndarray
    scale: np.ndarray
    directions: np.ndarray
    """(features, directions), each shortened by how much of it is not to be forgiven."""

    @classmethod
    def fit(cls, embeddings: np.ndarray) -> OodDetector:
        mean, spread = embeddings.mean(axis=0), embeddings.std(axis=0)
        spread = spread + 0.1 * spread.mean() + 1e-6
        _, lengths, axes = np.linalg.svd((embeddings - mean) / spread, full_matrices=False)
        variances, kept = lengths**2 / len(embeddings), min(_DIRECTIONS, min(embeddings.shape) // 2)
        noise = variances[kept:].sum() / (len(mean) - kept) + 0.01
        directions = axes[:kept].T * np.sqrt(variances[:kept] / (variances[:kept] + noise))
        scale = 1 / (spread * np.sqrt(noise * len(mean)))
        return cls(*(np.ascontiguousarray(part, np.float32) for part in (mean, scale, directions)))

    @classmethod
    def accepting_all(cls, features: int) -> OodDetector:
        return cls(*(np.zeros(shape, np.float32) for shape in (features, features, (features, 1))))

    def widened(self, embeddings: np.ndarray, limit: float) -> OodDetector:
        """This, forgiving enough of the ways in which `embeddings` differ to be within `limit`."""
        standard, known = (embeddings - self.mean) * self.scale, np.linalg.qr(self.directions)[0]
        _, lengths, axes = np.linalg.svd(standard - standard @ known @ known.T, full_matrices=False)
        for count in _WIDER_BY:
            variances = lengths[:count] ** 2 / len(embeddings)
            added = axes[:count].T * np.sqrt(variances / (variances + 1 / len(self.mean)))
            directions = np.ascontiguousarray(np.hstack([self.directions, added]), np.float32)
            wider = OodDetector(self.mean, self.scale, directions)
            if np.quantile(wider.distance(embeddings), _QUANTILE) <= limit:
                break
        return wider

    def distance(self, embeddings: np.ndarray) -> np.ndarray:
        """The Mahalanobis distance of each of (frames, features): near 1 for a training frame."""
        standard = (embeddings - self.mean) * self.scale
        forgiven = standard @ self.directions
        return np.sqrt(abs((standard * standard).sum(axis=-1) - (forgiven * forgiven).sum(axis=-1)))


def unfamiliar_beyond(embeddings: np.ndarray, drivers: Sequence[Hashable]) -> float:
    """A distance that a new driver in a known cab stays within.

    Each driver is measured against a fit to others: their own frames would always look near.
    """
    folds = np.unique([str(driver) for driver in drivers], return_inverse=True)[1] % _FOLDS
    distances = [
        OodDetector.fit(embeddings[folds != fold]).distance(embeddings[folds == fold])
        for fold in np.unique(folds)
    ]
    return max(1e-3, _MARGIN * float(np.quantile(np.concatenate(distances), _QUANTILE)))


def empty_below(presence: np.ndarray) -> float:
    """A strength that frames with a driver stay above.

    An empty seat is a familiar view with something missing, which a distance barely notices.
    """
    return _EMPTY_SHARE * float(np.quantile(presence, 1 - _QUANTILE))
