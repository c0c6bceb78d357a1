"""DINOv2 with its later blocks tuned, and its patches pooled so that position is kept."""

import torch
from torch import Tensor, nn

from cabwatch.engine.augmentation import Augmentation
from cabwatch.engine.finetuning import fit
from cabwatch.engine.job import Job, Recipe, Trained
from cabwatch.engine.network import Network, Normalise, transformer, view_embedding
from cabwatch.inference.manifest import Manifest
from cabwatch.methods import parts

BACKBONE = "vit_small_patch14_dinov2.lvd142m"
RECIPE = Recipe(
    epochs=3,
    learning_rate=1.5e-4,
    batch_size=16,
    min_steps=80,
    refit=1 / 3,
    patch_dropout=0.5,
    augmentation=Augmentation(degrees=10, shift=0.08, stretch=0.08, shading=0.2, erase=0.15),
)
SIZE = (168, 224)
GRID = (3, 4)
FROZEN_BLOCKS = 4
RATE_DECAY = 0.85
FEW_FRAMES = 600


class Accurate(Network):
    cells: Tensor
    cpu_bf16 = True

    def __init__(self, backbone: str, classes: int, weights: bool = True) -> None:
        super().__init__()
        self.size = SIZE
        self.vit = vit = transformer(backbone, SIZE, weights)
        vit.blocks[FROZEN_BLOCKS:].requires_grad_(True)
        self.normalise = Normalise(vit)
        self.register_buffer("cells", _cells(*vit.patch_embed.grid_size), persistent=False)
        self.dropout = nn.Dropout(0.2)
        self.head = nn.Linear((GRID[0] * GRID[1] + 1) * vit.embed_dim, classes)
        nn.init.zeros_(self.head.weight)

    def features(self, frames: Tensor) -> Tensor:
        return self._late(self._early(frames))[0]

    def forward(self, frames: Tensor) -> Tensor:
        return self.head(self.dropout(self.features(frames)))

    def outputs(self, frames: Tensor) -> tuple[Tensor, ...]:
        early = self._early(frames)
        pooled, patches = self._late(early)
        logits = self.head(pooled)
        early = early[:, self.vit.num_prefix_tokens :].transpose(1, 2)
        view = view_embedding(early.unflatten(2, self.vit.patch_embed.grid_size))
        return logits, view, pooled.norm(dim=1), self._saliency(patches, logits)

    def _early(self, frames: Tensor) -> Tensor:
        vit = self.vit
        tokens = vit.norm_pre(vit._pos_embed(vit.patch_embed(self.normalise(frames))))
        return vit.blocks[:FROZEN_BLOCKS](tokens)

    def _late(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The class token and each cell's mean, flattened; and the patches."""
        vit, prefix = self.vit, self.vit.num_prefix_tokens
        cells = self.cells[None]
        if self.training and self.patch_dropout:
            # The frozen blocks have spread each patch's content to its neighbours, so the tuned
            # ones can learn from a random half of them, in half the time.
            patches = len(self.cells)
            order = torch.rand(len(tokens), patches, device=tokens.device).argsort()
            kept = order[:, : int(patches * (1 - self.patch_dropout))]
            chosen = tokens[:, prefix:].take_along_dim(kept[..., None], dim=1)
            tokens, cells = torch.cat([tokens[:, :prefix], chosen], dim=1), self.cells[kept]
        tokens = vit.norm(vit.blocks[FROZEN_BLOCKS:](tokens))

        weights = (cells / cells.sum(dim=1, keepdim=True).clamp(min=1)).transpose(1, 2)
        pooled = torch.cat([tokens[:, :1], weights @ tokens[:, prefix:]], dim=1)
        return pooled.flatten(1), tokens[:, prefix:]

    def _saliency(self, patches: Tensor, logits: Tensor) -> Tensor:
        """What each patch adds to the likely classes' logits: (frames, rows, columns)."""
        by_cell = (logits.softmax(dim=1) @ self.head.weight).unflatten(1, (-1, patches.shape[2]))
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


def train(job: Job) -> Trained:
    backbone = job.backbone or BACKBONE
    if len(job.split.used) <= FEW_FRAMES and job.epochs is None:
        return parts.train(job, backbone)
    return fit(Accurate(backbone, len(job.classes)), backbone, job, RECIPE)


def create_network(manifest: Manifest) -> Network:
    kind = Accurate if "epochs" in manifest.settings else parts.Parts
    return kind(manifest.settings["backbone"], len(manifest.classes), weights=False)
