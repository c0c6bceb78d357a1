"""What every model answers, whichever method made it."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from cabwatch.media.images import ImageLike
from cabwatch.media.resizing import Size


@dataclass(frozen=True)
class Prediction:
    label: str
    """The best guess, even where `cannot_see` says not to trust it."""
    confidence: float
    probabilities: dict[str, float]
    cannot_see: str | None = None
    """`dark`, `covered`, `unfamiliar` or `no_driver`."""

    @classmethod
    def of(cls, probabilities: dict[str, float], cannot_see: str | None = None) -> "Prediction":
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
