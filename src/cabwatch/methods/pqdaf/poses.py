"""Moving a skeleton: to another driver's seat, or at random."""

from collections.abc import Iterable

import numpy as np

from cabwatch.perception.scene import KEYPOINTS, Keypoint, Skeleton

_WAVES, _WAVE_NUMBER, _WAVE_HEIGHT = 3, 4.0, 0.025


def median_pose(skeletons: Iterable[Skeleton]) -> np.ndarray:
    """Where a driver's keypoints usually are: (keypoints, 2)."""
    return np.asarray(
        np.median([[one[name][:2] for name in KEYPOINTS] for one in skeletons], axis=0)
    )


def moved(skeleton: Skeleton, own: np.ndarray, other: np.ndarray) -> Skeleton:
    """From its driver's `seat` to another's: shifted and scaled so that the two fit best."""
    centre, new_centre = own.mean(axis=0), other.mean(axis=0)
    scale = np.linalg.norm(other - new_centre) / max(float(np.linalg.norm(own - centre)), 1e-6)
    return _at(skeleton, (_places(skeleton) - centre) * scale + new_centre)


def jittered(skeleton: Skeleton, random: np.random.Generator) -> Skeleton:
    """Bent smoothly, so that a hand stays at its ear, by about as much as drivers differ.

    From exact skeletons a generator learns to tell drivers by their build, and paints a blend of
    two when it is given another's pose.
    """
    angles = _places(skeleton) @ random.normal(0, _WAVE_NUMBER, (2, _WAVES))
    waves = np.sin(angles + random.uniform(0, 2 * np.pi, _WAVES))
    return _at(skeleton, _places(skeleton) + waves @ random.normal(0, _WAVE_HEIGHT, (_WAVES, 2)))


def _places(skeleton: Skeleton) -> np.ndarray:
    return np.array([point[:2] for point in skeleton.values()])


def _at(skeleton: Skeleton, places: np.ndarray) -> Skeleton:
    return {
        name: Keypoint(x, y, skeleton[name].score)
        for name, (x, y) in zip(skeleton, places.tolist(), strict=True)
    }
