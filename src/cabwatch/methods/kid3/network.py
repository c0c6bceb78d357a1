"""The scene graph's encoder, and the MLP that joins the three branches."""

import torch
from torch import Tensor, nn

from cabwatch.methods.settings import KiD3Settings

GRAPH_WIDTH, HIDDEN = 64, 256
_NOISE = 0.3
_EMBEDDING_DROPOUT = 0.5
"""The share of training frames without their embedding, which would leave nothing else to learn."""
# These bring each branch to about the length of the pose features.
_GRAPH_GAIN, _VISION_LENGTH = 3, 8


class GraphEncoder(nn.Module):
    """One GCN layer, tanh, and the mean over nodes (section 3.5.2). A word is one node."""

    def __init__(self, words: int, shape_only: bool, predicates: bool = True) -> None:
        super().__init__()
        self.shape_only, self._predicates = shape_only, predicates and not shape_only
        self.nodes, self.outward, self.inward = (
            nn.Embedding(words + 1, GRAPH_WIDTH) for _ in "123"
        )
        self.layer = nn.Linear(GRAPH_WIDTH, GRAPH_WIDTH)

    def forward(self, triplets: Tensor) -> Tensor:
        """From (frames, triplets, 3), padded with zeros, to (frames, width)."""
        numbers = torch.arange(1, self.nodes.num_embeddings, device=triplets.device)
        subjects, objects = ((triplets[..., end, None] == numbers).float() for end in (0, 2))
        degrees = (subjects + objects).sum(dim=1)[..., None]
        scale = (1 + degrees).rsqrt()  # Each node is also its own neighbour.
        nodes = torch.ones_like(self.nodes.weight[1:]) if self.shape_only else self.nodes.weight[1:]
        summed = scale * nodes
        for senders, receivers, predicates in (
            (subjects, objects, self.outward),
            (objects, subjects, self.inward),
        ):
            said = senders @ nodes + (predicates(triplets[..., 1]) if self._predicates else 0)
            summed = summed + receivers.transpose(1, 2) @ (senders @ scale * said)
        present = degrees.clamp(max=1)
        encoded = self.layer(scale * summed).tanh() * present
        return encoded.sum(dim=1) / present.sum(dim=1).clamp(min=1)


class PoseEncoder(nn.Module):
    """Each measure standardised, and a flag for "not found"."""

    mean: Tensor
    spread: Tensor

    def __init__(self, measures: Tensor, plain: bool) -> None:
        super().__init__()
        self._plain = plain
        mean = measures.nanmean(dim=0).nan_to_num()
        spread = (measures - mean).square().nanmean(dim=0).sqrt().nan_to_num()
        self.register_buffer("mean", mean)
        self.register_buffer("spread", spread.clamp(min=0.01))

    def forward(self, measures: Tensor) -> Tensor:
        missing, standard = measures.isnan(), (measures - self.mean) / self.spread
        if self._plain:
            return torch.cat([torch.where(missing, 0, standard), missing.float()], dim=1)
        if self.training:
            standard = standard + _NOISE * torch.randn_like(standard)
        return torch.cat([torch.where(missing, 0, standard).clamp(-4, 4), missing * 0.3], dim=1)


class Fusion(nn.Module):
    """Algorithm 1, from the three branches' inputs to logits."""

    trust: Tensor

    def __init__(
        self, settings: KiD3Settings, embedding: int, words: int, measures: Tensor, classes: int
    ) -> None:
        super().__init__()
        self.vision, self._plain = settings.vision, settings.recipe == "paper"
        # The paper turns each triplet into a pair of nodes (section 3.5.3).
        self.graph = (
            GraphEncoder(words, settings.shape_only, not self._plain) if settings.graph else None
        )
        self.pose = PoseEncoder(measures, self._plain) if settings.pose else None
        self.register_buffer("trust", torch.tensor(1.0))
        width = embedding * settings.vision + GRAPH_WIDTH * settings.graph
        width += 2 * measures.shape[1] * settings.pose
        dropout = 0.0 if self._plain else 0.3
        self.mlp: nn.Module = nn.Sequential(
            *(nn.Linear(width, HIDDEN), nn.ReLU(), nn.Dropout(dropout)),
            *(nn.Linear(HIDDEN, HIDDEN), nn.ReLU(), nn.Dropout(dropout)),
            nn.Linear(HIDDEN, classes),
        )

    def forward(self, embedding: Tensor, triplets: Tensor, measures: Tensor) -> Tensor:
        branches = (
            [self.graph(triplets) * (1 if self._plain else _GRAPH_GAIN)] if self.graph else []
        )
        branches += [self.pose(measures)] if self.pose else []
        if self._plain:
            return self.mlp(torch.cat([embedding] * self.vision + branches, dim=1))
        if self.vision:
            embedded = nn.functional.normalize(embedding) * _VISION_LENGTH
            if not self.training:
                embedded = embedded * self.trust
            elif branches:
                embedded = embedded * (
                    torch.rand(len(embedded), 1, device=embedded.device) > _EMBEDDING_DROPOUT
                )
            branches.append(embedded)
        return self.mlp(torch.cat(branches, dim=1))
