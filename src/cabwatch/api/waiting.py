"""Saying beforehand how long a slow model will take."""

import time
from datetime import timedelta

import numpy as np

from cabwatch.progress import log
from cabwatch.runtime.model import Model

_LONG_SECONDS = 60
_FEW_FRAMES = 100
DISTILL = "`cabwatch distill` makes a model that is up to a hundred times as fast."


def announce(model: Model, frames: float, advice: str) -> None:
    """Time one frame, and warn if `frames` of them make a long job."""
    if model.is_small or frames < _FEW_FRAMES:
        return
    began = time.perf_counter()
    model.graph(np.zeros((1, *model.settings.size, 3), np.uint8))
    if (seconds := frames * (time.perf_counter() - began)) > _LONG_SECONDS:
        wait = timedelta(seconds=round(seconds, -1))
        log.warning(f"This model will take about {wait} for {frames:,.0f} frames. {advice}")
