"""The image encoder, which is tuned on the task first and then frozen (section 3.7.1)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from cabwatch.data.dataset import Frame
from cabwatch.engine.batches import read_batches
from cabwatch.engine.cached import fit_cached
from cabwatch.engine.encoder import DenseEncoder, Encoder, open_encoder
from cabwatch.engine.job import Job, Recipe
from cabwatch.engine.network import Network
from cabwatch.methods import accurate, baseline, edge
from cabwatch.methods.settings import BaselineSettings, KiD3Settings

BACKBONE = "vgg16.tv_in1k"
VIEW_BACKBONE = "mobilenetv3_small_100.lamb_in1k"
"""Without the vision branch, a backbone is still needed to tell an unfamiliar view."""
RECIPE = Recipe(epochs=6, learning_rate=4e-4, batch_size=64, min_steps=60)
_DENSE = 1024
_TUNED = {one.__name__.rpartition(".")[2]: one for one in (edge, accurate, baseline)}


class Frozen(nn.Module):
    """For VGG-16, `dense` is its classifier's second layer, which gives the embedding."""

    def __init__(self, encoder: Encoder, dense: nn.Module) -> None:
        super().__init__()
        self.encoder, self.dense, self.size = encoder, dense, encoder.size

    def forward(self, frames: Tensor) -> tuple[Tensor, ...]:
        """As `Network.outputs`, with the embedding in place of logits."""
        features, *others = self.encoder(frames)
        return self.dense(features), *others

    @torch.no_grad()
    def embed(self, frames: Sequence[Frame]) -> Tensor:
        return self.dense(torch.from_numpy(self.encoder.features(frames)))


class Tuned(nn.Module):
    """Another method's network, less its head."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network, self.size = network, network.size

    def forward(self, frames: Tensor) -> tuple[Tensor, ...]:
        # ONNX Runtime merges what the two calls share.
        return self.network.features(frames), *self.network.outputs(frames)[1:]

    def embed(self, frames: Sequence[Frame]) -> Tensor:
        return read_batches(self, frames, self.size, "Reading features", self.network.features)


Vision = Frozen | Tuned


class TrainedVision(NamedTuple):
    vision: Vision
    backbone: str
    head: nn.Linear | None = None
    """The last layer of the tuned classifier, whose other layers give the embedding."""


def recipe_for(settings: KiD3Settings, tuned: Recipe) -> Recipe:
    """The paper's loss is plain cross-entropy, and it trains on its training frames alone."""
    return replace(tuned, label_smoothing=0, refit=0) if settings.recipe == "paper" else tuned


def fit_vision(job: Job) -> TrainedVision:
    """The encoder does not learn from the validation frames."""
    if not job.settings.vision:
        backbone = job.backbone or VIEW_BACKBONE
        return TrainedVision(Frozen(open_encoder(backbone, False), nn.Identity()), backbone)
    if (method := job.settings.encoder) != "frozen":
        own = replace(job, settings=BaselineSettings(), refit=False)
        trained = _TUNED[method].train(own)
        return TrainedVision(Tuned(trained.network.eval()), trained.backbone)

    encoder = open_encoder(backbone := job.backbone or BACKBONE, False, dense=True)
    features = torch.from_numpy(encoder.features((*job.split.train, *job.split.validation)))
    job.seed_torch()
    if isinstance(encoder, DenseEncoder):
        layer = nn.Linear(features.shape[1], features.shape[1])
        layer.load_state_dict(encoder.next_dense)
    else:
        layer = nn.Linear(features.shape[1], _DENSE)
    dense = nn.Sequential(nn.Dropout(0.5), layer, nn.ReLU())
    head = nn.Linear(layer.out_features, len(job.classes))
    classifier = nn.Sequential(dense, nn.Dropout(0.5), head)
    fit_cached("Tuning", classifier, [features], job, recipe_for(job.settings, RECIPE))
    return TrainedVision(Frozen(encoder, dense), backbone, head)
