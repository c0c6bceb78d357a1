"""One method with its settings, and how it is trained and tested on a fold."""

import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from cabwatch.data.dataset import Frame
from cabwatch.engine.job import Job, Trained
from cabwatch.engine.network import Network
from cabwatch.methods.registry import METHODS
from cabwatch.methods.settings import MethodSettings
from cabwatch.studies import keys
from cabwatch.studies.protocols import Fold

Arrays = Mapping[str, np.ndarray]
Probe = Callable[[Any, Sequence[Frame]], Arrays]
"""More to find out about a trained network, on the test frames. Its `repr` names its results."""
_PROBING = ("studies/cdira/probing.py", "studies/cdira/corruptions.py")


@dataclass(frozen=True)
class Experiment:
    method: str
    settings: MethodSettings | None = None
    backbone: str | None = None
    epoch_share: float = 1.0
    probe: Probe | None = None
    code: ClassVar[tuple[str, ...]] = ()
    """The files that its results rest on, beside those that train its method."""
    needs_validation: ClassVar[bool] = True

    @property
    def module(self) -> Any:
        return METHODS[self.method].module

    @property
    def resolved_settings(self) -> Any:
        return METHODS[self.method].checked(self.settings)

    @property
    def epochs(self) -> int | None:
        """None leaves it to the method."""
        recipe = self.module.RECIPE
        return (
            math.ceil(self.epoch_share * recipe.epochs) if recipe and self.epoch_share < 1 else None
        )

    def identity(self, fold: Fold) -> tuple[object, ...]:
        """All that its result rests on, beside the fold's frames and the backbone's weights."""
        probing = _PROBING if self.probe else ()
        own = (
            keys.code(["studies/experiment.py", *self.code, *probing]),
            keys.recipes(sys.modules[type(self).__module__]),
        )
        return self, self.resolved_settings, own, keys.methods([self.method])

    def prepare(self, fold: Fold) -> None:
        """Fill the cache of frozen features, so that workers do not all compute the same ones."""
        if fill_cache := getattr(self.module, "fill_cache", None):
            fill_cache((*fold.split.used, *fold.split.test), self.backbone, self.resolved_settings)

    def job(self, fold: Fold, classes: tuple[str, ...], work: Path) -> Job:
        options = {"settings": self.resolved_settings, "calibrated": False}
        job = Job(fold.split, classes, work, fold.seed, self.epochs, self.backbone, **options)
        job.seed_torch()
        return job

    def network(self, fold: Fold, classes: tuple[str, ...], work: Path) -> Network:
        trained: Trained = self.module.train(self.job(fold, classes, work))
        return trained.network

    def run_fold(self, fold: Fold, classes: tuple[str, ...], work: Path) -> Arrays:
        """The test frames' `logits` and the `seconds` of training, and what the probe finds."""
        began = time.perf_counter()
        network = self.network(fold, classes, work)
        found = {"seconds": np.array(time.perf_counter() - began)}
        found["logits"] = network.predict_logits(fold.split.test)
        return found | dict(self.probe(network, fold.split.test) if self.probe else {})
