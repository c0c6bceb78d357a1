"""The driver's keypoints, from MediaPipe's BlazePose or from DWPose."""

import hashlib
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np

from cabwatch.inference.graph import open_session
from cabwatch.media.resizing import Pixels
from cabwatch.perception.geometry import sigmoid, warp
from cabwatch.perception.mediapipe import BlazeDetector, LiteModel, weights

# Each back end's number for each of `KEYPOINTS`.
_BLAZEPOSE = [0, 2, 5, *range(7, 25)]
COCO_WHOLE_BODY = [0, 1, 2, 3, 4, 77, 71, 5, 6, 7, 8, 9, 10, 108, 129, 96, 117, 93, 114, 11, 12]
WHOLE_BODY = tuple(f"point_{number}" for number in range(133))
"""All of DWPose's keypoints, in the order of COCO-WholeBody."""
_PADDING, _KERNEL = 1.25, 9
_YOLOX_SIDE, _RTMPOSE_SIZE = 640, (288, 384)
_CELLS = np.array([(x, y, s) for s in (8, 16, 32) for y, x in np.ndindex(*[_YOLOX_SIDE // s] * 2)])
"""The column, row and stride of each of YOLOX's predictions."""
_MEAN, _SPREAD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


class PoseEstimator(Protocol):
    key: str
    """Changes with its weights."""

    def __call__(self, pixels: Pixels) -> np.ndarray | None:
        """A `Keypoint` for each of `KEYPOINTS`, of the most prominent person if there is one."""
        ...


class BlazePose:
    """The steps of MediaPipe's pose graph for still images."""

    key = "blazepose"

    def __init__(self) -> None:
        self._detector = BlazeDetector(weights("pose_detection"), [(8, 2), (16, 2), (32, 6)], 0.3)
        self._landmarks = LiteModel(weights("pose_landmark_full"))

    def __call__(self, pixels: Pixels) -> np.ndarray | None:
        if not (people := self._detector(pixels)):
            return None
        hips, top = people[0][1][2:4]
        (across, down), side = top - hips, self._landmarks.side
        extent = [2 * _PADDING * np.hypot(across, down)] * 2
        image, back = warp(pixels, hips, extent, (side, side), np.arctan2(across, -down))
        found, presence, _, heatmaps, _ = self._landmarks(image.astype(np.float32) / 255)
        if presence[0] <= 0.5:
            return None
        found = found.reshape(-1, 5)
        points = [_refined(found[n, :2] / side, heatmaps[..., n]) * side for n in _BLAZEPOSE]
        places = back(np.array(points)) / pixels.shape[1::-1]
        return np.column_stack([places, sigmoid(found[_BLAZEPOSE, 3])])


def _refined(point: np.ndarray, heatmap: np.ndarray) -> np.ndarray:
    """The heatmap's centre of mass around a point, where it is sure enough. Both are fractions."""
    centre = (point * len(heatmap)).astype(int)
    if not ((centre >= 0) & (centre < len(heatmap))).all():
        return point
    left, top = corner = (centre - _KERNEL // 2).clip(0)
    right, bottom = centre + _KERNEL // 2 + 1
    if (likely := sigmoid(heatmap[top:bottom, left:right])).max() < 0.5:
        return point
    mass = (np.indices(likely.shape)[::-1] * likely).sum(axis=(1, 2)) / likely.sum()
    return np.asarray((corner + mass) / len(heatmap))


class DWPose:
    """YOLOX finds the people, and RTMPose the keypoints of the largest."""

    def __init__(self, people: Path, body: Path, threads: int) -> None:
        graphs = people.read_bytes(), body.read_bytes()
        self._people, self._body = (open_session(one, threads) for one in graphs)
        self.key = hashlib.sha256(b"".join(graphs)).hexdigest()

    def __call__(self, pixels: Pixels) -> np.ndarray | None:
        return None if (found := self.whole_body(pixels)) is None else found[COCO_WHOLE_BODY]

    def whole_body(self, pixels: Pixels) -> np.ndarray | None:
        """A `Keypoint` for each of `WHOLE_BODY`."""
        bgr, scale = np.ascontiguousarray(pixels[..., ::-1]), _YOLOX_SIDE / max(pixels.shape[:2])
        small = cv2.resize(bgr, None, fx=scale, fy=scale)
        padding = [(0, _YOLOX_SIDE - side) for side in small.shape[:2]]
        ((rows,),) = _run(self._people, np.pad(small, [*padding, (0, 0)], constant_values=114))
        centres, extents = (
            (rows[:, :2] + _CELLS[:, :2]) * _CELLS[:, 2:],
            np.exp(rows[:, 2:4]) * _CELLS[:, 2:],
        )
        boxes = np.hstack([centres - extents / 2, extents])
        if not len(
            kept := cv2.dnn.NMSBoxes(boxes.tolist(), (rows[:, 4] * rows[:, 5]).tolist(), 0.3, 0.45)
        ):
            return None
        largest = max(kept, key=lambda n: extents[n].prod())
        extent = (
            (extents[largest] / scale / _RTMPOSE_SIZE).max() * _PADDING * np.array(_RTMPOSE_SIZE)
        )
        image, back = warp(
            bgr, centres[largest] / scale, extent, _RTMPOSE_SIZE, border=cv2.BORDER_CONSTANT
        )
        # Each axis is classified apart, in half pixels (SimCC).
        axes = [one[0] for one in _run(self._body, (image - _MEAN) / _SPREAD)]
        places = back(np.column_stack([one.argmax(axis=1) / 2 for one in axes]))
        scores = np.mean([one.max(axis=1) for one in axes], axis=0)
        return np.column_stack([places / pixels.shape[1::-1], scores.clip(0, 1)])


def _run(session: Any, image: np.ndarray) -> Any:
    return session.run(
        None, {session.get_inputs()[0].name: image.transpose(2, 0, 1)[None].astype(np.float32)}
    )
