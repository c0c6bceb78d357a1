"""What a user can change about a method. It needs no torch."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError
from pydantic.dataclasses import dataclass

from cabwatch.errors import InputError, explain
from cabwatch.runtime.scene.objects import DETR
from cabwatch.storage import named_values

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=2)]
Counts = Annotated[
    tuple[Count, ...],
    BeforeValidator(lambda given: given.split(",") if isinstance(given, str) else given),
    Field(min_length=1),
]
Routing = Literal["confidence", "head", "always", "never"]
Classifier = Literal["svm", "tree", "mlp", "adaboost", "bayes", "forest", "knn", "softmax"]
Precision = Literal["fp32", "int8"]
Part = Annotated[
    str | None,
    BeforeValidator(lambda given: None if str(given).lower() in {"none", "off"} else str(given)),
]

_STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True, kw_only=True, config=_STRICT)
class BaselineSettings:
    """None leaves a value to the recipe or the backbone."""

    recipe: Literal["tuned", "paper"] = "tuned"
    """`paper` is the one in C-DIRA's paper."""
    learning_rate: PositiveFloat | None = None
    batch_size: Count | None = None
    label_smoothing: Share | None = None
    size: Annotated[int, Field(ge=64, le=1024)] | None = None
    """The side of the square frame."""


@dataclass(frozen=True, kw_only=True, config=_STRICT)
class CDiraSettings(BaselineSettings):
    top_k: PositiveInt = 5
    threshold: Share = 0.9
    routing: Routing = "confidence"
    """`always` and `never` are the ablations without routing and without the ROI path."""
    domains: Literal["clusters", "drivers", "none"] = "clusters"
    candidates: Counts = (10, 20, 30, 40, 50)
    """Numbers of clusters, of which the silhouette chooses one."""
    reversal: Annotated[float, Field(ge=0)] = 1.0


@dataclass(frozen=True, kw_only=True, config=_STRICT)
class ReSvmSettings:
    """None is chosen on the validation frames."""

    classifier: Classifier = "svm"
    c: PositiveFloat | None = None
    gamma: PositiveFloat | None = None
    precision: Precision = "fp32"


@dataclass(frozen=True, kw_only=True, config=_STRICT)
class KiD3Settings:
    vision: bool = True
    graph: bool = True
    pose: bool = True
    encoder: Literal["frozen", "edge", "accurate", "baseline"] = "frozen"
    """The paper's frozen backbone under a tuned dense layer, or a method that is trained first."""
    shape_only: bool = False
    """The graph's labels and predicates are dropped."""
    triplets: Literal["built", "files"] = "built"
    estimator: Part = "mediapipe"
    """Or `dwpose`, or a folder with DWPose's files."""
    detector: Part = DETR
    """A transformers detector's hub id or folder."""

    def __post_init__(self) -> None:
        if not (self.vision or self.graph or self.pose):
            raise ValueError("one of vision, graph and pose must be on")
        if self.looks and not (self.estimator or self.detector):
            raise ValueError("pose and built triplets need an estimator or a detector")

    @property
    def looks(self) -> bool:
        """Whether keypoints and objects are to be found."""
        return self.pose or (self.graph and self.triplets == "built")


MethodSettings = BaselineSettings | ReSvmSettings | KiD3Settings
_KINDS = {
    "baseline": BaselineSettings,
    "cdira": CDiraSettings,
    "resvm": ReSvmSettings,
    "kid3": KiD3Settings,
}


def settings_for(method: str, given: MethodSettings | None) -> Any:
    """What was given, checked, or else the method's defaults."""
    kind = _KINDS.get(method)
    if given is not None and type(given) is not kind:
        wanted = kind.__name__ if kind else "no settings"
        raise InputError(f"`{method}` takes {wanted}, not {type(given).__name__}.")
    return given or (kind() if kind else None)


def parse_settings(method: str, pairs: Sequence[str]) -> MethodSettings:
    """From texts such as `top_k=3`."""
    if method not in _KINDS:
        raise InputError(f"`{method}` has nothing to --set. {', '.join(_KINDS)} have.")
    values = named_values(pairs, as_typed={"estimator", "detector"})
    try:
        settings: MethodSettings = _KINDS[method](**values)
    except ValidationError as error:
        names = ", ".join(field.name for field in fields(_KINDS[method]))
        raise InputError(f"--set {explain(error)}. `{method}` has {names}.") from error
    return settings
