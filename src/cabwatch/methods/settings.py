"""What a user can change about a method. It needs no torch."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError
from pydantic.dataclasses import dataclass

from cabwatch.errors import InputError, validation_message
from cabwatch.inference.detector import DETR

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=2)]
COMMAS = BeforeValidator(lambda given: given.split(",") if isinstance(given, str) else given)
Counts = Annotated[tuple[Count, ...], COMMAS, Field(min_length=1)]
Routing = Literal["confidence", "head", "always", "never"]
Classifier = Literal["svm", "tree", "mlp", "adaboost", "bayes", "forest", "knn", "softmax"]
Precision = Literal["fp32", "int8"]
Part = Annotated[
    str | None,
    BeforeValidator(lambda given: None if str(given).lower() in {"none", "off"} else str(given)),
]

STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True, kw_only=True, config=STRICT)
class BaselineSettings:
    """None leaves a value to the recipe or the backbone."""

    recipe: Literal["tuned", "paper"] = "tuned"
    """`paper` is the one in C-DIRA's paper."""
    learning_rate: PositiveFloat | None = None
    batch_size: Count | None = None
    label_smoothing: Share | None = None
    size: Annotated[int, Field(ge=64, le=1024)] | None = None
    """The side of the square frame."""


@dataclass(frozen=True, kw_only=True, config=STRICT)
class CDiraSettings(BaselineSettings):
    top_k: PositiveInt = 5
    threshold: Share = 0.9
    routing: Routing = "confidence"
    """`always` and `never` are the ablations without routing and without the ROI path."""
    domains: Literal["clusters", "drivers", "none"] = "clusters"
    candidates: Counts = (10, 20, 30, 40, 50)
    """Numbers of clusters, of which the silhouette chooses one."""
    reversal: Annotated[float, Field(ge=0)] = 1.0


@dataclass(frozen=True, kw_only=True, config=STRICT)
class ReSvmSettings:
    """None is chosen on the validation frames."""

    classifier: Classifier = "svm"
    c: PositiveFloat | None = None
    gamma: PositiveFloat | None = None
    precision: Precision = "fp32"


@dataclass(frozen=True, kw_only=True, config=STRICT)
class KiD3Settings:
    recipe: Literal["tuned", "paper"] = "tuned"
    """`paper` joins the branches and trains them as plainly as the paper's Algorithm 1."""
    vision: bool = True
    graph: bool = True
    pose: bool = True
    encoder: Annotated[
        Literal["frozen", "edge", "accurate", "baseline"], BeforeValidator(str.lower)
    ] = "frozen"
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
        if self.reads_scenes and not (self.estimator or self.detector):
            raise ValueError("pose and built triplets need an estimator or a detector")

    @property
    def reads_scenes(self) -> bool:
        """Whether keypoints and objects are to be found."""
        return self.pose or (self.graph and self.triplets == "built")


MethodSettings = BaselineSettings | ReSvmSettings | KiD3Settings
_PATHS = {"estimator", "detector", "unet", "vae", "encoder"}


def parse_settings(owner: str, pairs: Sequence[str], *defaults: Any) -> list[Any]:
    """Each of the `defaults`, with the changes in texts such as `top-k=3`."""
    owners = {field.name: n for n, one in enumerate(defaults) for field in fields(one)}
    changes: list[dict[str, str]] = [{} for _ in defaults]
    for name, _, value in (pair.partition("=") for pair in pairs):
        name, value = name.strip().lower().replace("-", "_"), value.strip()
        changes[owners.get(name, 0)][name] = value if name in _PATHS else value.lower()
    try:
        return [type(one)(**asdict(one) | own) for one, own in zip(defaults, changes, strict=True)]
    except ValidationError as error:
        raise InputError(
            f"--set {validation_message(error)}. `{owner}` has {', '.join(owners)}."
        ) from error
