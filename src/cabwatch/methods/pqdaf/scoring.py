"""How well a frame shows its class, from 0 to 1: by a classifier, or by a user's function."""

import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol, SupportsFloat

from scipy.special import softmax

from cabwatch import behaviours
from cabwatch.data.dataset import Frame
from cabwatch.data.splits import Split
from cabwatch.engine.job import Job
from cabwatch.errors import InputError
from cabwatch.exporting.tracing import weights_digest
from cabwatch.methods import accurate
from cabwatch.signals.model import Model
from cabwatch.storage import digest

PAPERS_THRESHOLD = 0.8


class Scorer(Protocol):
    key: str | None
    """Changes with its answers. Without one, they are not cached."""
    threshold: float | None
    """Its default. None gives each class its own."""

    def __call__(self, image: Path, label: str) -> float | None:
        """None for an answer that is not a score."""
        ...


class ClassifierScorer:
    """The probability that a cabwatch model gives the class. The zero-shot one is SigLIP."""

    threshold: float | None = None

    def __init__(self, model: Model, classes: Sequence[str]) -> None:
        self._model = model
        self._names = {label: model.manifest.class_for(label) for label in classes}
        self.key: str | None = digest(model.key, self._names)
        if unknown := [label for label, name in self._names.items() if name is None]:
            raise InputError(
                f"The scorer has no class {', '.join(unknown)}. Describe each to the zero-shot "
                "model with --settings, or choose another --scorer."
            )

    def __call__(self, image: Path, label: str) -> float:
        prediction = self._model.predict(image)
        blank = prediction.cannot_see in {"dark", "covered"}
        return 0.0 if blank else prediction.probabilities[str(self._names[label])]


class ShotsScorer:
    """The probability from an `accurate` model that is trained on the real shots."""

    threshold: float | None = None

    def __init__(self, shots: Split) -> None:
        self._classes = behaviours.in_order(frame.label for frame in shots.train)
        # The paper's protocol has no validation frames, and few-shot `accurate` chooses nothing.
        split = replace(shots, validation=shots.validation or shots.train[:1])
        with tempfile.TemporaryDirectory() as checkpoints:
            # With its backbone named, it has no SigLIP vote, which is blind to left and right.
            job = Job(
                split,
                self._classes,
                Path(checkpoints),
                backbone=accurate.BACKBONE,
                calibrated=False,
            )
            job.seed_torch()
            self._network = accurate.train(job).network
        self.key: str | None = weights_digest(self._network, self._classes)

    def __call__(self, image: Path, label: str) -> float:
        (logits,) = self._network.predict_logits([Frame(image, label)])
        return float(softmax(logits.astype(float))[self._classes.index(label)])


class OwnScorer:
    """A user's function, which may have a `key` and a `threshold` as attributes."""

    def __init__(self, function: Callable[[Path, str], float | None]) -> None:
        self._function = function
        self.key: str | None = getattr(function, "key", None)
        self.threshold: float | None = getattr(function, "threshold", PAPERS_THRESHOLD)

    def __call__(self, image: Path, label: str) -> float | None:
        answer: object = self._function(image, label)
        if answer is None or (isinstance(answer, SupportsFloat) and math.isnan(answer)):
            return None
        if not (isinstance(answer, SupportsFloat) and 0 <= float(answer) <= 1):
            raise InputError(
                f"The scorer gave {answer!r}. It must give a number from 0 to 1, or None."
            )
        return float(answer)
