"""What each member adds to a bag's sums."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend.export._graph import Graph


class Term(NamedTuple):
    """A member whose leaf i adds ``amounts[rows[i]]``. A pocket's leaves are the classes."""

    member: int
    weight: float
    #: (n_distinct, n_outputs), already weighted.
    amounts: NDArray[np.float64]
    rows: NDArray[np.intp]


def read_terms(bag: _core.Bag) -> list[Term]:
    """Return the members that have a weight; or, if none has, one that adds nothing."""
    blend = _core.BlendTerms(bag)
    terms = []
    for member in range(bag.size):
        weight, amounts = blend.leaf_amounts(member)
        # Rows sort many times faster as bytes.
        as_bytes = amounts.view(f"V{amounts[0].nbytes}").ravel()
        _, firsts, rows = np.unique(as_bytes, return_index=True, return_inverse=True)
        terms.append(Term(member, weight, amounts[firsts], rows))
    return [term for term in terms if term.weight] or terms[:1]


def add_amounts(graph: Graph, terms: Sequence[Term], rows: str) -> str:
    """Return the sums, given for each data row and term the row of its amounts."""
    starts = np.cumsum([0, *(len(term.amounts) for term in terms[:-1])])
    places = graph.add("Add", graph.cast(rows, np.int64), starts)
    table = np.concatenate([term.amounts for term in terms])
    return graph.sum_in_order(graph.add("Gather", table, places))
