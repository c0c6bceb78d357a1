"""What a method is given, and what it gives back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cabwatch.data.splits import Split
from cabwatch.engine.augmentation import Augmentation
from cabwatch.inference.manifest import GraphName
from cabwatch.signals.model import Model

if TYPE_CHECKING:
    from cabwatch.engine.network import Network


@dataclass(frozen=True)
class Job:
    split: Split
    classes: tuple[str, ...]
    checkpoints: Path
    """A folder that belongs to exactly this data and these settings."""
    seed: int = 0
    epochs: int | None = None
    backbone: str | None = None
    teacher: Model | None = None
    max_soft_labels: int | None = None
    settings: Any = None
    """The method's own dataclass, if it has one."""
    calibrated: bool = True
    """False where only the best guesses are wanted, so that `validation_logits` may be empty."""
    refit: bool = True
    """False where a later stage needs validation frames that the network has never learnt from."""

    def seed_torch(self) -> None:
        import torch

        torch.manual_seed(self.seed)


@dataclass(frozen=True)
class Recipe:
    epochs: int
    learning_rate: float
    batch_size: int = 32
    weight_decay: float = 0.05
    label_smoothing: float = 0.1
    patience: int = 8
    """In the schedule's second half, stop after this many epochs with no better validation loss."""
    refit: float = 0.25
    """The length of the last phase, on training and validation frames, as a share of `epochs`."""
    min_steps: int = 200
    """A small data set gets more epochs, to reach this many steps."""
    soft_label_share: float = 0.0
    """The share of each batch that the job's teacher has labelled."""
    cycle: bool = True
    """Whether the rate rises and falls. If not, every epoch is validated, from the first."""
    clip: float | None = 2.0
    """Gradients are clipped to this norm."""
    augmentation: Augmentation = field(default_factory=Augmentation)


@dataclass(frozen=True)
class Trained:
    network: Network
    backbone: str
    recipe: Any
    """A dataclass of the settings that were used."""
    validation_logits: dict[GraphName, np.ndarray]
    """At each size, from before the network learnt from any validation frame."""
    chosen: dict[str, Any] = field(default_factory=dict)
    """What else it settled on, for `model.json`."""
