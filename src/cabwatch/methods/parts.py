"""`accurate` for few labels: a frozen DINOv2, read as the parts of a driver and where they are.

A hundred frames are too few to tune a transformer, but they hold thirty thousand patches. Those
cluster, without labels, into parts: a cheek, a forearm, fingers on a wheel. A frame is then how
each part looks, wherever it is, and where each part is, however it looks.
"""

from dataclasses import dataclass

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, normalize

from cabwatch.engine.batches import class_numbers, read_batches
from cabwatch.engine.heads import fit_head
from cabwatch.engine.job import Job, Trained
from cabwatch.engine.network import Normalise, transformer, view_embedding
from cabwatch.methods.voting import Voting

SIZE = (210, 280)
_VIEW_BLOCK = 3
_VOCABULARY_PATCHES = 15_000
_SHARPNESS = (20, 15)
_CENTRING = 0.7


@dataclass(frozen=True)
class Probe:
    directions: int = 128
    looks: int = 48
    """Coarse parts, each described by how its patches differ from their centre (VLAD)."""
    places: int = 256
    """Fine parts, each described by how much of it is in each cell of a 4 x 5 grid."""
    ridge: float = 0.05


PROBE = Probe()


class Vocabulary(nn.Module):
    """The parts that one block's patches fall into."""

    mean: Tensor
    whitening: Tensor
    looks: Tensor
    places: Tensor
    spreads: Tensor

    def __init__(self, width: int, grid: tuple[int, int]) -> None:
        super().__init__()
        self.grid, directions = grid, min(width, PROBE.directions)
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("whitening", torch.zeros(width, directions))
        self.register_buffer("looks", torch.zeros(PROBE.looks, directions))
        self.register_buffer("places", torch.zeros(PROBE.places, directions))
        self.register_buffer("spreads", torch.ones(2))

    def forward(self, patches: Tensor) -> Tensor:
        """From (frames, patches, width) to (frames, features)."""
        looks, places = self._describe(patches)
        return torch.cat([looks / self.spreads[0], places / self.spreads[1]], dim=1)

    def fit(self, patches: Tensor, seed: int) -> None:
        chosen = torch.randperm(patches.shape[:2].numel(), generator=torch.manual_seed(seed))
        sample = patches.flatten(0, 1)[chosen[:_VOCABULARY_PATCHES]]
        variances, axes = torch.linalg.eigh(sample.T.cov())
        self.mean = sample.mean(dim=0)
        self.whitening = (axes / (variances + variances.mean()).sqrt())[:, -PROBE.directions :]
        white = self._whiten(sample).numpy()
        for name in ("looks", "places"):
            means = KMeans(len(getattr(self, name)), init="random", n_init=1, max_iter=15)
            centres = means.set_params(random_state=seed).fit(white).cluster_centers_
            setattr(self, name, normalize(torch.from_numpy(centres)))
        self.spreads = torch.stack([one.var(dim=0).sum().sqrt() for one in self._describe(patches)])

    def evidence(self, patches: Tensor, weights: Tensor) -> Tensor:
        """What each patch's look offers, under weights that begin with this block's."""
        white, own = self._whiten(patches), weights[:, : self.looks.numel()]
        shares = (_SHARPNESS[0] * white @ self.looks.T).softmax(dim=2)
        return (white * (shares @ own.unflatten(1, self.looks.shape))).sum(dim=2).relu()

    def _whiten(self, patches: Tensor) -> Tensor:
        return normalize((patches - self.mean) @ self.whitening, dim=-1)

    def _describe(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        white = self._whiten(patches)
        shares = (_SHARPNESS[0] * white @ self.looks.T).softmax(dim=2).transpose(1, 2)
        offsets = shares @ white - _CENTRING * shares.sum(dim=2, keepdim=True) * self.looks
        shares = (_SHARPNESS[1] * white @ self.places.T).softmax(dim=2).transpose(1, 2)
        rows, columns = self.grid
        window, stride = (rows - 3 * (rows // 4), columns // 5), (rows // 4, columns // 5)
        places = avg_pool2d(shares.unflatten(2, self.grid), window, stride)[:, :, :4, :5].sqrt()
        return normalize(offsets, dim=2, eps=0.5).flatten(1), places.flatten(1)


class Parts(Voting):
    def __init__(self, backbone: str, classes: int, weights: bool = True) -> None:
        super().__init__(SIZE)
        self.vit = vit = transformer(backbone, SIZE, weights)
        self.normalise = Normalise(vit)
        grid = vit.patch_embed.grid_size
        self.late, self.last = Vocabulary(vit.embed_dim, grid), Vocabulary(vit.embed_dim, grid)
        self.head = nn.Linear(2 * (self.late.looks.numel() + PROBE.places * 20), classes)

    def patches(self, frames: Tensor) -> Tensor:
        """Of a late block and the last, then an early one: (frames, 3, patches, width)."""
        blocks = [_VIEW_BLOCK, len(self.vit.blocks) * 3 // 4 - 1]
        last, (early, late) = self.vit.forward_intermediates(
            self.normalise(frames), indices=blocks, output_fmt="NLC"
        )
        return torch.stack([late, last[:, self.vit.num_prefix_tokens :], early], dim=1)

    def aggregate(self, patches: Tensor) -> Tensor:
        return torch.cat([self.late(patches[:, 0]), self.last(patches[:, 1])], dim=1)

    def describe(self, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        patches, grid = self.patches(frames), self.vit.patch_embed.grid_size
        view = view_embedding(patches[:, 2].transpose(1, 2).unflatten(2, grid))
        return self.aggregate(patches), view, patches[:, 0]

    def saliency(self, patches: Tensor, weights: Tensor) -> Tensor:
        return self.late.evidence(patches, weights).unflatten(1, self.vit.patch_embed.grid_size)

    @torch.no_grad()
    def fit(
        self, patches: Tensor, embeddings: Tensor | None, labels: Tensor, held_out: int, seed: int
    ) -> np.ndarray:
        """Learn from all the frames. Gives the last `held_out` ones' logits from the others."""
        self.late.fit(patches[:, 0], seed)
        self.last.fit(patches[:, 1], seed)
        own = self.aggregate(patches)
        if embeddings is not None:
            self.balance(own, embeddings)
        features = self.join(own, embeddings)
        fit_head(self.head, features[:-held_out], labels[:-held_out], PROBE.ridge)
        logits = self.head(features[-held_out:]).numpy()
        fit_head(self.head, features, labels, PROBE.ridge)
        return logits


def train(job: Job, backbone: str, votes: bool) -> Trained:
    network = Parts(backbone, len(job.classes)).eval()
    frames = (*job.split.train, *job.split.validation)
    patches = read_batches(network, frames, SIZE, "Reading patches", network.patches)
    embeddings = network.add_vote().features(frames) if votes else None
    labels = class_numbers(frames, job.classes)
    logits = network.fit(patches, embeddings, labels, len(job.split.validation), job.seed)
    return Trained(network, backbone, PROBE, {"default": logits})
