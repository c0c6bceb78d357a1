"""A missing seat belt, judged from the crops that SigLIP has looked at anyway."""

from collections import deque
from statistics import median_low

from cabwatch.alerts.observation import Scores, SignalSpec
from cabwatch.signals.base import FrameState
from cabwatch.signals.crops import BODY, CHEST
from cabwatch.signals.descriptions import NO_SEAT_BELT
from cabwatch.signals.sentences import excess

_CHEST_IN_VIEW = 1.8
"""Face widths of picture below the middle of the face."""
_LEAST_LOOKS, _LOOKS = 3, 9


class SeatBelt:
    spec = SignalSpec("seat_belt", ("no_seat_belt",), quiet=("no_seat_belt",), binary=True)

    def __init__(self) -> None:
        self._looks = deque[float](maxlen=_LOOKS)

    def __call__(self, frame: FrameState) -> Scores:
        assert frame.driver
        face = frame.driver.usual
        if not face or len(frame.pixels) - face.y < _CHEST_IN_VIEW * face.width:
            return {}
        shown = (frame.embeddings[crop] for crop in (CHEST, BODY) if crop in frame.embeddings)
        self._looks.extend(excess(NO_SEAT_BELT, embedding) for embedding in shown)
        if len(self._looks) < _LEAST_LOOKS:
            return {}
        return {"no_seat_belt": float(median_low(self._looks) > 0)}
