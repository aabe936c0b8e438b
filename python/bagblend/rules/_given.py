"""Rules that learn nothing."""

from typing import Any

import numpy as np

from bagblend.rules._base import FixedWeights
from bagblend.rules._held_out import HeldOut


class Uniform(FixedWeights):
    """The plain average of the members, or their plurality vote.

    Examples
    --------
    >>> from bagblend.rules import Uniform
    >>> Uniform().fit([[1, 3], [2, 6]], [2, 4]).predict([[0, 10]])
    array([5.])
    """

    _learns = False

    def _learn(self, rows: HeldOut) -> None:
        self._set_average(np.ones(rows.outputs.n_members))


class Weighted(FixedWeights):
    """A blend with the weights that you give.

    Parameters
    ----------
    weights : array-like of shape (n_members,)
        With none negative the blend is their weighted average, and ``weights_`` sums to 1.
        A negative weight flips its member, and then all are used as they are, in a sum.

    Examples
    --------
    >>> from bagblend.rules import Weighted
    >>> Weighted([3, 1]).fit([[1, 3], [2, 6]], [2, 4]).predict([[0, 10]])
    array([2.5])
    """

    _learns = False

    def __init__(self, weights: Any) -> None:
        self.weights = weights

    def _check_parameters(self, n_members: int) -> None:
        weights = np.array(self.weights, dtype=np.float64)
        if weights.shape != (n_members,):
            raise ValueError(
                f"weights has shape {weights.shape}, but needs one entry for each of the "
                f"{n_members} members."
            )
        if not np.isfinite(weights).all() or not weights.any():
            raise ValueError(f"weights must be finite and not all zero, not {weights}.")

    def _learn(self, rows: HeldOut) -> None:
        weights = np.array(self.weights, dtype=np.float64)
        if weights.min() < 0:
            self._set_sum(weights)
        else:
            self._set_average(weights)
