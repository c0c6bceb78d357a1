"""Looking away: a head that is turned from where this driver's usually points."""

import math

import numpy as np

from cabwatch.alerts.observation import Scores, SignalSpec
from cabwatch.signals import descriptions
from cabwatch.signals.base import FrameState
from cabwatch.signals.crops import HEAD
from cabwatch.signals.sentences import excess
from cabwatch.signals.suspicion import Suspicion

_AWAY = np.array([35.0, 27.0])
"""Degrees of yaw and of pitch from forward."""
_ANGLES, _SPREAD = np.arange(-90.0, 91, 3), 12.0
_MEMORY = 120.0
_LEAST, _LEAD = 1.0, 6.0
"""Seconds that another pose must have lasted, and outlasted forward, to take its place."""
_KNOWN_AFTER, _FAR_MORE = 8.0, 20.0
"""Seconds of facing forward, and degrees."""
_SAME_POSE = 0.8


class Forward:
    """The pose that the head holds longest."""

    def __init__(self, pose: np.ndarray) -> None:
        self._seconds = np.zeros((len(_ANGLES),) * 2, np.float32)
        self._cell = tuple(int(abs(_ANGLES - angle).argmin()) for angle in pose)

    @property
    def pose(self) -> np.ndarray:
        return _ANGLES[list(self._cell)]

    def may_be(self, pose: np.ndarray) -> bool:
        """Early in a video forward is a guess, and only a pose far more turned is surely not it."""
        is_known = self._seconds[self._cell] >= _KNOWN_AFTER
        return bool(not is_known and np.hypot(*pose) < np.hypot(*self.pose) + _FAR_MORE)

    def update(self, pose: np.ndarray, elapsed: float) -> None:
        near = np.exp(-0.5 * ((_ANGLES - pose[:, None]) / _SPREAD) ** 2)
        self._seconds *= math.exp(-elapsed / _MEMORY)
        self._seconds += elapsed * np.outer(*near)
        best = tuple(map(int, np.unravel_index(self._seconds.argmax(), self._seconds.shape)))
        if self._seconds[best] < _LEAST:
            return
        turned = _ANGLES[list(best)]
        is_refinement = (
            self._seconds[self._cell] > _SAME_POSE * self._seconds[best]
            and np.hypot(*(turned - self.pose) / _AWAY) < 1 / 2
        )
        lead = self._seconds[best] - self._seconds[self._cell]
        if is_refinement or lead > _LEAD or self.may_be(turned):
            self._cell = best


class Head:
    spec = SignalSpec("head", ("looking_away",), shortest={"looking_away": 2.0}, binary=True)

    def __init__(self) -> None:
        self._forward: Forward | None = None
        self._lost = Suspicion(again_if_yes=1.6, again_if_no=3.0)
        self._t, self._was_turning = 0.0, False

    def __call__(self, frame: FrameState) -> Scores:
        assert frame.driver
        elapsed, self._t = min(frame.t - self._t, 1.0), frame.t
        landmarks = frame.driver.landmarks
        is_lost = frame.driver.has_just_lost_landmarks(frame.t)
        is_away = self._lost.update(frame.t, is_lost, lambda: self._is_turned(frame))
        if not landmarks:
            return {"looking_away": float(is_away)} if is_lost else {}
        pose = np.array([landmarks.yaw, landmarks.pitch])
        forward = self._forward = self._forward or Forward(pose)
        forward.update(pose, elapsed)
        turn = np.hypot(*(pose - forward.pose) / _AWAY)
        self._was_turning = turn > 0.6
        return {"looking_away": float(frame.looks_down or (turn > 1 and not forward.may_be(pose)))}

    def _is_turned(self, frame: FrameState) -> bool:
        """Whether it was a turn that lost the face, and not a hand, a mask or the light."""
        if (embedding := frame.embedding(HEAD)) is None:
            return self._was_turning
        return excess(descriptions.TURNED_AWAY, embedding) > 0
