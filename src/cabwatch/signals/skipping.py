"""Skipping the network on a frame that has not changed."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from cabwatch.media.resizing import Pixels, resize
from cabwatch.signals.recognizer import Prediction

_CELLS = (24, 32)
_CHANGED_LEVELS = 8
_LONGEST_REUSE = 1.0


class SkipUnchanged:
    """Follows one camera. A frame is compared with the last that the network saw, and not with
    the one before it, so that a slow movement adds up.
    """

    def __init__(self, predict: Callable[[Pixels], Prediction]) -> None:
        self._predict = predict
        self._prediction: Prediction | None = None
        self._thumbnail, self._t = np.zeros((*_CELLS, 3), np.uint8), -math.inf

    def __call__(self, pixels: Pixels, t: float) -> Prediction:
        thumbnail = resize(pixels, _CELLS)
        changed = cv2.norm(thumbnail, self._thumbnail, cv2.NORM_INF) > _CHANGED_LEVELS
        if self._prediction is None or changed or t - self._t >= _LONGEST_REUSE:
            self._prediction, self._thumbnail, self._t = self._predict(pixels), thumbnail, t
        return self._prediction
