"""Penalised logistic regression by Newton's method, compiled, so that a path of strengths can be warm-started.

The objective is scikit-learn's: the summed log loss, plus the L1 norm or half the squared L2 norm over C. The last
column of the design is the intercept's, which is not penalised. Under L1 a Newton direction comes from coordinate
descent (Yuan, Ho and Lin, 2012), and under L2 from conjugate gradients.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from .compiling import compiled

Penalty = Literal["l1", "l2"]
Array = np.ndarray
# A CSC matrix: where each column starts, the rows of its cells, and their values.
Columns = tuple[Array, Array, Array]

MOST_STEPS = 200
MOST_PASSES = 300
# A direction need not be exact: the next Newton step corrects it.
INEXACT = 0.01


@dataclass(frozen=True)
class Problem:
    columns: Columns
    positive: Array

    @classmethod
    def of(cls, design: Any, positive: Array) -> Problem:
        matrix = sparse.hstack([sparse.csc_array(design), sparse.csc_array(np.ones((len(positive), 1)))], format="csc")
        # Unsigned, so that the compiled loops need not look out for negative places.
        columns = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data.astype(np.float64)
        return cls(columns, positive.astype(np.float64))

    def step(self, weights: Array, penalty: Penalty, cost: float) -> tuple[float, float]:
        """Move the weights in place. Returns the objective before the move, and how far it fell."""
        margins = _times(self.columns, weights, len(self.positive))
        before, fall = _step(self.columns, self.positive, weights, margins, penalty == "l1", 1 / cost)
        return float(before), float(fall)

    def path(self, penalty: Penalty, costs: Array, tolerance: float) -> Array:
        """Weights for each C, in rising order, each solved until a step gains under this share of the objective."""
        weights, margins = np.zeros(len(self.columns[0]) - 1), np.zeros(len(self.positive))
        path = np.empty((len(costs), len(weights)))
        for place, cost in enumerate(costs):
            for _ in range(MOST_STEPS):
                before, fall = _step(self.columns, self.positive, weights, margins, penalty == "l1", 1 / cost)
                if fall <= tolerance * before:
                    break
            path[place] = weights
        return path


@compiled
def _dot(columns: Columns, column: int, vector: Array) -> float:
    starts, rows, values = columns
    total = 0.0
    for cell in range(starts[column], starts[column + 1]):
        total += values[cell] * vector[rows[cell]]
    return total


@compiled
def _add(columns: Columns, column: int, times: float, vector: Array) -> None:
    starts, rows, values = columns
    for cell in range(starts[column], starts[column + 1]):
        vector[rows[cell]] += times * values[cell]


@compiled
def _times(columns: Columns, weights: Array, height: int) -> Array:
    product = np.zeros(height)
    for column in range(len(weights)):
        if weights[column] != 0:
            _add(columns, column, weights[column], product)
    return product


@compiled
def _objective(positive: Array, weights: Array, margins: Array, lasso: bool, strength: float) -> float:
    total = 0.0
    for row in range(len(margins)):
        wrong = margins[row] * (1 - 2 * positive[row])
        total += max(wrong, 0.0) + np.log1p(np.exp(-abs(wrong)))
    for column in range(len(weights) - 1):
        total += strength * (abs(weights[column]) if lasso else weights[column] ** 2 / 2)
    return total


@compiled
def _step(
    columns: Columns, positive: Array, weights: Array, margins: Array, lasso: bool, strength: float
) -> tuple[float, float]:
    errors, curvature = np.empty(len(margins)), np.empty(len(margins))
    for row in range(len(margins)):
        chance = 1 / (1 + np.exp(min(-margins[row], 700.0)))
        errors[row], curvature[row] = chance - positive[row], chance * (1 - chance)
    if lasso:
        direction = _descend_coordinates(columns, errors, curvature, weights, strength)
    else:
        direction = _conjugate_gradients(columns, errors, curvature, weights, strength)
    shift, before = _times(columns, direction, len(margins)), _objective(positive, weights, margins, lasso, strength)
    size = 1.0
    for _ in range(30):
        after = _objective(positive, weights + size * direction, margins + size * shift, lasso, strength)
        if after <= before:
            weights += size * direction
            margins += size * shift
            return before, before - after
        size /= 2
    return before, 0.0


@compiled
def _bend(columns: Columns, column: int, curvature: Array) -> float:
    """A cell of the Hessian's diagonal."""
    starts, rows, values = columns
    total = 1e-12
    for cell in range(starts[column], starts[column + 1]):
        total += values[cell] ** 2 * curvature[rows[cell]]
    return total


@compiled
def _descend_coordinates(columns: Columns, errors: Array, curvature: Array, weights: Array, strength: float) -> Array:
    """Over the columns that are in use or would gain by it. Any other gets its turn in the next Newton step."""
    starts, rows, values = columns
    last, count = len(weights) - 1, 0
    active, bends = np.empty(last + 1, np.int64), np.empty(last + 1)
    for column in range(last, -1, -1):
        if column == last or weights[column] != 0 or abs(_dot(columns, column, errors)) > strength:
            active[count], bends[column] = column, _bend(columns, column, curvature)
            count += 1
    moved, first = weights.copy(), 0.0
    for _ in range(MOST_PASSES):
        gain, kept = 0.0, 0
        for place in range(count):
            column = active[place]
            free = moved[column] - _dot(columns, column, errors) / bends[column]
            pull = 0.0 if column == last else strength / bends[column]
            change = (max(free - pull, 0.0) + min(free + pull, 0.0)) - moved[column]
            if change != 0:
                moved[column] += change
                gain += bends[column] * change**2
                for cell in range(starts[column], starts[column + 1]):
                    errors[rows[cell]] += change * values[cell] * curvature[rows[cell]]
            if change != 0 or moved[column] != 0:
                active[kept] = column
                kept += 1
        count, first = kept, max(first, gain)
        if gain <= INEXACT**1.5 * first:
            break
    return np.asarray(moved - weights)


@compiled
def _conjugate_gradients(columns: Columns, errors: Array, curvature: Array, weights: Array, strength: float) -> Array:
    width, last = len(weights), len(weights) - 1
    direction, residual, scale, curved = np.zeros(width), np.empty(width), np.empty(width), np.empty(width)
    search, size = np.empty(width), 0.0
    for column in range(width):
        own = 0.0 if column == last else strength
        residual[column] = -_dot(columns, column, errors) - own * weights[column]
        # A rare term's own curvature says little, so only a trace of it goes into the preconditioner.
        scale[column] = 1 / (own + 0.01 * _bend(columns, column, curvature))
        search[column] = scale[column] * residual[column]
        size += search[column] * residual[column]
    first = size
    for _ in range(MOST_PASSES):
        if size <= INEXACT * first:
            break
        bent, along = _times(columns, search, len(errors)) * curvature, 1e-300
        for column in range(width):
            curved[column] = _dot(columns, column, bent) + (0.0 if column == last else strength * search[column])
            along += search[column] * curved[column]
        length, earlier, size = size / along, size, 0.0
        for column in range(width):
            direction[column] += length * search[column]
            residual[column] -= length * curved[column]
            size += scale[column] * residual[column] ** 2
        for column in range(width):
            search[column] = scale[column] * residual[column] + size / earlier * search[column]
    return direction
