"""Shut eyes and yawns. Landmarks suspect them, and SigLIP confirms them where the model has it."""

import math
from collections import deque

import numpy as np

from cabwatch.alerts.observation import Scores, SignalSpec
from cabwatch.signals import descriptions
from cabwatch.signals.base import FrameState
from cabwatch.signals.crops import FACE, HEAD
from cabwatch.signals.sentences import excess
from cabwatch.signals.suspicion import Suspicion

_BRIDGED = 0.5
"""Seconds for which an answer outlasts the landmarks."""
_USUAL_EYES, _EYES_KEPT, _EYES_QUANTILE = 0.24, 600, 0.8
_NARROWED, _SHUT, _STAYS_NARROWED = 0.7, 0.35, 0.07
"""Shares of the driver's own open eyes: enough to ask SigLIP, to go without, and a margin."""
_STAYS_SHUT = 1.1
"""How far under its threshold SigLIP may score eyes that it has found shut."""
_GLANCE, _MOVED_WITHIN, _LONGEST_GLANCE = 10.0, 1.2, 4.0
"""Degrees that the head moves in a glance, and seconds."""
_PARTED, _OPEN_MOUTH, _WIDE_MOUTH = 0.14, 0.33, 0.62
"""Openings of the mouth, as shares of its width. A laugh reaches 0.57."""


class Eyes:
    spec = SignalSpec(
        "eyes", ("eyes_closed",), long_after=2.0, shortest={"eyes_closed": 1.5}, binary=True
    )

    def __init__(self) -> None:
        self._suspicion = Suspicion(again_if_yes=4.0, again_if_no=1.2)
        self._openings = deque([_USUAL_EYES], _EYES_KEPT)
        self._poses = deque[tuple[float, float, float]]()
        self._seen, self._bowed = -math.inf, math.inf
        self._is_hidden = self._is_narrowed = False

    def __call__(self, frame: FrameState) -> Scores | None:
        assert frame.driver
        for embedding in frame.embeddings.values():
            self._is_hidden = excess(descriptions.DARK_GLASSES, embedding) > 0
        if self._is_hidden or not (landmarks := frame.driver.landmarks):
            self._suspicion.update(frame.t, False, bool)
            return None if frame.t - self._seen < _BRIDGED else {}
        self._seen = frame.t
        self._poses.append((frame.t, landmarks.yaw, landmarks.pitch))
        while len(self._poses) > 2 and self._poses[1][0] < frame.t - _MOVED_WITHIN:
            self._poses.popleft()

        usual = max(_USUAL_EYES, sorted(self._openings)[int(_EYES_QUANTILE * len(self._openings))])
        limit = (_NARROWED if frame.embed else _SHUT) + _STAYS_NARROWED * self._is_narrowed
        self._is_narrowed = landmarks.eyes < limit * usual
        if not self._is_narrowed:  # So that a long sleep does not become the usual.
            self._openings.append(landmarks.eyes)
            self._bowed = math.inf
        # Lids also drop in a yawn or a laugh, and to read a phone.
        is_reading = bool(frame.prediction and frame.prediction.label.startswith("text"))
        is_suspected = self._is_narrowed and landmarks.mouth < _OPEN_MOUTH and not is_reading
        is_shut = self._suspicion.update(frame.t, is_suspected, lambda: self._confirm(frame))
        frame.looks_down = self._bowed <= frame.t
        return {"eyes_closed": float(is_shut)}

    def _confirm(self, frame: FrameState) -> bool:
        """Lids that drop as the head moves are following a glance, though they look shut."""
        moves = np.array(self._poses)[:, 1:] - self._poses[0][1:]
        if not self._suspicion.is_confirmed:
            if -moves[:, 1].min() > _GLANCE:
                self._bowed = min(self._bowed, frame.t)
            if np.hypot(*moves.T).max() > _GLANCE or 0 <= frame.t - self._bowed < _LONGEST_GLANCE:
                return False
        if (embedding := frame.embedding(FACE)) is None:
            return True
        self._is_hidden = excess(descriptions.DARK_GLASSES, embedding) > 0
        least = -_STAYS_SHUT * self._suspicion.is_confirmed
        return not self._is_hidden and excess(descriptions.EYES_CLOSED, embedding) > least


class Mouth:
    spec = SignalSpec("mouth", ("yawn",), quiet=("yawn",), shortest={"yawn": 1.2}, binary=True)

    def __init__(self) -> None:
        self._open = Suspicion(again_if_yes=3.0, again_if_no=1.0)
        self._covered = Suspicion(again_if_yes=2.0, again_if_no=math.inf)
        self._parted = -math.inf

    def __call__(self, frame: FrameState) -> Scores:
        assert frame.driver
        mouth = landmarks.mouth if (landmarks := frame.driver.landmarks) else 0
        self._parted = frame.t if mouth > _PARTED else self._parted
        is_open = mouth > (_OPEN_MOUTH if frame.embed else _WIDE_MOUTH)
        # A hand hides the landmarks. In a yawn, it comes after the lips have parted.
        is_covered = not landmarks and frame.driver.measured - self._parted < _BRIDGED
        is_yawn = self._open.update(
            frame.t, is_open, lambda: _shows(frame.embedding(FACE), descriptions.YAWN)
        )
        is_yawn |= self._covered.update(
            frame.t,
            is_covered and bool(frame.embed),
            lambda: _shows(frame.embedding(HEAD), descriptions.COVERED_YAWN),
        )
        return {"yawn": float(is_yawn)}


def _shows(embedding: np.ndarray | None, check: descriptions.Description) -> bool:
    return embedding is None or excess(check, embedding) > 0
