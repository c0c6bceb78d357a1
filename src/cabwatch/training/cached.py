"""Training a small network on cached features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cabwatch.training import devices
from cabwatch.training.batches import class_numbers
from cabwatch.training.feeding import Score
from cabwatch.training.job import Job, Recipe
from cabwatch.training.loop import learn, refitting, score, with_epochs


@dataclass(frozen=True)
class _Features:
    """A `Course`. The training frames' rows come first, and the validation frames' after."""

    network: nn.Module
    inputs: Sequence[Tensor]
    labels: Tensor
    training: int
    recipe: Recipe
    quick = False

    def __len__(self) -> int:
        return self.training

    def draw(self, batch: np.ndarray, random: np.random.Generator) -> list[Tensor]:
        return [one[batch] for one in (*self.inputs, self.labels)]

    def loss(self, network: Callable[..., Any], drawn: Any) -> Tensor:
        (*inputs, labels), smoothing = drawn, self.recipe.label_smoothing
        return nn.functional.cross_entropy(network(*inputs), labels, label_smoothing=smoothing)

    @torch.no_grad()
    def validate(self) -> Score | None:
        if self.training == len(self.labels):
            return None
        logits = devices.across(self.network)(*(one[self.training :] for one in self.inputs))
        return score(logits, self.labels[self.training :], self.recipe)


def fit_cached(
    title: str, network: nn.Module, inputs: Sequence[Tensor], job: Job, recipe: Recipe
) -> Recipe:
    """Each input has a row for each training frame and then each validation frame."""
    train, validation = job.split.train, job.split.validation
    recipe = with_epochs(recipe, len(train), job.epochs)
    labels = class_numbers((*train, *validation), job.classes)
    course = _Features(network, inputs, labels, len(train), recipe)
    learn(title, network, course, recipe, job.seed, job.checkpoints)
    return recipe


def refit_cached(
    title: str, network: nn.Module, inputs: Sequence[Tensor], job: Job, recipe: Recipe
) -> None:
    """After `fit_cached`, briefly and with the validation frames."""
    if short := refitting(recipe):
        labels = class_numbers((*job.split.train, *job.split.validation), job.classes)
        course = _Features(network, inputs, labels, len(labels), short)
        learn(title, network, course, short, job.seed, job.checkpoints)
