"""Shapley values by their definition, over every subset of the columns."""

from itertools import combinations
from math import comb

import numpy as np

from bagblend import _core


class PlainTree:
    """A fitted native tree as nodes that Python walks."""

    def __init__(self, tree):
        self.nodes = _core.describe_tree(tree._bag, 0)
        self.encodings = _core.describe_encodings(tree._bag, 0)
        self.weights = [node.weight for node in _core.node_statistics(tree._bag, 0)]
        self.values = np.zeros((len(self.nodes), max(tree._bag.n_classes, 1)))
        for index, node in enumerate(self.nodes):
            for output, value in node.outputs:
                self.values[index, output] = value

    def goes_left(self, node, value):
        if node.encoding is not None:
            value = self.encodings[node.encoding][
                -1 if np.isnan(value) else -2 if value < 0 else int(value)
            ]
        return node.missing_goes_left if np.isnan(value) else float(value) <= node.threshold

    def answer(self, row, known, index=0):
        """The mean answer if only the ``known`` columns of the row are."""
        node = self.nodes[index]
        if not node.left:
            return self.values[index]
        if node.column in known:
            return self.answer(
                row, known, node.left if self.goes_left(node, row[node.column]) else node.right
            )
        sides = node.left, node.right
        answers = [self.answer(row, known, side) for side in sides]
        return np.average(answers, axis=0, weights=[self.weights[side] for side in sides])


def shapley_by_subsets(tree, X):
    """Return (n_rows, n_columns, n_outputs)."""
    plain, rows = PlainTree(tree), tree._model.features(X)
    columns = range(rows.shape[1])
    values = np.zeros((*rows.shape, plain.values.shape[1]))
    for size in columns:
        weight = 1 / (len(columns) * comb(len(columns) - 1, size))
        for known in map(set, combinations(columns, size)):
            for row, found in zip(rows, values, strict=True):
                without = plain.answer(row, known)
                for column in set(columns) - known:
                    found[column] += weight * (plain.answer(row, known | {column}) - without)
    return values


def as_arrays(tree, scale=1.0):
    """Return a tree on numeric columns as shap takes it."""
    plain = PlainTree(tree)
    left, right = (
        np.array([getattr(node, side) or -1 for node in plain.nodes]) for side in ("left", "right")
    )
    return {
        "children_left": left,
        "children_right": right,
        "children_default": np.where([node.missing_goes_left for node in plain.nodes], left, right),
        "features": np.where(left < 0, -2, [node.column for node in plain.nodes]),
        "thresholds": np.array([node.threshold for node in plain.nodes]),
        "values": scale * plain.values,
        "node_sample_weight": np.array(plain.weights),
    }
