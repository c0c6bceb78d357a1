"""A linear head that reads a DINOv2 network's features, and SigLIP 2's embedding beside them.

DINOv2 knows where the arms and the head are. SigLIP 2 learnt from captions, so it knows what is
in the hand. Their mistakes differ, and the sum of their logits makes fewer than either.
"""

import numpy as np
import torch
from torch import Tensor, nn

from cabwatch.engine.network import Network
from cabwatch.engine.siglip import EMBEDDING, SiglipEncoder
from cabwatch.media.resizing import Size

SIZE = (240, 320)
"""The frame that both backbones resize theirs from."""
_SHARE = 0.15
"""The embedding's share of the features' variance, which is its weight in a ridge regression."""


class Voting(Network):
    """It has only its own backbone until `add_vote` is called."""

    siglip: SiglipEncoder | None

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = self.own_size = size
        self.siglip = None

    def describe(self, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Its own backbone's features, view embedding and patches, for frames of `own_size`."""
        raise NotImplementedError

    def saliency(self, patches: Tensor, weights: Tensor) -> Tensor:
        """What each patch adds to the logit that these weights on its own features give."""
        raise NotImplementedError

    @torch.no_grad()
    def add_vote(self) -> SiglipEncoder:
        """Give the head columns for the embedding, which start at zero."""
        self.siglip, self.size = SiglipEncoder(), SIZE
        self.frozen_parameters = self.siglip.parameter_count
        self.head.in_features += self.siglip.width
        self.head.weight = nn.Parameter(nn.functional.pad(self.head.weight, (0, self.siglip.width)))
        return self.siglip

    def balance(self, own: Tensor, embeddings: Tensor) -> None:
        """Scale the embedding to its share of the variance, given examples of both."""
        assert self.siglip
        ratio = own.var(dim=0).sum() / embeddings.var(dim=0).sum().clamp(min=1e-9)
        self.siglip.scale = (ratio * _SHARE / (1 - _SHARE)).sqrt()

    def join(self, own: Tensor, embeddings: Tensor | None) -> Tensor:
        if self.siglip is None or embeddings is None:
            return own
        return torch.cat([own, self.siglip.scale * embeddings], dim=1)

    def own_features(self, frames: Tensor) -> Tensor:
        return self.describe(self._resized(frames))[0]

    def features(self, frames: Tensor) -> Tensor:
        return self.join(self.own_features(frames), self.siglip(frames) if self.siglip else None)

    def outputs(self, frames: Tensor, embeddings: Tensor | None = None) -> tuple[Tensor, ...]:
        own, view, patches = self.describe(self._resized(frames))
        if self.siglip and embeddings is None:
            embeddings = self.siglip(frames)
        logits = self.head(self.join(own, embeddings))
        weights = logits.softmax(dim=1) @ self.head.weight[:, : own.shape[1]]
        return logits, view, own.norm(dim=1), self.saliency(patches, weights)

    def export(self, frames: np.ndarray, **_: np.ndarray) -> bytes:
        if not self.siglip:
            return super().export(frames)
        embeddings = self.siglip(torch.from_numpy(frames)).numpy()
        return self.siglip.feed(super().export(frames, **{EMBEDDING: embeddings}))

    def _resized(self, frames: Tensor) -> Tensor:
        if not self.siglip:
            return frames
        channels_first = frames.permute(0, 3, 1, 2).float()
        resized = nn.functional.interpolate(channels_first, self.own_size, mode="bilinear")
        return resized.permute(0, 2, 3, 1)
