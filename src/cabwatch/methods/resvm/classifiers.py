"""Fitted scikit-learn classifiers as torch modules, so that they export and need no pickle.

Each takes (frames, features), and gives logits whose largest is scikit-learn's prediction.
"""

from itertools import combinations
from typing import Any

import numpy as np
import torch
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from torch import Tensor, nn

_DOUBT = 0.02
"""Added to each class's share of the votes, so that none is impossible."""
_FAR = 1e4


def as_module(estimator: Any, features: np.ndarray, labels: np.ndarray) -> nn.Module:
    """`features` and `labels` are what it was fitted to."""
    match estimator:
        case SVC():
            return Svm(estimator, features[estimator.support_])
        case KNeighborsClassifier():
            return Neighbours(features, labels, estimator.n_neighbors)
        case GaussianNB():
            return Bayes(estimator)
        case MLPClassifier():
            return Layers(estimator.coefs_, estimator.intercepts_)
        case LogisticRegression():
            return Layers([estimator.coef_.T], [estimator.intercept_])
    return Trees(estimator)


@torch.no_grad()
def logits(classifier: nn.Module, features: np.ndarray) -> np.ndarray:
    return torch.cat([classifier(part) for part in torch.from_numpy(features).split(256)]).numpy()


class Svm(nn.Module):
    """One RBF machine for each pair of classes, and a vote."""

    def __init__(self, svm: SVC, vectors: np.ndarray) -> None:
        super().__init__()
        classes = len(svm.classes_)
        owners = np.repeat(np.arange(classes), svm.n_support_)
        duals, offsets = np.zeros((len(vectors), classes, classes)), np.zeros((classes, classes))
        for pair, (one, other) in enumerate(combinations(range(classes), 2)):
            duals[owners == one, one, other] = svm.dual_coef_[other - 1, owners == one]
            duals[owners == other, one, other] = svm.dual_coef_[one, owners == other]
            offsets[one, other] = svm.intercept_[pair]
        sign = -1 if classes == 2 else 1  # scikit-learn turns a lone machine round.
        self.duals = _fixed(sign * (duals - duals.swapaxes(1, 2)).reshape(len(vectors), -1))
        self.offsets = _fixed(sign * (offsets - offsets.T) + _FAR * np.eye(classes))
        self.distances, self.gamma = Distances(vectors), float(svm.gamma)

    def forward(self, features: Tensor) -> Tensor:
        kernel = (-self.gamma * self.distances(features)).exp()
        duels = (kernel @ self.duals).unflatten(1, self.offsets.shape) + self.offsets
        winner = (duels > 0).float().sum(dim=2).argmax(dim=1, keepdim=True)
        # Votes say nothing of how sure it is. Each class's narrowest margin does.
        margins = duels.amin(dim=2)
        top = margins.amax(dim=1, keepdim=True) + 0.01
        return torch.where(torch.arange(len(self.offsets)) == winner, top, margins)


class Neighbours(nn.Module):
    def __init__(self, features: np.ndarray, labels: np.ndarray, count: int) -> None:
        super().__init__()
        self.distances, self.count = Distances(features), count
        self.votes = _fixed(np.eye(labels.max() + 1)[labels])

    def forward(self, features: Tensor) -> Tensor:
        nearest = self.distances(features).topk(self.count, largest=False).indices
        return (self.votes[nearest].sum(dim=1) / self.count + _DOUBT).log()


class Distances(nn.Module):
    """Squared, to each of some vectors: (frames, vectors)."""

    def __init__(self, vectors: np.ndarray) -> None:
        super().__init__()
        self.vectors, self.lengths = _fixed(vectors.T), _fixed(np.square(vectors).sum(axis=1))

    def forward(self, features: Tensor) -> Tensor:
        lengths = features.square().sum(dim=1, keepdim=True)
        return lengths + self.lengths - 2 * (features @ self.vectors)


class Bayes(nn.Module):
    def __init__(self, bayes: GaussianNB) -> None:
        super().__init__()
        self.means, self.scales = _fixed(bayes.theta_), _fixed((2 * bayes.var_) ** -0.5)
        self.offsets = _fixed(np.log(bayes.class_prior_) - np.log(bayes.var_).sum(axis=1) / 2)

    def forward(self, features: Tensor) -> Tensor:
        joint = self.offsets - ((features[:, None] - self.means) * self.scales).square().sum(dim=2)
        # Thousands of features, taken as independent, give gaps that no temperature could mend.
        return -(joint.amax(dim=1, keepdim=True) - joint).log1p()


class Layers(nn.Module):
    def __init__(self, weights: list[np.ndarray], biases: list[np.ndarray]) -> None:
        super().__init__()
        self.weights = nn.ParameterList(map(_fixed, weights))
        self.biases = nn.ParameterList(map(_fixed, biases))

    def forward(self, features: Tensor) -> Tensor:
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            features = (features.relu() if depth else features) @ weight + bias
        return torch.cat([-features, features], dim=1) / 2 if features.shape[1] == 1 else features


class Trees(nn.Module):
    """A tree, a forest or boosted stumps, with all their nodes in one table."""

    roots: Tensor
    asks: Tensor
    ways: Tensor

    def __init__(self, estimator: Any) -> None:
        super().__init__()
        trees = [one.tree_ for one in getattr(estimator, "estimators_", [estimator])]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        votes = [tree.value[:, 0] / len(trees) for tree in trees]
        if isinstance(estimator, AdaBoostClassifier):
            says = estimator.estimator_weights_ / estimator.estimator_weights_.sum()
            pure = np.eye(estimator.n_classes_)
            votes = [say * pure[own.argmax(axis=1)] for say, own in zip(says, votes, strict=False)]
        ways = []
        for root, tree in zip(roots, trees, strict=True):
            own = np.column_stack([tree.children_left, tree.children_right])
            ways.append(root + np.where(own < 0, np.arange(len(own))[:, None], own))  # Leaves loop.
        asks = np.concatenate([tree.feature for tree in trees]).clip(0)
        for name, numbers in (("roots", roots), ("asks", asks), ("ways", np.concatenate(ways))):
            self.register_buffer(name, torch.tensor(numbers).flatten())
        self.limits = _fixed(np.concatenate([tree.threshold for tree in trees]))
        self.votes, self.depth = _fixed(np.concatenate(votes)), max(t.max_depth for t in trees)

    def forward(self, features: Tensor) -> Tensor:
        nodes = self.roots.expand(features.shape[0], -1)
        for _ in range(max(1, self.depth)):
            right = features.gather(1, self.asks[nodes]) > self.limits[nodes]
            nodes = self.ways[2 * nodes + right.long()]
        return (self.votes[nodes].sum(dim=1) + _DOUBT).log()


def _fixed(values: np.ndarray) -> nn.Parameter:
    return nn.Parameter(torch.from_numpy(np.array(values, np.float32, order="C")), False)
