"""`model.json`: everything about a model but its weights."""

import json
from dataclasses import asdict
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from cabwatch import behaviours
from cabwatch.data.dataset import driver_key
from cabwatch.errors import InputError, validation_message
from cabwatch.inference.lineage import LabelSource, Parent
from cabwatch.storage import read_text

FORMAT = 1
MANIFEST = "model.json"
STATISTICS = "statistics.safetensors"
WEIGHTS = "weights.safetensors"
DETECTOR = "detector.onnx"
SIGLIP = "siglip.onnx"
DWPOSE = ("yolox_l.onnx", "dw-ll_ucoco_384.onnx")
RATE = 5.0
ZERO_SHOT = "zero-shot"

GraphName = Literal["default", "fast"]


def graph_file(name: GraphName) -> str:
    return f"{name}.onnx"


def face_file(name: str) -> str:
    return f"{name}.tflite"


@dataclass(frozen=True, config=ConfigDict(allow_inf_nan=False))
class GraphSettings:
    """The whole upright frame is resized for a graph, as 8-bit RGB; it needs no normalising."""

    height: PositiveInt
    width: PositiveInt
    temperature: PositiveFloat
    unfamiliar_beyond: PositiveFloat
    empty_below: float
    validation_accuracy: float | None
    crops: bool = False
    """Its saliency is a map of the driver, and a wide view is cropped to that."""

    @property
    def size(self) -> tuple[int, int]:
        return self.height, self.width


@dataclass(frozen=True)
class SceneSettings:
    """How a model that also reads pose and objects finds them."""

    height: Annotated[int, Field(gt=0, le=4096)]
    width: Annotated[int, Field(gt=0, le=4096)]
    pose: Literal["mediapipe", "dwpose"] | None
    objects: bool
    triplet_files: bool
    words: tuple[str, ...] = ()
    """The labels and predicates that it knows."""

    @property
    def size(self) -> tuple[int, int]:
        return self.height, self.width


@dataclass(frozen=True)
class Training:
    split: Literal["driver", "similarity", "frame"]
    frames: int
    drivers: tuple[str, ...]
    validation_drivers: tuple[str, ...]
    test_drivers: tuple[str, ...]
    adapted_drivers: tuple[str, ...] = ()
    """Drivers of whom it has seen a few frames, and on whose others it may be scored."""
    unnamed_drivers: bool = False
    """It was adapted or distilled on frames that do not say who is driving."""

    def knows(self, driver: str | None) -> bool:
        """Whether this driver trained or validated the model."""
        return driver is not None and driver_key(driver) in self._known

    def adapted_to(self, driver: str | None) -> bool:
        return driver is not None and driver_key(driver) in map(driver_key, self.adapted_drivers)

    def excludes(self, driver: str | None) -> bool:
        """Whether it is unfair to score the model on any frame of this driver."""
        return self.knows(driver) and not self.adapted_to(driver)

    @cached_property
    def _known(self) -> set[str]:
        return set(map(driver_key, (*self.drivers, *self.validation_drivers)))


@dataclass(frozen=True, config=ConfigDict(allow_inf_nan=False))
class Manifest:
    method: str
    classes: tuple[str, ...]
    safe_class: str
    parameters: int
    graphs: dict[GraphName, GraphSettings]
    training: Training
    settings: dict[str, Any]
    sha256: dict[str, str]
    """Of each file that prediction reads."""
    quiet: tuple[str, ...] = ()
    """Classes that are reported, but are too imprecise to raise an alert."""
    rate: PositiveFloat = RATE
    """Frames a second that `watch` analyses, unless told otherwise."""
    scene: SceneSettings | None = None
    independent: tuple[str, ...] = ()
    """Classes that are each a signal of their own, and so can hold together with any other."""
    unreported: tuple[str, ...] = ()
    """Classes that only a side view shows. They give events only if the settings name them."""
    follows_driver: bool = False
    """Its graph is shown crops around the driver's face."""
    reads_face: bool = False
    """Its folder has the face models, and the face is read by default."""
    parent: Parent | None = None
    labels: LabelSource | None = None

    def __post_init__(self) -> None:
        if self.safe_class not in self.classes or len(set(self.classes)) < len(self.classes):
            raise ValueError("classes must differ from one another, and include safe_class")
        if not {*self.quiet, *self.independent, *self.unreported} <= set(self.classes):
            raise ValueError("quiet, independent and unreported must name only its classes")
        if self.follows_driver and not self.reads_face:
            raise ValueError("follows_driver needs reads_face")
        if "default" not in self.graphs:
            raise ValueError("there is no default graph")
        for name in (*self.sha256, str(self.settings.get("backbone"))):
            path = PureWindowsPath(name)  # Which knows both kinds of slash.
            if path.anchor or ".." in path.parts or ":" in name or name.startswith("~"):
                raise ValueError(f"{name} is a path outside its folder")

    @property
    def is_siglip(self) -> bool:
        """Its own graph is SigLIP 2. A student of such a model has that as a second graph."""
        return self.follows_driver and self.method == ZERO_SHOT

    @property
    def validation_meaning(self) -> str:
        if "adapted" in self.settings:
            return "Accuracy on the adapted drivers' held-out frames"
        if "teacher" in self.settings:
            return "Agreement with the teacher on held-out footage"
        return f"Validation accuracy, split by {self.training.split}"

    def class_for(self, label: str) -> str | None:
        """The class that a data set's label means, if the model has one."""
        # `--binary` renames the safe class, and the settings keep its name in the training data.
        if behaviours.key(label) == behaviours.key(str(self.settings.get("safe_class"))):
            return self.safe_class
        return behaviours.match(label, self.classes, self.safe_class)

    def write(self, folder: Path) -> None:
        text = json.dumps({"format": FORMAT} | asdict(self), indent=2, default=str)
        (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        path = folder / MANIFEST
        if not path.is_file():
            cause = f"it has no {MANIFEST}" if folder.exists() else "it does not exist"
            raise InputError(
                f"{folder} is not a model folder: {cause}. `cabwatch train` makes one."
            )
        try:
            fields = TypeAdapter(dict[str, Any]).validate_json(read_text(path))
            if isinstance(version := fields.get("format"), int) and version > FORMAT:
                raise InputError(
                    f"{path} has format {version}, and this cabwatch reads up to {FORMAT}. "
                    "Upgrade cabwatch."
                )
            return TypeAdapter(cls).validate_python(fields)
        except ValidationError as error:
            raise damaged(path, validation_message(error)) from error


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: the model is damaged ({cause}). Copy it again, or train it again.")
