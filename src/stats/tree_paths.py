"""LightGBM's trees as arrays, to score many altered copies of the same rows at little cost."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .compiling import compiled

Array = np.ndarray
# For each node: its column, its threshold, whether a missing value goes left, and its children. A child below zero is
# the complement of a leaf's place.
Nodes = tuple[Array, Array, Array, Array, Array]


@dataclass(frozen=True)
class Trees:
    """A row's score is the sum of its leaves. Rows hold only the `used` columns."""

    used: Array
    roots: Array
    nodes: Nodes
    leaves: Array

    @classmethod
    def of(cls, model: str) -> Self:
        """From `Booster.model_to_string`, for numerical splits."""
        trees = [
            {
                key: np.array(values.split(), float)
                for key, _, values in (line.partition("=") for line in text.splitlines()[1:])
            }
            for text in model.partition("end of trees")[0].split("\nTree=")[1:]
        ]
        node_starts, leaf_starts = (
            np.cumsum([0, *(len(tree[key]) for tree in trees)]) for key in ("threshold", "leaf_value")
        )

        def joined(key: str) -> Array:
            return np.concatenate([tree[key] for tree in trees])

        sizes = np.diff(node_starts)
        nodes_before, leaves_before = np.repeat(node_starts[:-1], sizes), np.repeat(leaf_starts[:-1], sizes)
        left, right = (
            np.where((own := joined(key).astype(int)) >= 0, own + nodes_before, own - leaves_before)
            for key in ("left_child", "right_child")
        )
        used, columns = np.unique(joined("split_feature").astype(int), return_inverse=True)
        # Bit 1 sends the missing left. Bits 2 and 3 are 2 where training saw any, and else a missing value counts as 0.
        kinds, thresholds = joined("decision_type").astype(int), joined("threshold")
        missing_left = np.where(kinds >> 2 == 2, kinds & 2 > 0, thresholds >= 0)
        leaves = joined("leaf_value") / (len(trees) if "\naverage_output\n" in model else 1)
        roots = np.where(sizes > 0, node_starts[:-1], ~leaf_starts[:-1])
        return cls(used, roots, (columns, thresholds, missing_left, left, right), leaves)

    def scores(self, rows: Array) -> Array:
        return _scores(self.roots, self.nodes, self.leaves, rows)

    def shifts(self, rows: Array, donors: Array) -> Array:
        """Columns by rows: how each score moves when that one column takes the donor row's value.

        Only the columns on a row's own path can move it, so one pass serves them all.
        """
        return _shifts(self.roots, self.nodes, self.leaves, rows, donors).T


@compiled
def _child(nodes: Nodes, node: int, value: float) -> int:
    return int(nodes[3][node] if value <= nodes[1][node] or (np.isnan(value) and nodes[2][node]) else nodes[4][node])


@compiled
def _leaf(nodes: Nodes, node: int, row: Array, swapped: int, value: float) -> int:
    while node >= 0:
        node = _child(nodes, node, value if nodes[0][node] == swapped else row[nodes[0][node]])
    return ~node


@compiled
def _scores(roots: Array, nodes: Nodes, leaves: Array, rows: Array) -> Array:
    scores = np.zeros(len(rows))
    for root in roots:
        for place in range(len(rows)):
            scores[place] += leaves[_leaf(nodes, root, rows[place], -1, 0.0)]
    return scores


@compiled
def _shifts(roots: Array, nodes: Nodes, leaves: Array, rows: Array, donors: Array) -> Array:
    shifts, left_path = np.zeros(rows.shape), np.full(rows.shape[1], -1)
    for place in range(len(rows)):
        row, donor = rows[place], rows[donors[place]]
        for tree in range(len(roots)):
            node, walk = roots[tree], place * len(roots) + tree
            own = leaves[_leaf(nodes, node, row, -1, 0.0)]
            while node >= 0:
                column = nodes[0][node]
                child, other = _child(nodes, node, row[column]), _child(nodes, node, donor[column])
                if other != child and left_path[column] != walk:
                    left_path[column] = walk
                    shifts[place, column] += leaves[_leaf(nodes, other, row, column, donor[column])] - own
                node = child
    return shifts
