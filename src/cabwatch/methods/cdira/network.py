"""C-DIRA's network. Equation numbers are the paper's."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from cabwatch.data.dataset import Frame
from cabwatch.engine.network import Network, Normalise, input_size, pretrained, summarise
from cabwatch.errors import InputError
from cabwatch.methods.cdira.loss import Heads, reverse_gradient, total_loss
from cabwatch.methods.recipes import trunk_rate
from cabwatch.methods.settings import CDiraSettings, Routing


class CDira(Network):
    def __init__(
        self,
        backbone: str,
        classes: int,
        domains: Mapping[Frame, int],
        settings: CDiraSettings,
        weights: bool = True,
    ) -> None:
        super().__init__()
        self.settings, self.domains = settings, domains
        # timm would warn that the pretrained classifier is left unused.
        logging.getLogger("timm.models._builder").setLevel(logging.ERROR)
        self.trunk = pretrained(backbone, weights, features_only=True, out_indices=(-3, -1))
        self.normalise = Normalise(self.trunk)
        self.size = input_size(self.trunk, settings.size)
        with torch.no_grad():
            _, channels, rows, columns = self.eval().maps(torch.zeros(1, *self.size, 3))[1].shape
        if channels != self.trunk.feature_info.channels()[-1]:
            raise InputError(f"`cdira` cannot read {backbone}'s feature maps. Choose another.")
        if settings.top_k > rows * columns:
            raise InputError(
                f"top_k is {settings.top_k}, but the feature map has only {rows * columns} places. "
                "Lower it, or raise the size."
            )
        self.global_head = _mlp(channels, 256, classes)
        self.roi_head = nn.Sequential(nn.Linear(channels, 512), nn.ReLU())
        self.fused_head = _mlp(channels + 512, 512, classes)
        self.routing_head = _mlp(channels, 128, 1)
        self.domain_head = _mlp(channels, 256, max(domains.values()) + 1) if domains else None

    def maps(self, frames: Tensor) -> Sequence[Tensor]:
        """A middle feature map, and the last (Eq. 1)."""
        return self.trunk(self.normalise(frames))

    def heads(self, frames: Tensor) -> Heads:
        """Every head on every frame (Algorithm 3)."""
        features = self.maps(frames)[1]
        pooled = features.mean(dim=(2, 3))
        adversary = self.domain_head
        return Heads(
            self.global_head(pooled),
            self._fuse(features, pooled),
            self.routing_head(pooled)[:, 0],
            adversary(reverse_gradient(pooled, self.settings.reversal)) if adversary else None,
        )

    def forward(self, frames: Tensor) -> Any:
        return self.heads(frames) if self.training else self.outputs(frames)[0]

    def loss(
        self, answer: Any, targets: Tensor, frames: Sequence[Frame], smoothing: float
    ) -> Tensor:
        domains = torch.tensor([self.domains.get(frame, 0) for frame in frames])
        return total_loss(answer, targets.argmax(dim=1), domains, self.settings, smoothing)

    def outputs(self, frames: Tensor) -> tuple[Tensor, ...]:
        """Algorithm 2. The ROI path runs only if some frame is hard."""
        middle, features = self.maps(frames)
        pooled = features.mean(dim=(2, 3))
        logits = self.global_head(pooled)
        need = self.routing_head(pooled)[:, 0]
        hard = is_hard(logits, need, self.settings.routing, self.settings.threshold)

        def closer(logits: Tensor, features: Tensor, pooled: Tensor, hard: Tensor) -> Tensor:
            return torch.where(hard[:, None], self._fuse(features, pooled), logits)

        operands = (logits, features, pooled, hard)
        if torch.compiler.is_exporting():
            logits = torch.cond(hard.any(), closer, lambda logits, *_: logits.clone(), operands)
        elif hard.any():
            logits = closer(*operands)
        return logits, *summarise(middle, features)

    def rate_scale(self, name: str) -> float:
        return trunk_rate(self.settings) if name.startswith("trunk.") else 1.0

    def _fuse(self, features: Tensor, pooled: Tensor) -> Tensor:
        """Eq. 12-15."""
        region = self.roi_head(pool_salient(features, self.settings.top_k))
        return self.fused_head(torch.cat([pooled, region], dim=1))


def pool_salient(features: Tensor, k: int) -> Tensor:
    """The mean of (frames, channels, rows, columns) over its k longest vectors (Eq. 9-11)."""
    places = features.flatten(2)
    chosen = places.norm(dim=1).topk(k).indices
    return places.gather(2, chosen[:, None].expand(-1, places.shape[1], -1)).mean(dim=2)


def is_hard(global_logits: Tensor, need: Tensor, rule: Routing, threshold: float) -> Tensor:
    """Which frames take the ROI path. `need` is the routing head's logit."""
    if rule == "head":  # The only rule that fits Figure 4.
        return need.sigmoid() > threshold
    limit = {"confidence": threshold, "always": 2.0, "never": 0.0}[rule]
    return global_logits.softmax(dim=1).amax(dim=1) < limit


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
