"""DINOv2 with its later blocks tuned, and its patches pooled so that position is kept."""

from dataclasses import replace

import numpy as np
import torch
from sklearn.linear_model import Ridge
from sklearn.utils import compute_sample_weight
from torch import Tensor, nn

from cabwatch.engine.augmentation import Augmentation
from cabwatch.engine.batches import class_numbers, read_batches
from cabwatch.engine.finetuning import fit
from cabwatch.engine.job import Job, Recipe, Trained
from cabwatch.engine.network import Network, Normalise, transformer, view_embedding
from cabwatch.inference.manifest import Manifest
from cabwatch.methods import parts
from cabwatch.methods.voting import Voting
from cabwatch.metrics.calibration import fit_temperature
from cabwatch.perception import checkpoint

BACKBONE = "vit_small_patch14_dinov2.lvd142m"
RECIPE = Recipe(
    epochs=3,
    learning_rate=1.5e-4,
    batch_size=16,
    min_steps=80,
    refit=0,  # Beside SigLIP's vote, it gains nothing.
    augmentation=Augmentation(degrees=10, shift=0.08, stretch=0.08, shading=0.2, erase=0.15),
)
SIZE = (168, 224)
GRID = (3, 4)
FROZEN_BLOCKS = 4
KEPT_PATCHES = 0.5
RATE_DECAY = 0.85
FEW_FRAMES = 600
_RIDGE, _MARGIN = 0.3, 5.0
_BALANCING_FRAMES = 32


class Accurate(Voting):
    cells: Tensor
    cpu_bf16 = True

    def __init__(self, backbone: str, classes: int, weights: bool = True) -> None:
        super().__init__(SIZE)
        self.vit = vit = transformer(backbone, SIZE, weights)
        vit.blocks[FROZEN_BLOCKS:].requires_grad_(True)
        self.normalise = Normalise(vit)
        self.register_buffer("cells", _cells(*vit.patch_embed.grid_size), persistent=False)
        self.dropout = nn.Dropout(0.2)
        self.head = nn.Linear((GRID[0] * GRID[1] + 1) * vit.embed_dim, classes)
        nn.init.zeros_(self.head.weight)

    def forward(self, frames: Tensor) -> Tensor:
        return self.head(self.dropout(self.features(frames)))

    def describe(self, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        early = self._early(frames)
        pooled, patches = self._late(early)
        early = early[:, self.vit.num_prefix_tokens :].transpose(1, 2)
        return pooled, view_embedding(early.unflatten(2, self.vit.patch_embed.grid_size)), patches

    def _early(self, frames: Tensor) -> Tensor:
        vit = self.vit
        tokens = vit.norm_pre(vit._pos_embed(vit.patch_embed(self.normalise(frames))))
        return vit.blocks[:FROZEN_BLOCKS](tokens)

    def _late(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The class token and each cell's mean, flattened; and the patches."""
        vit, prefix = self.vit, self.vit.num_prefix_tokens
        cells = self.cells[None]
        if self.training:
            # The frozen blocks have spread each patch's content to its neighbours, so the tuned
            # ones can learn from a random half of them, in half the time.
            patches = len(self.cells)
            order = torch.rand(len(tokens), patches, device=tokens.device).argsort()
            kept = order[:, : int(patches * KEPT_PATCHES)]
            chosen = tokens[:, prefix:].take_along_dim(kept[..., None], dim=1)
            tokens, cells = torch.cat([tokens[:, :prefix], chosen], dim=1), self.cells[kept]
        tokens = vit.norm(vit.blocks[FROZEN_BLOCKS:](tokens))

        weights = (cells / cells.sum(dim=1, keepdim=True).clamp(min=1)).transpose(1, 2)
        pooled = torch.cat([tokens[:, :1], weights @ tokens[:, prefix:]], dim=1)
        return pooled.flatten(1), tokens[:, prefix:]

    def saliency(self, patches: Tensor, weights: Tensor) -> Tensor:
        by_cell = weights.unflatten(1, (-1, patches.shape[2]))
        evidence = (patches * (self.cells @ by_cell[:, 1:])).sum(dim=2)
        return evidence.relu().unflatten(1, self.vit.patch_embed.grid_size)

    def rate_scale(self, name: str) -> float:
        if not name.startswith("vit.blocks."):
            return 1.0
        return RATE_DECAY ** (len(self.vit.blocks) - int(name.split(".")[2]))


def _cells(rows: int, columns: int) -> Tensor:
    """Which cell of the grid each patch is in, one-hot: (patches, cells)."""
    row, column = torch.arange(rows) * GRID[0] // rows, torch.arange(columns) * GRID[1] // columns
    return nn.functional.one_hot((row[:, None] * GRID[1] + column).flatten()).float()


@torch.no_grad()
def _add_vote(network: Accurate, job: Job, tuned_logits: np.ndarray) -> np.ndarray:
    """Add a linear probe's logits to the tuned network's, each at its own temperature.

    It returns their sum for the validation frames, from a probe that has not seen those.
    """
    frames, seen = (*job.split.train, *job.split.validation), len(job.split.train)
    some = frames[:: max(1, len(frames) // _BALANCING_FRAMES)]
    own = read_batches(network, some, SIZE, "Reading features", network.own_features)
    siglip = network.add_vote()
    embeddings = siglip.features(frames)
    network.balance(own, embeddings)
    features = (siglip.scale * embeddings).numpy()
    labels = class_numbers(frames, job.classes).numpy()

    def fit_probe(rows: slice) -> Ridge:
        targets = _MARGIN * np.eye(len(job.classes))[labels[rows]]
        weights = compute_sample_weight("balanced", labels[rows])
        return Ridge(_RIDGE * features.var(axis=0).sum()).fit(features[rows], targets, weights)

    probe_logits = fit_probe(slice(seen)).predict(features[seen:])
    tuned, frozen = (fit_temperature(one, labels[seen:]) for one in (tuned_logits, probe_logits))
    probe = fit_probe(slice(None))
    network.head.weight.div_(tuned)[:, -siglip.width :] = torch.from_numpy(probe.coef_ / frozen)
    network.head.bias.div_(tuned).add_(torch.from_numpy(probe.intercept_ / frozen))
    return np.asarray(tuned_logits / tuned + probe_logits / frozen, np.float32)


def train(job: Job) -> Trained:
    backbone = job.backbone or BACKBONE
    if _is_frozen(job):
        trained = parts.train(job, backbone, votes(job))
    else:
        trained = fit(network := Accurate(backbone, len(job.classes)), backbone, job, RECIPE)
        if votes(job):
            logits = _add_vote(network, job, trained.validation_logits["default"])
            trained = replace(trained, validation_logits={"default": logits})
    return replace(trained, chosen={"vote": checkpoint.NAME} if votes(job) else {})


def _is_frozen(job: Job) -> bool:
    return len(job.split.used) <= FEW_FRAMES and job.epochs is None


def votes(job: Job) -> bool:
    """A backbone that the user names stands alone, and so does another method's encoder."""
    return job.backbone is None and job.refit


def create_network(manifest: Manifest) -> Network:
    kind = Accurate if "epochs" in manifest.settings else parts.Parts
    network = kind(manifest.settings["backbone"], len(manifest.classes), weights=False)
    if "vote" in manifest.settings:
        network.add_vote()
    return network
