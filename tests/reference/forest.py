"""Forests from the core, and a walk of their described trees in NumPy."""

import numpy as np

from bagblend import _core


def grow(X, y, members=12, max_depth=None, min_samples_leaf=1, max_features="sqrt", **options):
    is_regression = y.dtype.kind == "f"
    learner = _core.tree(
        criterion="squared_error" if is_regression else "gini",
        max_depth=max_depth,
        min_samples_split=2,
        min_samples_leaf=min_samples_leaf,
        max_features=max_features,
    )
    data = _core.Dataset(X, targets=y) if is_regression else _core.Dataset(X, labels=y)
    return _core.fit_bag(data, learner, members=members, seed=0, **options)


def encode(code, table):
    *seen, unseen, missing = table
    return missing if np.isnan(code) else seen[int(code)] if 0 <= code < len(seen) else unseen


def walk(bag, member, X):
    """(rows, outputs) values of the leaves that the rows reach in one plain tree."""
    nodes = _core.describe_tree(bag, member)
    left, right, column, threshold, missing_goes_left = (
        np.array([getattr(node, field) for node in nodes])
        for field in ["left", "right", "column", "threshold", "missing_goes_left"]
    )
    tables = _core.describe_encodings(bag, member)
    at = np.zeros(len(X), dtype=int)
    while (rows := np.flatnonzero(left[at])).size:
        here = at[rows]
        x = X[rows, column[here]].astype(np.float64)
        for index, node in enumerate(here if tables else []):
            if nodes[node].encoding is not None:
                x[index] = encode(x[index], tables[nodes[node].encoding])
        goes_left = np.where(np.isnan(x), missing_goes_left[here], x <= threshold[here])
        at[rows] = np.where(goes_left, left[here], right[here])
    values = np.zeros((len(nodes), max(bag.n_classes, 1)))
    for leaf in np.unique(at):
        for output, value in nodes[leaf].outputs:
            values[leaf, output] = value
    return values[at]


def walk_all(bag, X):
    return np.stack([walk(bag, member, X) for member in range(bag.size)], axis=1)
