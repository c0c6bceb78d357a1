"""When to alert."""

import tomllib
from collections.abc import Sequence
from dataclasses import field
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, Field, NonNegativeFloat, PositiveFloat, ValidationError
from pydantic.dataclasses import dataclass

from cabwatch import behaviours as names
from cabwatch.errors import InputError, explain
from cabwatch.storage import PathLike, read_text

_CHECKED = ConfigDict(extra="forbid", allow_inf_nan=False)
Probability = Annotated[float, Field(gt=0, lt=1)]


@dataclass(frozen=True, config=_CHECKED)
class BehaviourSettings:
    alert: bool = True
    long_after: PositiveFloat | None = None
    """Replaces the general `long_after` for this behaviour."""


@dataclass(frozen=True, config=_CHECKED)
class AlertSettings:
    """Times are in seconds."""

    long_after: PositiveFloat = 3.0
    levels_after: tuple[PositiveFloat, ...] = (2.0, 5.0)
    """How long after a `long` alert fires it rises to level 2, 3 and so on."""
    accumulated_after: PositiveFloat = 10.0
    accumulated_within: PositiveFloat = 30.0
    reset_after: PositiveFloat = 2.0
    min_speed_kmh: NonNegativeFloat = 20.0
    smoothing: NonNegativeFloat = 0.4
    """The time constant of the moving average over probabilities."""
    enter: Probability = 0.85
    leave: Probability = 0.55
    max_gap: PositiveFloat = 2.0
    """A longer wait for a frame is `no_signal`."""
    behaviours: dict[str, BehaviourSettings] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.leave > self.enter:
            raise ValueError("leave must not be above enter")
        if self.accumulated_after > self.accumulated_within:
            raise ValueError("accumulated_after must not be above accumulated_within")

    @classmethod
    def of(cls, settings: "SettingsLike") -> "AlertSettings":
        """The settings themselves, those in a TOML file, or for None the defaults."""
        if settings is None or isinstance(settings, AlertSettings):
            return settings or cls()
        try:
            return cls(**tomllib.loads(read_text(Path(settings))))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{settings}: not valid TOML. {error}.") from error
        except ValidationError as error:
            raise InputError(f"{settings}: {explain(error)}.") from error

    def alerting(self, classes: Sequence[str], safe: str) -> dict[str, float]:
        """The classes that can raise an alert, each with its time to a `long` one."""
        known = {names.key(name) for name in classes}
        if unknown := [name for name in self.behaviours if names.key(name) not in known]:
            raise InputError(
                f"The settings name {', '.join(unknown)}, which the model does not know. "
                f"Its classes are {', '.join(classes)}."
            )
        chosen = {name: BehaviourSettings(alert=False) for name in names.TOLERATED}
        chosen |= {names.key(name): own for name, own in self.behaviours.items()}
        each = {name: chosen.get(names.key(name), BehaviourSettings()) for name in classes}
        return {
            name: own.long_after or self.long_after
            for name, own in each.items()
            if own.alert and name != safe
        }


SettingsLike = AlertSettings | PathLike | None
