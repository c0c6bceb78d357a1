"""How the generator is built, trained and sampled. It needs no torch."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError
from pydantic.dataclasses import dataclass

from cabwatch.errors import InputError, explain
from cabwatch.storage import named_values

_STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)
Side = Annotated[int, Field(ge=32, le=1024, multiple_of=32)]


@dataclass(frozen=True, kw_only=True, config=_STRICT)
class GeneratorSettings:
    """The defaults are the `small` preset."""

    height: Side = 128
    width: Side = 160
    unet: str | None = None
    """A Stable Diffusion model's hub id or folder. None starts from scratch, with `channels`."""
    channels: tuple[PositiveInt, PositiveInt, PositiveInt] = (64, 128, 256)
    vae: str = "stabilityai/sd-vae-ft-mse"
    encoder: str = "vit_small_patch14_dinov2.lvd142m"
    estimator: str = "mediapipe"
    steps: PositiveInt = 15_000
    shaken: Annotated[float, Field(ge=0, le=1)] = 0.6
    """The share of the steps, the last, on which the target's skeleton is bent at random."""
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat = 8e-4
    weight_decay: Annotated[float, Field(ge=0)] = 0.01

    @property
    def size(self) -> tuple[int, int]:
        return self.height, self.width


PRESETS = {
    "small": GeneratorSettings(),
    "paper": GeneratorSettings(
        height=512,
        width=512,
        unet="stabilityai/stable-diffusion-2-1-base",
        estimator="dwpose",
        steps=30_000,
        shaken=0,
        batch_size=5,
        learning_rate=5e-6,
        weight_decay=1e-3,
    ),
}


@dataclass(frozen=True, kw_only=True, config=_STRICT)
class Sampling:
    denoising_steps: Annotated[int, Field(ge=1, le=1000)] = 8
    rule: Literal["ordinary", "branches"] = "ordinary"
    """`ordinary` is classifier-free guidance, as in PCDMs. `branches` is the paper's Equation 2."""
    guidance: Annotated[float, Field(ge=0)] | None = None
    """By default 2, or for `branches`, the image branch's share of 0.5."""

    def __post_init__(self) -> None:
        if self.rule == "branches" and (self.guidance or 0) > 1:
            raise ValueError("the image branch's share must be from 0 to 1")


def parse(preset: str | None, pairs: Sequence[str]) -> tuple[GeneratorSettings | None, Sampling]:
    """From texts such as `steps=900`. None if nothing is said of the generator."""
    if preset and preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    values: dict[str, Any] = named_values(pairs, as_typed={"unet", "vae", "encoder", "estimator"})
    if "channels" in values:
        values["channels"] = values["channels"].split(",")
    sampling = {one.name: values.pop(one.name) for one in fields(Sampling) if one.name in values}
    try:
        building = GeneratorSettings(**asdict(PRESETS[preset or "small"]) | values)
        return building if preset or values else None, Sampling(**sampling)
    except ValidationError as error:
        names = ", ".join(
            one.name for kind in (GeneratorSettings, Sampling) for one in fields(kind)
        )
        raise InputError(f"--set {explain(error)}. `augment` has {names}.") from error
