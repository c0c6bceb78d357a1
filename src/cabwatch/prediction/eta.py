"""The estimated time of a long job, logged before it starts."""

import time
from datetime import timedelta

import numpy as np

from cabwatch.perception.scene import Scene
from cabwatch.progress import log
from cabwatch.signals.recognizer import Classifier

_LONG_SECONDS = 60
_FEW_FRAMES = 100
DISTILL = "`cabwatch distill` makes a model that is at least several times as fast."


def log_eta(model: Classifier, frames: float, advice: str, passes_a_frame: float = 1) -> None:
    """Time one frame, and warn if `frames` of them make a long job."""
    if model.is_small or frames < _FEW_FRAMES:
        return
    began = time.perf_counter()
    from_files = model.reader and model.reader.triplet_files
    model.classify(np.zeros((*model.size, 3), np.uint8), Scene() if from_files else None)
    if (seconds := frames * passes_a_frame * (time.perf_counter() - began)) > _LONG_SECONDS:
        wait = timedelta(seconds=round(seconds, -1))
        log.warning(f"This model will take about {wait} for {frames:,.0f} frames. {advice}")
