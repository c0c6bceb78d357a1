"""A MobileNet that asks whether each sign of a behaviour is anywhere in the frame.

An average over the frame lets clothes and seat outvote a phone that fills a few pixels, and they
say who is driving, not what they are doing. The maximum of each feature does not. It also makes
the head indifferent to the frame's size, so one network serves at two speeds.
"""

from typing import Any

import torch
from torch import Tensor, nn

from cabwatch.engine.augmentation import Augmentation
from cabwatch.engine.finetuning import fit
from cabwatch.engine.job import Job, Recipe, Trained
from cabwatch.engine.network import Network, Normalise, pretrained, view_embedding
from cabwatch.errors import InputError
from cabwatch.inference.manifest import Manifest

BACKBONE = "tf_mobilenetv3_small_minimal_100.in1k"
RECIPE = Recipe(epochs=40, learning_rate=1.5e-3, augmentation=Augmentation(splice=0.7, cut_mix=0.5))
TAUGHT = Recipe(
    epochs=24, learning_rate=1.5e-3, soft_label_share=0.5, augmentation=Augmentation(splice=0.7)
)
SHORT = Recipe(
    epochs=10,
    learning_rate=1.5e-3,
    batch_size=16,
    augmentation=Augmentation(
        splice=0.5, degrees=8, zoom=(0.92, 1.15), shift=0.06, stretch=0.05, erase=0.1
    ),
)
"""Lighter augmentation, for a run that `epochs` makes too short to converge with the usual."""
_FEW_EXAMPLES = 10_000
# The fast size is a 640 x 480 JPEG's quarter scale.
SIZE, FAST_SIZE = (144, 192), (120, 160)
_MANY_CLASSES = 5


class Edge(Network):
    cpu_bf16 = True

    def __init__(self, backbone: str, classes: int, weights: bool = True) -> None:
        super().__init__()
        self.size, self.fast_size = SIZE, FAST_SIZE
        trunk = pretrained(backbone, weights, drop_path_rate=0.1)
        if not all(hasattr(trunk, part) for part in ("conv_stem", "bn1", "blocks")):
            raise InputError(f"`edge` needs a MobileNet or an EfficientNet; {backbone} is neither.")
        _fold_normalisation(trunk)
        # The first layers see the most pixels and need no change: freezing them saves time.
        self.stem = nn.Sequential(trunk.conv_stem, trunk.bn1, trunk.blocks[0]).requires_grad_(False)
        self.middle, self.late = trunk.blocks[1:3], trunk.blocks[3:]
        with torch.no_grad():
            channels = self.eval().late(self._middle(torch.zeros(1, *SIZE, 3))).shape[1]
        self.dropout = nn.Dropout(0.3)
        self.head = nn.Linear(channels, classes)

    def train(self, mode: bool = True) -> Edge:
        super().train(mode)
        self.stem.eval()
        return self

    def features(self, frames: Tensor) -> Tensor:
        return _peaks(self.late(self._middle(frames)))

    def forward(self, frames: Tensor) -> Tensor:
        return self.head(self.dropout(self.features(frames)))

    def outputs(self, frames: Tensor) -> tuple[Tensor, ...]:
        middle = self._middle(frames)
        features = self.late(middle)
        peaks = _peaks(features)
        logits = self.head(peaks)
        # What each place offers the likely classes.
        weights = logits.softmax(dim=1) @ self.head.weight.relu()
        saliency = (weights[:, None] @ features.flatten(2)).unflatten(2, features.shape[2:])
        return logits, view_embedding(middle), _presence(peaks, logits), saliency[:, 0]

    def _middle(self, frames: Tensor) -> Tensor:
        return self.middle(self.stem(frames.permute(0, 3, 1, 2).float()))


def _peaks(features: Tensor) -> Tensor:
    """Each channel's maximum, halved to about the scale of a mean: (frames, channels)."""
    return nn.functional.max_pool2d(features, tuple(features.shape[2:])).flatten(1) / 2


def _presence(peaks: Tensor, logits: Tensor) -> Tensor:
    """The best class's lead over the mean. An empty seat can excite features, but no one class.

    Among few classes a driver between two of them has no lead either, so the features must do.
    """
    if logits.shape[1] < _MANY_CLASSES:
        return peaks.norm(dim=1)
    return logits.amax(dim=1) - logits.mean(dim=1)


@torch.no_grad()
def _fold_normalisation(trunk: Any) -> None:
    """Make the first convolution take pixels from 0 to 255, so that no pass normalises them."""
    normalise = Normalise(trunk)
    trunk.conv_stem.weight *= normalise.scale
    trunk.bn1.running_mean += (trunk.conv_stem.weight * normalise.mean).sum(dim=(1, 2, 3))


def recipe_for(job: Job, is_taught: bool) -> Recipe:
    is_short = job.epochs and job.epochs * len(job.split.train) < _FEW_EXAMPLES
    return TAUGHT if is_taught else SHORT if is_short else RECIPE


def train(job: Job) -> Trained:
    backbone, recipe = job.backbone or BACKBONE, recipe_for(job, job.teacher is not None)
    return fit(Edge(backbone, len(job.classes)), backbone, job, recipe)


def create_network(manifest: Manifest) -> Network:
    network = Edge(manifest.settings["backbone"], len(manifest.classes), weights=False)
    network.size = manifest.graphs["default"].size
    return network
