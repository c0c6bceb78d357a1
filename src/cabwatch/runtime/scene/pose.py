"""The driver's keypoints, from MediaPipe's BlazePose or from DWPose."""

import contextlib
import hashlib
import io
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np

from cabwatch.errors import needs_extra
from cabwatch.media.resizing import Pixels
from cabwatch.runtime.graph import open_session
from cabwatch.runtime.scene.found import KEYPOINTS

# Each back end's number for each of `KEYPOINTS`.
_BLAZEPOSE = [0, 2, 5, *range(7, 25)]
_COCO_WHOLE_BODY = [0, 1, 2, 3, 4, 77, 71, 5, 6, 7, 8, 9, 10, 108, 129, 96, 117, 93, 114, 11, 12]


class PoseEstimator(Protocol):
    key: str
    """Changes with its weights."""

    def __call__(self, pixels: Pixels) -> np.ndarray | None:
        """A `Keypoint` for each of `KEYPOINTS`, of the most prominent person if there is one."""
        ...


class BlazePose:
    key = "mediapipe"

    def __init__(self) -> None:
        self._lock = threading.Lock()
        with needs_extra("pose"), _no_chatter():
            from mediapipe.python.solutions.pose import Pose

            # Otherwise it tracks, and each answer would depend on the frame before.
            self._model = Pose(static_image_mode=True, min_detection_confidence=0.3)
            self._model.process(np.zeros((64, 64, 3), np.uint8))

    def __call__(self, pixels: Pixels) -> np.ndarray | None:
        with self._lock:
            found = self._model.process(np.ascontiguousarray(pixels)).pose_landmarks
        if found is None:
            return None
        return np.array([(one.x, one.y, one.visibility) for one in found.landmark])[_BLAZEPOSE]


class DWPose:
    def __init__(self, people: Path, body: Path, threads: int) -> None:
        with needs_extra("pose"):
            from rtmlib import YOLOX, RTMPose
        with contextlib.redirect_stdout(io.StringIO()):
            self._people = YOLOX(str(people), (640, 640), score_thr=0.3)
            self._body = RTMPose(str(body), (288, 384))
        # rtmlib's own sessions take every core.
        graphs = people.read_bytes(), body.read_bytes()
        self._people.session, self._body.session = (open_session(one, threads) for one in graphs)
        self.key = hashlib.sha256(b"".join(graphs)).hexdigest()

    def __call__(self, pixels: Pixels) -> np.ndarray | None:
        bgr = np.ascontiguousarray(pixels[..., ::-1])
        if not len(boxes := self._people(bgr)):
            return None
        largest = max(boxes, key=lambda box: (box[2] - box[0]) * (box[3] - box[1]))
        (places,), (scores,) = self._body(bgr, [largest])
        found = np.column_stack([places / pixels.shape[1::-1], scores.clip(0, 1)])
        return found[_COCO_WHOLE_BODY].reshape(len(KEYPOINTS), 3)


@contextlib.contextmanager
def _no_chatter() -> Iterator[None]:
    """MediaPipe's native code logs as it starts, and has no setting against it."""
    sys.stderr.flush()
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
