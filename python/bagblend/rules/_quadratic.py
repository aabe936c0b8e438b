"""Minimises a quadratic with bounds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize
from scipy.linalg import lapack

from bagblend.rules._outputs import Floats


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
            value = float((slope - self.linear) @ weights + miss**2)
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
