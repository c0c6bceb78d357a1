"""Running every signal on a frame, to give one `Observation`."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, cast

from cabwatch import behaviours
from cabwatch.alerts.observation import Box, Observation
from cabwatch.media.resizing import Pixels
from cabwatch.signals.base import FrameState, Signal
from cabwatch.signals.classifier import classifier_signals
from cabwatch.signals.crops import BODY
from cabwatch.signals.driver import SEARCHED_SIZE, DriverTracker
from cabwatch.signals.face import Eyes, Mouth
from cabwatch.signals.freezing import FreezeDetector
from cabwatch.signals.head import Head
from cabwatch.signals.model import Model
from cabwatch.signals.recognizer import Classifier, Prediction
from cabwatch.signals.seat_belt import SeatBelt

SIGNALS: dict[Callable[[], Signal], Literal["face", "crops"] | None] = {
    Mouth: "face",
    Eyes: "face",
    Head: "face",
    SeatBelt: "crops",
}
"""They look at a frame in this order, after the model. Some need the face or SigLIP's crops."""
BUILT_IN_SPECS = [build().spec for build in SIGNALS]
VERSION = 3
"""Raise this with any change to what is observed, so that stored observations are not used."""
_DECIMALS = 6
_CALM_WAIT = 0.55
"""Seconds between a fast student's readings of a face that shows nothing. They are most of its
cost, but glances down are told from shut eyes only when every frame is read."""


class Observer:
    """Follows one video or camera. By default the model decides whether the `face` is read."""

    def __init__(self, model: Classifier, mirror: bool = False, face: bool | None = None) -> None:
        face = model.reads_face if face is None else face
        has = {"face": face, "crops": model.has_siglip, None: True}
        more = [build() for build, needs in SIGNALS.items() if has[needs]]
        own = set(map(behaviours.key, model.classes))
        self._signals = classifier_signals(model, mirror)
        self._signals += [signal for signal in more if own.isdisjoint(signal.spec.labels)]
        self._driver = DriverTracker(model.faces) if face or model.follows_driver else None
        self._embed = model.embed if isinstance(model, Model) and model.has_siglip else None
        self.size = max(model.size, SEARCHED_SIZE) if self._driver else model.size
        """The most pixels that the signals can use; a decoder need not give more."""
        self.specs = [signal.spec for signal in self._signals]
        self.prediction: Prediction | None = None
        """The model's, for the latest frame."""
        self._freezing = FreezeDetector()
        self._periods: dict[str, int] = {}
        self._of_face = {one.spec.name for one in more if SIGNALS[type(one)] == "face"}
        is_student = model.follows_driver and not model.is_siglip
        self._calm_wait = _CALM_WAIT if is_student and (model.fast or not face) else 0
        self._face_due = -math.inf

    def observe(self, pixels: Pixels, t: float) -> Observation:
        frame, scores = FrameState(pixels, t, driver=self._driver, embed=self._embed), {}
        reads_face = t >= self._face_due
        if self._driver:
            if reads_face:
                self._driver.update(pixels, t)
            if self._driver.usual:
                box = self._driver.region(pixels, BODY)
                corners = (box.x, box.y, box.x + box.width, box.y + box.height)
                frame.box = cast(Box, tuple(round(edge, 3) for edge in corners))
        for signal in self._signals:
            if signal.spec.name in self._of_face and not (reads_face or frame.embeddings):
                continue
            if self._is_due(signal, t) and (own := signal(frame)) is not None:
                # Rounded here, so that stored observations give the very same events.
                scores[signal.spec.name] = {k: round(float(v), _DECIMALS) for k, v in own.items()}
        if reads_face and not any(any(scores.get(name, {}).values()) for name in self._of_face):
            self._face_due = t + self._calm_wait
        if self._freezing.update(pixels, t) and frame.cannot_see not in {"dark", "covered"}:
            frame.cannot_see = "frozen"
        if frame.prediction:
            self.prediction = replace(frame.prediction, cannot_see=frame.cannot_see)
        return Observation(t, scores, frame.cannot_see, frame.box)

    def _is_due(self, signal: Signal, t: float) -> bool:
        if (spec := signal.spec).rate is None:
            return True
        before, self._periods[spec.name] = self._periods.get(spec.name), int(t * spec.rate + 1e-3)
        return before != self._periods[spec.name]
