"""An `edge` network that is shown the driver alone, and learns a teacher's probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from cabwatch import behaviours
from cabwatch.data.dataset import Frame
from cabwatch.engine.augmentation import Augmentation
from cabwatch.engine.finetuning import fit
from cabwatch.engine.job import Job, Recipe, Trained
from cabwatch.methods.edge import BACKBONE, Edge

RECIPE = Recipe(
    epochs=10,
    learning_rate=1e-3,
    batch_size=16,
    label_smoothing=0.02,
    refit=0.75,
    augmentation=Augmentation(splice=0.3, degrees=10, zoom=(0.9, 1.3), shift=0.08, erase=0.0),
)
SIZE, FAST_SIZE = (192, 224), (160, 192)


@dataclass(frozen=True)
class Targets:
    probabilities: Mapping[Path, np.ndarray]
    """Of each class, for each frame."""
    safe: int
    apart: tuple[int, ...]
    """The numbers of the independent and the unreported classes."""


class Student(Edge):
    follows_driver = True

    def __init__(self, backbone: str, classes: int, targets: Targets) -> None:
        super().__init__(backbone, classes)
        self.size, self.fast_size, self._targets = SIZE, FAST_SIZE, targets

    def loss(
        self, answer: Tensor, targets: Tensor, frames: Sequence[Frame], smoothing: float
    ) -> Tensor:
        """Cross-entropy over all classes, and within each signal that `watch` will make of them.

        The first alone would leave smoking against safe driving to chance during a call.
        """
        own = self._targets
        wanted = torch.tensor(np.stack([own.probabilities[frame.path] for frame in frames]))
        every = list(range(answer.shape[1]))
        signals = [[n for n in every if n not in own.apart], *([own.safe, n] for n in own.apart)]
        return torch.stack(
            [
                nn.functional.cross_entropy(
                    answer[:, columns],
                    nn.functional.normalize(wanted[:, columns], p=1, eps=1e-300).to(answer),
                    label_smoothing=smoothing,
                )
                for columns in (every, *signals)
            ]
        ).sum()


def train(job: Job, targets: Targets) -> Trained:
    backbone = job.backbone or BACKBONE
    has_sides = any(behaviours.other_side(name) != name for name in job.classes)
    augmentation = replace(RECIPE.augmentation, flip=0 if has_sides else 0.5)
    recipe = replace(RECIPE, augmentation=augmentation)
    return fit(Student(backbone, len(job.classes), targets), backbone, job, recipe)
