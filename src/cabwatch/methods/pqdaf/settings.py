"""How the generator is built, trained and sampled. It needs no torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass as plain_dataclass
from dataclasses import field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass

from cabwatch.errors import InputError
from cabwatch.inference.manifest import ZERO_SHOT
from cabwatch.methods.settings import COMMAS, STRICT, parse_settings
from cabwatch.storage import PathLike

Side = Annotated[int, Field(ge=32, le=1024, multiple_of=32)]
ScorerLike = PathLike | Callable[[Path, str], float | None]
"""A name or a folder, or a function from an image file and its class to a score from 0 to 1."""
NO_FILTER, SHOTS = "none", "shots"
VLM = "Qwen/Qwen2.5-VL-7B-Instruct"
"""It stands in for the paper's CogVLM, which transformers does not load."""


@dataclass(frozen=True, kw_only=True, config=STRICT)
class GeneratorSettings:
    """The defaults are the `small` preset."""

    height: Side = 128
    width: Side = 160
    unet: str | None = None
    """A Stable Diffusion model's hub id or folder. None starts from scratch, with `channels`."""
    channels: Annotated[tuple[PositiveInt, PositiveInt, PositiveInt], COMMAS] = (64, 128, 256)
    vae: str = "stabilityai/sd-vae-ft-mse"
    encoder: str = "vit_small_patch14_dinov2.lvd142m"
    estimator: str = "mediapipe"
    whole_body: bool = False
    """With DWPose, the pose maps hold its whole body, hands and face, and not just 21 keypoints."""
    steps: PositiveInt = 15_000
    shaken: Annotated[float, Field(ge=0, le=1)] = 0.6
    """The fraction of training, at the end, that uses pose jitter."""
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat = 8e-4
    weight_decay: Annotated[float, Field(ge=0)] = 0.01

    @property
    def size(self) -> tuple[int, int]:
        return self.height, self.width


@dataclass(frozen=True, kw_only=True, config=STRICT)
class Sampling:
    denoising_steps: Annotated[int, Field(ge=1, le=1000)] = 8
    rule: Literal["ordinary", "branches"] = "ordinary"
    """`ordinary` is classifier-free guidance, as in PCDMs. `branches` is the paper's Equation 2."""
    guidance: Annotated[float, Field(ge=0)] | None = None
    """By default 2, or for `branches`, the image branch's share of 0.5."""
    align: bool = True
    """Each pose is shifted and scaled from its driver's seat to the source's."""

    def __post_init__(self) -> None:
        if self.rule == "branches" and (self.guidance or 0) > 1:
            raise ValueError("the image branch's share must be from 0 to 1")


@plain_dataclass(frozen=True)
class AugmentSettings:
    """The whole pipeline. The defaults are the `small` preset."""

    generator: GeneratorSettings = field(default_factory=GeneratorSettings)
    sampling: Sampling = field(default_factory=Sampling)
    scorer: ScorerLike = NO_FILTER
    threshold: float | None = None
    """None is the scorer's own."""
    unseen_shots: bool = False
    """The shots come from frames that the generator never saw, and all of them train."""

    def changed(
        self,
        generator: GeneratorSettings | None = None,
        sampling: Sampling | None = None,
        scorer: ScorerLike | None = None,
        threshold: float | None = None,
    ) -> AugmentSettings:
        """With those parts that are given. A threshold needs a scorer, so it may bring one."""
        if not (threshold is None or 0 <= threshold <= 1):
            raise InputError("The threshold must be from 0 to 1.")
        if scorer is None:
            scorer = ZERO_SHOT if threshold and self.scorer == NO_FILTER else self.scorer
        parts: dict[str, Any] = {
            "generator": generator or self.generator,
            "sampling": sampling or self.sampling,
        }
        return replace(self, **parts, scorer=scorer, threshold=threshold)


PRESETS = {
    "small": AugmentSettings(),
    "paper": AugmentSettings(
        GeneratorSettings(
            height=512,
            width=512,
            unet="stabilityai/stable-diffusion-2-1-base",
            estimator="dwpose",
            whole_body=True,
            steps=30_000,
            shaken=0,
            batch_size=5,
            learning_rate=5e-6,
            weight_decay=1e-3,
        ),
        Sampling(denoising_steps=20, rule="branches", align=False),
        scorer=VLM,
        unseen_shots=True,
    ),
}


def preset_named(name: str | None) -> AugmentSettings:
    if name and name not in PRESETS:
        raise InputError(f"There is no preset {name!r}. Choose from {', '.join(PRESETS)}.")
    return PRESETS[name or "small"]


def parse(preset: str | None, pairs: Sequence[str]) -> tuple[GeneratorSettings | None, Sampling]:
    """The preset's, changed by texts such as `steps=900`. None if they leave the generator be."""
    base = preset_named(preset)
    generator, sampling = parse_settings("augment", pairs, base.generator, base.sampling)
    named = {pair.partition("=")[0].strip().lower().replace("-", "_") for pair in pairs}
    return generator if named & vars(generator).keys() else None, sampling
