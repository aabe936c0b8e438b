"""Gram matrices, and the quadratics with bounds that they define."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize
from scipy.linalg import lapack

from bagblend.rules._outputs import Floats, Rows

# A block of this many values stays in the cache from its making to its product.
_BLOCK_VALUES = 2**17


def unit_of(magnitude: float) -> float:
    """Return a power of two near ``magnitude``; dividing by it is exact and keeps squares finite."""
    return float(np.ldexp(0.5, np.frexp(magnitude)[1])) if magnitude > 0 else 1.0


def grams_by_fold(block_of: Callable[[Rows], Floats], folds: Rows, row_values: int) -> Floats:
    """Return BᵀB of each fold, where ``block_of(rows)`` makes the part of B for some rows.

    ``row_values`` is the number of values that one data row adds to B, which is never whole.
    """
    n_folds = int(folds.max()) + 1
    step = n_folds * max(_BLOCK_VALUES // row_values, 256 if row_values <= 4096 else 1)
    grams: list[Any] = [0.0] * n_folds
    for first in range(0, len(folds), step):
        nearby = folds[first : first + step]
        for fold in range(n_folds):
            block = block_of(first + np.flatnonzero(nearby == fold))
            grams[fold] += block.T @ block
    return np.array(grams)


@dataclass(frozen=True)
class Quadratic:
    """wᵀ·matrix·w − 2·linear·w + (heavy·w − goal)², with a positive definite matrix.

    The last term stays out of the matrix because it may be 1e18 times the rest.
    """

    matrix: Floats
    linear: Floats
    heavy: Floats
    goal: float = 0.0

    def minimize(self, bounded: int, start: Floats) -> Floats:
        """Return the minimum with the first ``bounded`` entries ≥ 0; ``start`` hints at its zeros.

        An active-set method that frees and fixes many entries at a time.
        """
        has_bound = np.arange(len(start)) < bounded
        free = ~has_bound | (start > 0)
        scales = np.sqrt(self.matrix.diagonal())
        lowest = np.inf
        while True:
            weights, miss = self._minimize_over(free)
            while (negative := has_bound & (weights < 0)).any():
                free &= ~negative
                weights, miss = self._minimize_over(free)
            slope = self.matrix @ weights - self.linear
            rounding = 1e-14 * scales * (scales @ np.abs(weights))
            wanted = ~free & (slope + miss * self.heavy < -rounding)
            if not wanted.any():
                return weights
            value = (slope - self.linear) @ weights + miss**2
            if not value < lowest:
                return self._minimize_one_at_a_time(bounded)
            lowest = value
            free |= wanted

    def _minimize_over(self, free: NDArray[np.bool_]) -> tuple[Floats, float]:
        """Return the minimum with the other entries at 0, and heavy·w − goal there."""
        weights = np.zeros(len(free))
        if not free.any():
            return weights, -self.goal
        heavy = self.heavy[free]
        sides = np.array([self.linear[free], heavy]).T
        _, solved, failure = lapack.dposv(
            self.matrix[free][:, free].T, sides, lower=True, overwrite_a=True, overwrite_b=True
        )
        if failure:
            raise linalg.LinAlgError("The members' Gram matrix is not positive definite.")
        # Sherman-Morrison gives the miss itself, which heavy·w − goal would lose to cancellation.
        plain, pull = solved.T
        miss = float((heavy @ plain - self.goal) / (1 + heavy @ pull))
        weights[free] = plain - miss * pull
        return weights, miss

    def _minimize_one_at_a_time(self, bounded: int) -> Floats:
        """Lawson and Hanson's method, which is slower but cannot cycle."""
        factor = linalg.cholesky(self.matrix)
        rows = np.vstack([self.heavy, factor])
        sides = np.append(self.goal, linalg.solve_triangular(factor, self.linear, trans="T"))
        # An entry without a bound is the difference of two with one.
        size = len(factor)
        parts = optimize.nnls(np.hstack([rows, -rows[:, bounded:]]), sides, maxiter=100 * size)[0]
        weights: Floats = parts[:size]
        weights[bounded:] -= parts[size:]
        return weights
