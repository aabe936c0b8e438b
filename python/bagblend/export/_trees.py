"""The sums of a bag of trees or stumps.

TreeEnsembleRegressor compares in float64 but answers in float32. So it adds up only small whole
numbers, such as votes. Otherwise it finds each tree's leaf, whose amounts are looked up in float64.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from onnx import numpy_helper
from onnx.checker import MAXIMUM_PROTOBUF

from bagblend import _core
from bagblend.export._graph import ML_DOMAIN, Graph
from bagblend.export._terms import Term, add_amounts

_Arrays: TypeAlias = dict[str, NDArray[Any]]

_EXACT_IN_FLOAT32 = 2**24
# A split and its leaf take about 80. This also keeps a leaf's number exact in float32.
_MOST_BYTES_PER_LEAF = 128


def add_tree_sums(graph: Graph, bag: _core.Bag, terms: Sequence[Term], features: str) -> str:
    """Return (n_rows, n_outputs): the sums of the trees' leaves."""
    _require_room(terms)
    trees = [_core.tree_splits(bag, term.member) for term in terms]
    features = _add_encoded_columns(graph, bag, terms, trees, features)
    are_whole = all(np.array_equal(term.amounts, term.amounts.round()) for term in terms)
    adds_up = are_whole and sum(abs(term.amounts).max() for term in terms) <= _EXACT_IN_FLOAT32
    each = [
        _nodes(index, splits) | _targets(index, term, adds_up)
        for index, (term, splits) in enumerate(zip(terms, trees, strict=True))
    ]
    arrays = {name: np.concatenate([tree[name] for tree in each]) for name in each[0]}
    found = graph.add(
        "TreeEnsembleRegressor",
        features,
        domain=ML_DOMAIN,
        n_targets=max(bag.n_classes, 1) if adds_up else len(terms),
        nodes_values_as_tensor=numpy_helper.from_array(arrays.pop("thresholds")),
        target_weights_as_tensor=numpy_helper.from_array(arrays.pop("amounts")),
        **arrays,
    )
    return graph.cast(found, np.float64) if adds_up else add_amounts(graph, terms, found)


def _require_room(terms: Sequence[Term]) -> None:
    n_leaves = sum(len(term.rows) for term in terms)
    size = n_leaves * _MOST_BYTES_PER_LEAF + sum(term.amounts.nbytes for term in terms)
    if size > MAXIMUM_PROTOBUF:
        raise ValueError(
            f"The trees have {n_leaves:,} leaves, too many for the 2 GB of an ONNX file. "
            "Fit fewer trees, or smaller ones (min_samples_leaf)."
        )


def _nodes(index: int, splits: _Arrays) -> _Arrays:
    """Return a tree's nodes: its splits, then its leaves."""
    n_splits = len(splits["column"])
    n_nodes = 2 * n_splits + 1

    def padded(values: NDArray[Any]) -> NDArray[Any]:
        return np.concatenate([values, np.zeros(n_splits + 1, values.dtype)])

    def children(links: NDArray[Any]) -> NDArray[Any]:
        return padded(np.where(links < 0, n_splits - 1 - links, links))

    modes = np.array([b"BRANCH_LEQ", b"LEAF"], dtype=object)
    return {
        "nodes_treeids": np.full(n_nodes, index),
        "nodes_nodeids": np.arange(n_nodes),
        "nodes_modes": modes.repeat([n_splits, n_splits + 1]),
        "nodes_featureids": padded(splits["column"]),
        "thresholds": padded(splits["threshold"]),
        "nodes_missing_value_tracks_true": padded(splits["missing_goes_left"]),
        "nodes_truenodeids": children(splits["left"]),
        "nodes_falsenodeids": children(splits["right"]),
    }


def _targets(index: int, term: Term, adds_up: bool) -> _Arrays:
    """Return what a tree's leaves answer: their amounts, or else the rows that hold those."""
    n_leaves = len(term.rows)
    if adds_up:
        listed = term.amounts != 0
        listed[~listed.any(axis=1), 0] = True  # Every leaf needs an entry.
        leaves, targets = np.nonzero(listed[term.rows])
        amounts = term.amounts[term.rows[leaves], targets]
    else:
        leaves, targets = np.arange(n_leaves), np.full(n_leaves, index)
        amounts = term.rows.astype(np.float64)
    return {
        "target_treeids": np.full(len(leaves), index),
        "target_nodeids": n_leaves - 1 + leaves,
        "target_ids": targets,
        "amounts": amounts,
    }


def _add_encoded_columns(
    graph: Graph, bag: _core.Bag, terms: Sequence[Term], trees: Sequence[_Arrays], features: str
) -> str:
    """Append a column for each of the trees' category encodings, and point its splits at it."""
    # One look-up serves all the tables of a column and a size.
    groups = defaultdict(list)
    for term, splits in zip(terms, trees, strict=True):
        for number, table in enumerate(_core.describe_encodings(bag, term.member), start=1):
            users = np.flatnonzero(splits["encoding"] == number)
            column = int(splits["column"][users[0]])
            groups[column, len(table)].append((np.array(table), splits, users))
    parts, n_columns = [features], bag.n_columns
    for (column, size), group in groups.items():
        places = _encoding_places(graph, graph.add("Gather", features, column, axis=1), size)
        parts.append(graph.add("Gather", np.column_stack([each[0] for each in group]), places))
        for _, splits, users in group:
            splits["column"][users] = n_columns
            n_columns += 1
    return graph.add("Concat", *parts, axis=1) if groups else features


def _encoding_places(graph: Graph, codes: str, size: int) -> str:
    """Return each code's place in a table that ends with entries for unseen values and gaps."""
    unseen, gap = size - 2.0, size - 1.0
    is_listed = graph.add(
        "And", graph.add("GreaterOrEqual", codes, 0.0), graph.add("Less", codes, unseen)
    )
    otherwise = graph.add("Where", graph.add("IsNaN", codes), gap, unseen)
    return graph.cast(graph.add("Where", is_listed, codes, otherwise), np.int64)
