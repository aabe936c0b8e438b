"""A fitted tree, and the paths through it, in scikit-learn's form."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import entr

from bagblend import _core

_NO_CHILD = -1
_UNDEFINED = -2


@dataclass(frozen=True, eq=False)
class TreeArrays:
    """An entry per node, depth first, under the names of scikit-learn's ``tree_``.

    Attributes
    ----------
    children_left, children_right : ndarray of shape (node_count,)
        -1 in a leaf.
    feature, threshold : ndarray of shape (node_count,)
        ``X[:, feature] <= threshold`` goes left. -2 in a leaf. A split on categories has the
        threshold NaN; ``to_text`` lists its values.
    missing_go_to_left : ndarray of shape (node_count,)
    value : ndarray of shape (node_count, 1, n_classes or 1)
        The shares of the classes, or the estimate.
    impurity : ndarray of shape (node_count,)
        By the tree's criterion. NaN under "poisson", which the tree does not keep.
    n_node_samples : ndarray of shape (node_count,)
        Distinct training rows.
    weighted_n_node_samples : ndarray of shape (node_count,)
    n_features, max_depth : int
    """

    children_left: NDArray[np.intp]
    children_right: NDArray[np.intp]
    feature: NDArray[np.intp]
    threshold: NDArray[np.float64]
    missing_go_to_left: NDArray[np.uint8]
    value: NDArray[np.float64]
    impurity: NDArray[np.float64]
    n_node_samples: NDArray[np.intp]
    weighted_n_node_samples: NDArray[np.float64]
    n_features: int
    max_depth: int

    n_outputs = 1

    @classmethod
    def of(cls, bag: _core.Bag) -> Self:
        """Describe the first member of ``bag``."""
        nodes = _core.tree_arrays(bag, 0)
        leaves = nodes["left"] == 0
        on_categories = np.isin(nodes["column"], list(bag.schema.categories))
        criterion = str(bag.learner_parameters["criterion"])
        return cls(
            np.where(leaves, _NO_CHILD, nodes["left"]),
            np.where(leaves, _NO_CHILD, nodes["right"]),
            np.where(leaves, _UNDEFINED, nodes["column"]),
            np.where(leaves, _UNDEFINED, np.where(on_categories, np.nan, nodes["threshold"])),
            nodes["missing_goes_left"],
            nodes["value"][:, np.newaxis],
            _impurity(criterion, nodes["value"], nodes["variance"]),
            nodes["rows"],
            nodes["weight"],
            bag.n_columns,
            int(nodes["depth"].max()),
        )

    @property
    def node_count(self) -> int:
        """The number of splits and leaves."""
        return len(self.feature)

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return (self.node_count + 1) // 2

    @property
    def max_n_classes(self) -> int:
        """The number of classes, or 1 for regression."""
        return int(self.value.shape[2])

    @property
    def n_classes(self) -> NDArray[np.intp]:
        """`max_n_classes` for the one output."""
        return np.array([self.max_n_classes])


def paths_to(bag: _core.Bag, leaves: NDArray[np.intp]) -> tuple[Any, NDArray[np.intp]]:
    """Return the nodes above these leaves as a sparse indicator, and each member's first column."""
    nodes, row_starts, member_starts = _core.decision_paths(bag, leaves)
    ones, shape = np.ones(len(nodes), dtype=np.intp), (len(leaves), member_starts[-1])
    return sparse.csr_matrix((ones, nodes, row_starts), shape), member_starts


def _impurity(
    criterion: str, shares: NDArray[np.float64], variance: NDArray[np.float64]
) -> NDArray[np.float64]:
    if criterion == "gini":
        return np.asarray(1 - np.square(shares).sum(axis=1))
    if criterion in ("entropy", "log_loss"):
        return np.asarray(entr(shares).sum(axis=1) / np.log(2))
    if criterion == "error":
        return np.asarray(1 - shares.max(axis=1))
    return np.full_like(variance, np.nan) if criterion == "poisson" else variance
