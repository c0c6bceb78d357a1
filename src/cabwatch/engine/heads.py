"""Fitting a linear head, for when there are far more features than frames."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

_MARGIN = 5.0
_BIAS = 0.1
_LEAD, _BARE_LEAD = 3.0, 0.25
_STEPS, _STAND_INS = 60, 20


class Roles(NamedTuple):
    """Numbers of classes."""

    safe: int = 0
    independent: tuple[int, ...] = ()
    """Each is weighed against safe driving alone."""
    hidden: tuple[int, ...] = ()
    """The model never gives these in this view, whatever their logits."""


_NO_ROLES = Roles()


@torch.no_grad()
def fit_head(head: nn.Linear, features: Tensor, labels: Tensor, ridge: float) -> None:
    """Replace the head with a ridge regression onto the labels."""
    weight, bias = _regress(features, _wanted(labels, head.out_features), ridge)
    head.weight.copy_(weight)
    head.bias.copy_(bias)


def correct_head(
    head: nn.Linear, features: Tensor, labels: Tensor, ridge: float, roles: Roles = _NO_ROLES
) -> None:
    """Add to the head the least change that makes each frame's label lead by a margin.

    The loss is a squared hinge, so a frame that is already right asks for nothing. A class with no
    frames must not be forgotten: labels need barely lead it, and it must still win at stand-ins,
    which are the frames' features moved just far enough to be taken for it.
    """
    with torch.no_grad():
        mean, spread = _centre_and_spread(features)
        shown = torch.bincount(labels, minlength=head.out_features) > 0
        moved, theirs = _stand_ins(head, features, (~shown).nonzero().flatten())
        margins = torch.cat(
            [
                _margins(head(features), labels, torch.where(shown, _LEAD, _BARE_LEAD), roles),
                _margins(head(moved), theirs, torch.full(shown.shape, _MARGIN), _NO_ROLES),
            ]
        )
        features = torch.cat([features, moved])
        logits = head(features)
        scaled = nn.functional.pad((features - mean) / spread, (0, 1), value=_BIAS**0.5)
    change = torch.zeros(head.out_features, scaled.shape[1], requires_grad=True)
    optimizer = torch.optim.LBFGS([change], max_iter=_STEPS, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        new = logits + scaled @ change.T
        shortfall = (margins - new[:, :, None] + new[:, None]).relu()
        total = shortfall.square().sum() + ridge * change.square().sum()
        total.backward()
        return total.detach()

    optimizer.step(loss)
    with torch.no_grad():
        head.weight.add_(weight := change[:, :-1] / spread)
        head.bias.add_(_BIAS**0.5 * change[:, -1] - weight @ mean)


def _margins(logits: Tensor, labels: Tensor, leads: Tensor, roles: Roles) -> Tensor:
    """(frames, classes, classes): by how much the first class must lead the second, or -inf."""
    margins = torch.full((len(labels), len(leads), len(leads)), -torch.inf)
    margins[torch.arange(len(labels)), labels] = leads
    safe, own = roles.safe, torch.tensor(roles.independent, dtype=torch.long)
    # A frame that is labelled `smoking` shows no call.
    margins[torch.isin(labels, own), safe] = leads
    # One that is labelled `phone` may show smoking. If none was seen in it, that stays so.
    lead = (logits[:, [safe]] - logits[:, own]).minimum(leads[own])
    kept = lead.where((lead > 0) & (labels[:, None] != own), -torch.inf)
    margins[:, safe, own] = kept.where((labels != safe)[:, None], leads[own])
    margins[:, :, list(roles.hidden)] = -torch.inf
    margins.diagonal(dim1=1, dim2=2).fill_(-torch.inf)
    return margins


def _stand_ins(head: nn.Linear, features: Tensor, absent: Tensor) -> tuple[Tensor, Tensor]:
    some = features[torch.linspace(0, len(features) - 1, min(len(features), _STAND_INS)).long()]
    logits = head(some)
    moves = _wanted(absent, head.out_features)[:, None] - logits + logits.mean(dim=1, keepdim=True)
    moved = some + moves @ torch.linalg.pinv(head.weight).T
    # A frame that is taken for the class already is the very mistake to mend.
    wanted = absent[:, None] != logits.argmax(dim=1)
    return moved[wanted], absent[:, None].expand_as(wanted)[wanted]


@torch.no_grad()
def set_classes(head: nn.Linear, old: Sequence[str], new: Sequence[str]) -> None:
    """Keep the rows of the classes that stay. A new class starts as the mean of the others."""
    rows = [old.index(name) if name in old else -1 for name in new]
    head.weight, head.bias = (
        nn.Parameter(torch.cat([part, part.mean(dim=0, keepdim=True)])[rows])
        for part in (head.weight, head.bias)
    )
    head.out_features = len(new)


def _centre_and_spread(features: Tensor) -> tuple[Tensor, Tensor]:
    mean = features.mean(dim=0)
    return mean, (features - mean).square().sum(dim=1).mean().sqrt().clamp(min=1e-6)


def _wanted(labels: Tensor, classes: int) -> Tensor:
    return _MARGIN * (nn.functional.one_hot(labels, classes) - 1 / classes)


def _regress(features: Tensor, targets: Tensor, ridge: float) -> tuple[Tensor, Tensor]:
    """Solved in the dual, on features scaled so that `ridge` means the same for any network."""
    mean, spread = _centre_and_spread(features)
    scaled = (features - mean) / spread
    kernel = scaled @ scaled.T + _BIAS + ridge * torch.eye(len(features))
    duals = torch.linalg.solve(kernel, targets)
    weight = duals.T @ scaled / spread
    return weight, _BIAS * duals.sum(dim=0) - weight @ mean
