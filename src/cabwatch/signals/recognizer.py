"""What every model answers, whichever method made it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from cabwatch.inference.manifest import RATE
from cabwatch.media.images import ImageLike
from cabwatch.media.resizing import Size
from cabwatch.perception import face, mediapipe
from cabwatch.perception.scene_reader import SceneReader


@dataclass(frozen=True)
class Prediction:
    label: str
    """The best guess, even where `cannot_see` says not to trust it."""
    confidence: float
    probabilities: dict[str, float]
    cannot_see: str | None = None
    """`dark`, `covered`, `unfamiliar`, `no_driver` or `several_people`."""

    @classmethod
    def of(cls, probabilities: dict[str, float], cannot_see: str | None = None) -> Prediction:
        label = max(probabilities, key=probabilities.__getitem__)
        return cls(label, probabilities[label], probabilities, cannot_see)


@runtime_checkable
class Recognizer(Protocol):
    @property
    def classes(self) -> tuple[str, ...]: ...

    @property
    def safe_class(self) -> str: ...

    @property
    def size(self) -> Size:
        """The most pixels that the model can use; a decoder need not give more."""
        ...

    def predict(self, frame: ImageLike) -> Prediction: ...


class Classifier:
    """A `Recognizer`, with all else that watching asks of a model. A user's gets these defaults."""

    folder: Path | None = None
    key: str | None = None
    """Changes with anything that changes its predictions. Without one, nothing is stored."""
    rate = RATE
    quiet: tuple[str, ...] = ()
    independent: tuple[str, ...] = ()
    unreported: tuple[str, ...] = ()
    follows_driver = reads_face = is_siglip = has_siglip = False
    threads: int | None = None
    fast, device, is_small, crops = False, "cpu", True, False
    reader: SceneReader | None = None
    """For a model that also reads pose and objects."""
    classify: Callable[..., tuple[Prediction, np.ndarray]]
    """Needed only by one that `crops`, or is not small."""

    def __init__(self, recognizer: Recognizer) -> None:
        self.name, self.size = type(recognizer).__name__, recognizer.size
        self.classes, self.safe_class = recognizer.classes, recognizer.safe_class
        self._recognizer = recognizer

    @cached_property
    def face_models(self) -> dict[str, bytes]:
        return {name: mediapipe.weights(name) for name in face.MODELS}

    @cached_property
    def faces(self) -> face.FaceReader:
        return face.FaceReader(self.face_models.__getitem__)

    def predict(self, frame: ImageLike) -> Prediction:
        return self._recognizer.predict(frame)
