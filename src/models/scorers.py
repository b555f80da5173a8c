"""What scikit-learn's learners have learnt, as plain arrays. Its own objects cannot be opened by its next version.

A scorer takes rows to a column for each class's chance, or to the one column of a regression.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Protocol, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import is_classifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

# A kernel has a column for each support vector, so the rows go through in parts.
ROWS_AT_ONCE = 2000


class Scorer(Protocol):
    """Every attribute is an array."""

    def __call__(self, design: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Linear:
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def of(cls, estimator: Any) -> Self:
        return cls(*_output_layer(np.atleast_2d(estimator.coef_).T, estimator.intercept_, is_classifier(estimator)))

    def __call__(self, design: np.ndarray) -> np.ndarray:
        outputs = design @ self.weights + self.bias
        return np.asarray(softmax(outputs, axis=1) if outputs.shape[1] > 1 else outputs)


def _output_layer(weights: np.ndarray, bias: Any, classifies: bool) -> tuple[np.ndarray, np.ndarray]:
    """Two classes have one logit, which is a softmax over 0 and itself."""
    zeros = int(classifies and weights.shape[1] == 1)
    return np.pad(weights, ((0, 0), (zeros, 0))), np.pad(np.atleast_1d(bias), (zeros, 0))


@dataclass(frozen=True)
class Network:
    """One hidden layer of rectified units."""

    hidden_weights: np.ndarray
    hidden_bias: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def of(cls, estimator: Any) -> Self:
        (hidden_weights, weights), (hidden_bias, bias) = estimator.coefs_, estimator.intercepts_
        return cls(hidden_weights, hidden_bias, *_output_layer(weights, bias, is_classifier(estimator)))

    def __call__(self, design: np.ndarray) -> np.ndarray:
        return Linear(self.weights, self.bias)(np.maximum(design @ self.hidden_weights + self.hidden_bias, 0))


@dataclass(frozen=True)
class Bayes:
    priors: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def of(cls, estimator: Any) -> Self:
        return cls(estimator.class_prior_, estimator.theta_, estimator.var_)

    def __call__(self, design: np.ndarray) -> np.ndarray:
        misfits = [
            ((design - mean) ** 2 / variance + np.log(variance)).sum(1)
            for mean, variance in zip(self.means, self.variances, strict=True)
        ]
        return np.asarray(softmax(np.log(self.priors) - np.column_stack(misfits) / 2, axis=1))


@dataclass(frozen=True)
class Forest:
    """The nodes of all its trees, end to end. A leaf's column is negative."""

    roots: np.ndarray
    columns: np.ndarray
    thresholds: np.ndarray
    # Where a row goes if it is at most the threshold, and where if not.
    children: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, estimator: Any) -> Self:
        trees = [own.tree_ for own in getattr(estimator, "estimators_", [estimator])]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        nodes = [
            (tree.feature, tree.threshold, root + np.c_[tree.children_left, tree.children_right], tree.value[:, 0])
            for root, tree in zip(roots, trees, strict=True)
        ]
        return cls(roots, *map(np.concatenate, zip(*nodes, strict=True)))

    def __call__(self, design: np.ndarray) -> np.ndarray:
        # The thresholds were found between values of this precision.
        design = design.astype(np.float32)
        return np.asarray(sum(self.values[self._leaves(design, root)] for root in self.roots) / len(self.roots))

    def _leaves(self, design: np.ndarray, root: int) -> np.ndarray:
        nodes, rows = np.full(len(design), root), np.arange(len(design))
        while len(rows := rows[self.columns[nodes[rows]] >= 0]):
            at = nodes[rows]
            nodes[rows] = self.children[at, (design[rows, self.columns[at]] > self.thresholds[at]).astype(int)]
        return nodes


@dataclass(frozen=True)
class Machine:
    """A support vector regression, with a Gaussian kernel."""

    gamma: np.ndarray
    support: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def of(cls, estimator: Any) -> Self:
        return cls(
            np.array([estimator.gamma]), estimator.support_vectors_, estimator.dual_coef_.T, estimator.intercept_
        )

    def __call__(self, design: np.ndarray) -> np.ndarray:
        if not len(self.support):
            return np.tile(self.bias, (len(design), 1))
        parts = np.split(design, range(ROWS_AT_ONCE, len(design), ROWS_AT_ONCE))
        sums = [rbf_kernel(part, self.support, self.gamma.item()) @ self.weights for part in parts]
        return np.asarray(np.vstack(sums) + self.bias)


@dataclass(frozen=True)
class Duels:
    """A machine for each pair of classes, and Platt's scaling of their votes."""

    gamma: np.ndarray
    support: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, estimator: Any) -> Self:
        (calibrated,) = estimator.calibrated_classifiers_
        svc, count = calibrated.estimator, len(estimator.classes_)
        # libsvm keeps, for each support vector, its weight against each class but its own.
        owners, duals = np.repeat(np.arange(count), svc.n_support_), svc.dual_coef_
        weights = [
            (owners == one) * duals[other - 1] + (owners == other) * duals[one]
            for one, other in combinations(range(count), 2)
        ]
        platt = np.array([(own.a_, own.b_) for own in calibrated.calibrators]).T
        return cls(np.array([svc.gamma]), svc.support_vectors_, np.column_stack(weights), svc.intercept_, *platt)

    def __call__(self, design: np.ndarray) -> np.ndarray:
        margins = Machine(self.gamma, self.support, self.weights, self.bias)(design)
        if len(self.slopes) == 1:
            return np.asarray(expit((self.slopes * margins + self.offsets) * [1, -1]))
        first, second = np.eye(len(self.slopes))[np.array(np.triu_indices(len(self.slopes), 1))]
        votes, leads = (margins >= 0) @ first + (margins < 0) @ second, margins @ (first - second)
        # The leads break ties, and are kept too small to outweigh a vote.
        return np.asarray(normalize(expit(-self.slopes * (votes + leads / (3 * abs(leads) + 3)) - self.offsets), "l1"))


@dataclass(frozen=True)
class Neighbours:
    count: np.ndarray
    rows: np.ndarray
    outcomes: np.ndarray

    def __call__(self, design: np.ndarray) -> np.ndarray:
        search = NearestNeighbors(n_neighbors=self.count.item(), algorithm="brute").fit(self.rows)
        return np.asarray(self.outcomes[search.kneighbors(design, return_distance=False)].mean(1))


KINDS = {kind.__name__: kind for kind in (Linear, Network, Bayes, Forest, Machine, Duels, Neighbours)}
