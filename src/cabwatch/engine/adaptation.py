"""Fitting a trained network to a few frames of a new driver or a new cab."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from cabwatch.data.dataset import Frame
from cabwatch.data.splits import Split, draw
from cabwatch.engine.augmentation import SAME_VIEW
from cabwatch.engine.batches import class_numbers, read_batches
from cabwatch.engine.finetuning import fit
from cabwatch.engine.heads import Roles, correct_head
from cabwatch.engine.job import Job, Recipe, Trained
from cabwatch.engine.network import Network
from cabwatch.inference.lineage import compare, worse_in

_FOLDS = 3
_RIDGES = (0.3, 3.0, 30.0)
_NEVER = -1e4
_TUNING_RATE = 0.4
_TUNING_STEPS = 50


@dataclass(frozen=True)
class Correction:
    views: int
    ridge: float


def correct(
    network: Network,
    backbone: str,
    job: Job,
    before: Sequence[str],
    roles: Roles,
    crops: Sequence[Sequence[Frame]] = (),
) -> Trained:
    """Change the head alone, as firmly as is possible with no class the worse for it.

    Every frame is both trained and validated on: its logits come from a fit to the others.
    `before` is the parent's guess for each. `crops` are the frames as each of its crops shows them.
    """
    frames, sizes = job.split.validation, len(network.sizes)
    views = max(sizes, min(8, network.frame_budget // len(frames)))
    features = torch.stack([_features(network, own, views, job.seed) for own in crops or [frames]])
    labels, folds = class_numbers(frames, job.classes), _folds(frames)

    def learn(head: torch.nn.Linear, chosen: Tensor, ridge: float) -> None:
        own = features[:, :, chosen].flatten(0, 2)
        correct_head(head, own, labels[chosen].repeat(len(features) * views), ridge, roles)

    held_out = {}
    for ridge in _RIDGES:
        held_out[ridge] = logits = torch.zeros(sizes, len(frames), len(job.classes))
        for fold in folds.unique():
            head = copy.deepcopy(network.head).requires_grad_(False)
            learn(head, folds != fold, ridge)
            logits[:, folds == fold] = head(features[:, :sizes, folds == fold].mean(dim=0))
        logits[..., list(roles.hidden)] = _NEVER
        after = [job.classes[number] for number in logits[0].argmax(dim=1)]
        if not worse_in(compare(job.classes, [frame.label for frame in frames], before, after)):
            break
    else:
        ridge = _RIDGES[0]
    learn(network.head, folds >= 0, ridge)
    by_size = dict(zip(network.sizes, held_out[ridge].numpy(), strict=True))
    return Trained(network, backbone, Correction(views, ridge), by_size)


def _features(network: Network, frames: Sequence[Frame], views: int, seed: int) -> Tensor:
    """(views, frames, features): as they are at each size, and then varied."""
    sizes, random = list(network.sizes.values()), np.random.default_rng(seed)
    return torch.stack(
        [
            read_batches(
                network,
                frames,
                size := sizes[view % len(sizes)],
                "Reading features",
                network.features,
                None if view < len(sizes) else lambda pixels: SAME_VIEW(pixels, size, random),
            )
            for view in range(views)
        ]
    )


def _folds(frames: Sequence[Frame]) -> Tensor:
    """Each class is cut into runs, so that a video's neighbouring frames mostly share a fold."""
    folds = torch.zeros(len(frames), dtype=torch.long)
    for number, label in enumerate(dict.fromkeys(frame.label for frame in frames)):
        own = [index for index, frame in enumerate(frames) if frame.label == label]
        folds[own] = (torch.arange(len(own)) * _FOLDS // len(own) + number) % _FOLDS
    # Frames of one class each can all land in one fold, which would leave none to fit to.
    return folds if len(folds.unique()) > 1 else torch.arange(len(frames)) % _FOLDS


def one_held_out(frames: Sequence[Frame], seed: int) -> Split:
    """For `tune`: a frame of each class that has another is for validation."""
    held = [
        frame
        for frame in draw(frames, 1, seed)
        if sum(other.label == frame.label for other in frames) > 1
    ]
    return Split(tuple(f for f in frames if f not in held), tuple(held), (), "frame")


def tune(network: Network, backbone: str, job: Job, recipe: Recipe) -> Trained:
    """Train the whole network briefly: from another camera, its features are wrong too."""
    gentle = replace(recipe.augmentation, splice=0, cut_mix=0, degrees=6, shift=0.06, erase=0.2)
    short = replace(
        recipe,
        epochs=2,
        learning_rate=recipe.learning_rate * _TUNING_RATE,
        min_steps=_TUNING_STEPS,
        refit=1.0,
        augmentation=gentle,
    )
    return fit(network, backbone, job, short)
