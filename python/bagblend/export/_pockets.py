"""The sums of a bag of pockets."""

from collections.abc import Sequence

import numpy as np

from bagblend import _core
from bagblend.export._graph import Graph
from bagblend.export._terms import Term, add_amounts


def add_pocket_sums(graph: Graph, bag: _core.Bag, terms: Sequence[Term], features: str) -> str:
    """Return (n_rows, n_classes): the pockets' weighted votes."""
    planes, intercepts = zip(
        *(_core.describe_pocket(bag, term.member) for term in terms), strict=True
    )
    products = graph.add("MatMul", features, np.concatenate(planes).T)
    margins = graph.add("Add", products, np.concatenate(intercepts))
    n_planes = len(planes[0])
    if n_planes == 1:
        votes = graph.cast(graph.add("Greater", margins, 0.0), np.int64)
    else:
        by_pocket = graph.add("Reshape", margins, np.array([0, len(terms), n_planes]))
        votes = graph.add("ArgMax", by_pocket, axis=2, keepdims=0)
    leaves = graph.add("Add", votes, np.arange(len(terms)) * bag.n_classes)
    rows = graph.add("Gather", np.concatenate([term.rows for term in terms]), leaves)
    return add_amounts(graph, terms, rows)
