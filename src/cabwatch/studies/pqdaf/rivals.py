"""The paper's classifier, and the cheap augmentations that generated frames are compared with."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torchvision.transforms import v2

from cabwatch.data.dataset import Frame
from cabwatch.engine.finetuning import fit
from cabwatch.engine.network import Network
from cabwatch.methods import edge, recipes
from cabwatch.methods.baseline import Baseline
from cabwatch.methods.settings import BaselineSettings
from cabwatch.studies.experiment import Experiment
from cabwatch.studies.protocols import Fold

AUGMIX, MIXUP, CUTMIX, MANIFOLD, OURS = "AugMix", "Mixup", "CutMix", "Manifold Mixup", "ours"
RECIPE = replace(
    recipes.PAPER,
    epochs=20,
    learning_rate=1e-4,
    batch_size=16,
    patience=20,
    augmentation=replace(recipes.PAPER.augmentation, flip=0, brightness=0),
)
"""Section IV-C."""


class MixingBaseline(Baseline):
    """In training, `forward` also gives how much of each frame went into each input."""

    cpu_bf16 = True

    def __init__(
        self, backbone: str, classes: int, size: int | None, augmentation: str | None
    ) -> None:
        super().__init__(backbone, classes, BaselineSettings(recipe="paper", size=size))
        self.augmentation = augmentation

    def forward(self, frames: Tensor) -> Any:
        if not self.training:
            return self.backbone(self.normalise(frames))
        images, shares = mixed(frames, self.augmentation, self.normalise)
        hook = None
        if self.augmentation == MANIFOLD:
            shares = shares.lerp(shares.roll(1, 0), torch.rand(()))
            stages = self.backbone.feature_info[:-1]
            stage = self.backbone.get_submodule(
                stages[int(torch.randint(len(stages), ()))]["module"]
            )
            hook = stage.register_forward_hook(lambda _, __, maps: _blend(maps, shares))
        logits = self.backbone(images.contiguous(memory_format=torch.channels_last))
        if hook:
            hook.remove()
        return logits, shares

    def loss(
        self, answer: Any, targets: Tensor, frames: Sequence[Frame], smoothing: float
    ) -> Tensor:
        logits, shares = answer
        return super().loss(logits, shares @ targets, frames, smoothing)


def mixed(
    frames: Tensor, augmentation: str | None, normalise: Callable[[Tensor], Tensor]
) -> tuple[Tensor, Tensor]:
    """From 8-bit frames to (frames, 3, height, width), and how much of each frame is in each."""
    count, shares = len(frames), torch.eye(len(frames), device=frames.device)
    if augmentation == AUGMIX:
        frames = torch.stack([v2.AugMix()(one.permute(2, 0, 1)) for one in frames]).movedim(1, 3)
    images = normalise(frames)
    if augmentation in {MIXUP, CUTMIX}:
        mix = (v2.MixUp if augmentation == MIXUP else v2.CutMix)(num_classes=count)
        images, shares = mix(images, torch.arange(count, device=frames.device))
    return images, shares


def _blend(maps: Tensor, shares: Tensor) -> Tensor:
    blended = torch.tensordot(shares.to(maps), maps, 1)
    return blended.contiguous(memory_format=torch.channels_last)


@dataclass(frozen=True)
class FewShot(Experiment):
    size: int | None = None
    augmentation: str | None = None
    code = ("studies/pqdaf/rivals.py",)
    needs_validation = False

    def identity(self, fold: Fold) -> tuple[object, ...]:
        return *super().identity(fold), self.augmentation == OURS and edge.RECIPE.augmentation

    @property
    def epochs(self) -> int:
        return math.ceil(self.epoch_share * RECIPE.epochs)

    def network(self, fold: Fold, classes: tuple[str, ...], work: Path) -> Network:
        job, backbone = self.job(fold, classes, work), str(self.backbone)
        recipe = RECIPE
        if self.augmentation == OURS:
            recipe = replace(recipe, augmentation=edge.RECIPE.augmentation)
        network = MixingBaseline(backbone, len(classes), self.size, self.augmentation)
        return fit(network, backbone, job, recipe).network
