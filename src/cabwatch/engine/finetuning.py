"""Fine-tuning a network on augmented frames."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cabwatch.data.dataset import Frame
from cabwatch.engine.batches import Batches, SoftLabel, read_batches
from cabwatch.engine.job import Job, Recipe, Trained
from cabwatch.engine.loader import Score
from cabwatch.engine.loop import refit_recipe, score, train_loop, with_epochs
from cabwatch.engine.network import Network
from cabwatch.engine.soft_labels import soft_labels
from cabwatch.media.resizing import Size


def fit(network: Network, backbone: str, job: Job, recipe: Recipe) -> Trained:
    """Train, keep the epoch that validates best, then refit briefly with the validation frames.

    Drivers are what a model is short of, so those held out for validation are too valuable to
    leave unused once they have chosen the epoch and given the logits for calibration.
    """
    train, validation = job.split.train, job.split.validation
    recipe = with_epochs(recipe, len(train), job.epochs)
    batches = Batches(job.classes, network.size)
    network.to(memory_format=torch.channels_last)
    from_teacher = (
        soft_labels(job.teacher, job, batches) if job.teacher and recipe.soft_label_share else []
    )

    main = FrameTask(network, job, recipe, batches, train, validation, from_teacher)
    train_loop("Training", network, main, recipe, job.seed, job.checkpoints)
    logits = {name: main.logits(size).numpy() for name, size in network.sizes.items()}
    if job.refit and (short := refit_recipe(recipe)):
        both = FrameTask(network, job, short, batches, (*train, *validation), (), from_teacher)
        train_loop("Refitting", network, both, short, job.seed, job.checkpoints)
    return Trained(network.eval(), backbone, recipe, logits)


class FrameTask:
    """A `Task`."""

    def __init__(
        self,
        network: Network,
        job: Job,
        recipe: Recipe,
        batches: Batches,
        frames: Sequence[Frame],
        validation: Sequence[Frame],
        from_teacher: Sequence[SoftLabel],
    ) -> None:
        self.network, self.recipe, self.batches = network, recipe, batches
        self.frames, self.validation = frames, validation
        held_out = set(validation)
        self.soft_labels = [one for one in from_teacher if one.first not in held_out]
        self.by_class = {name: [f for f in frames if f.label == name] for name in job.classes}
        extremes = (network.fast_size or network.size, network.size)
        self.sizes = [
            (rows, columns) for rows, columns in np.linspace(*extremes, 3, dtype=int).tolist()
        ]

    def __len__(self) -> int:
        return len(self.frames)

    def draw(
        self, batch: np.ndarray, random: np.random.Generator
    ) -> tuple[Tensor, Tensor, np.ndarray]:
        frames, augment = [self.frames[index] for index in batch], self.recipe.augmentation
        size = self.sizes[random.integers(len(self.sizes))]
        count = int(self.recipe.soft_label_share * len(frames)) if self.soft_labels else 0
        views, targets = self.batches.augmented(
            frames[count:], self.by_class, size, augment, random
        )
        if count:
            chosen = [
                self.soft_labels[n] for n in random.integers(len(self.soft_labels), size=count)
            ]
            more, shares = self.batches.soft_labelled(chosen, size, augment, random)
            views, targets = torch.cat([views, more]), torch.cat([targets, shares])
        return views, targets, batch[count:]

    def loss(self, network: Callable[..., Any], drawn: Any) -> Tensor:
        views, targets, numbers = drawn
        frames = [self.frames[number] for number in numbers]
        return self.network.loss(network(views), targets, frames, self.recipe.label_smoothing)

    def validate(self) -> Score | None:
        if not self.validation:
            return None
        labels = self.batches.labels(self.validation)
        return score(self.logits(self.network.size), labels, self.recipe)

    def logits(self, size: Size) -> Tensor:
        """For the validation frames."""
        return read_batches(self.network.eval(), self.validation, size, "Validating")
