"""C-DIRA's five-term loss. Equation numbers are the paper's."""

from typing import NamedTuple

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from cabwatch.methods.settings import CDiraSettings


class Heads(NamedTuple):
    """Logits, a row for each frame."""

    overall: Tensor
    """The global head's."""
    fused: Tensor
    need: Tensor
    """The routing head's: (frames,)."""
    domain: Tensor | None


def reverse_gradient(features: Tensor, strength: float) -> Tensor:
    """The same values, with their gradient multiplied by minus `strength`."""
    return features.detach() - strength * (features - features.detach())


def routing_labels(global_logits: Tensor, labels: Tensor, threshold: float) -> Tensor:
    """1 where the global head is wrong or unsure (Eq. 21-24)."""
    confidence, guesses = global_logits.detach().softmax(dim=1).max(dim=1)
    return ((guesses != labels) | (confidence < threshold)).float()


def positive_weight(wanted: Tensor) -> Tensor:
    """Negatives for each positive, or 1 if the batch has only one kind (Eq. 25-26)."""
    positives, negatives = wanted.sum(), (1 - wanted).sum()
    return negatives / positives if positives and negatives else wanted.new_ones(())


def total_loss(
    heads: Heads, labels: Tensor, domains: Tensor, settings: CDiraSettings, smoothing: float = 0
) -> Tensor:
    """Eq. 33, less the terms of any part that an ablation has removed."""
    loss = 0.5 * cross_entropy(heads.overall, labels, label_smoothing=smoothing)
    if settings.routing != "never":
        loss = loss + cross_entropy(heads.fused, labels, label_smoothing=smoothing)
    if settings.routing not in {"never", "always"}:
        wanted = routing_labels(heads.overall, labels, settings.threshold)
        weight = positive_weight(wanted)
        route = binary_cross_entropy_with_logits(heads.need, wanted, pos_weight=weight)
        loss = loss + 0.5 * route + 0.01 * heads.need.sigmoid().mean()
    if heads.domain is not None:
        loss = loss + 0.5 * cross_entropy(heads.domain, domains)
    return loss
