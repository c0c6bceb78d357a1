"""Showing a student the driver in every frame, and asking SigLIP only what it cannot tell."""

import math

import numpy as np

from cabwatch.signals.base import FrameState
from cabwatch.signals.crops import BODY, cut
from cabwatch.signals.model import Model
from cabwatch.signals.recognizer import Prediction

_ASK_AFTER, _EMPTY_AFTER = 3.0, 10.0
"""Seconds with no face until SigLIP is asked about the seat, or without it until that is empty."""
_EMBED_EVERY = 30.0
"""The seat belt and dark glasses are judged from these looks."""


class Follower:
    """Follows one camera."""

    def __init__(self, model: Model, mirror: bool) -> None:
        self._model, self._mirror = model, mirror
        self._wait = _ASK_AFTER if model.has_siglip else _EMPTY_AFTER
        self._known, self._is_empty = -math.inf, False
        self._embedded: float | None = None
        if model.has_siglip:
            _ = model.siglip  # Now, so that no frame waits for it to be opened.

    def __call__(self, frame: FrameState) -> Prediction:
        assert frame.driver
        model, region = self._model, frame.driver.region(frame.pixels, BODY)
        if frame.driver.face or frame.t - self._known >= self._wait:
            self._known = frame.t
            self._is_empty = not (frame.driver.face or model.sees_driver(frame.pixels, region))
        if self._embedded is None:
            self._embedded = frame.t
        elif frame.driver.usual and frame.t - self._embedded >= _EMBED_EVERY:
            self._embedded = frame.t
            frame.embedding(BODY)
        pixels = cut(frame.pixels, region, model.settings.size)
        outputs = model.graph(np.ascontiguousarray(pixels[None, :, :: -1 if self._mirror else 1]))
        return model.combine(frame.pixels, [outputs], frame.driver, self._is_empty)
