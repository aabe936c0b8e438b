"""Linear blending of numbers, by penalised least squares.

Up to `MAX_GRAM_MEMBERS` members, one pass makes each fold's Gram matrix and the rows are not read
again. Beyond, the solver multiplies by the rows and never forms the matrix.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import LinearOperator

from bagblend.rules._held_out import HeldOut
from bagblend.rules._moments import Decomposition, Moments
from bagblend.rules._outputs import Floats
from bagblend.rules._penalty import L2, candidates, choose_l2, fit_by_refitting, minimize
from bagblend.rules._quadratic import Quadratic

MAX_GRAM_MEMBERS = 1000
# The share of its own size that is added to the diagonal, so that duplicates can be factored.
_DAMPING = 1e-10


def fit_least_squares(
    rows: HeldOut, *, positive: bool, fit_intercept: bool, l2: L2
) -> tuple[Floats, float, float]:
    """Return the weights, the intercept and the penalty used."""
    small = rows.outputs.n_members <= MAX_GRAM_MEMBERS
    with np.errstate(over="ignore", invalid="ignore"):
        split = Decomposition(rows)
        solver = (_GramSolver if small else _RowSolver)(split, positive, fit_intercept)
    weights, chosen = solver.fit(l2)
    return weights, solver.whole.intercept(weights) * split.unit, chosen


class _GramSolver:
    def __init__(self, split: Decomposition, positive: bool, fit_intercept: bool) -> None:
        self.split, self.rows, self.fit_intercept = split, split.rows, fit_intercept
        self.bounded = split.n_members if positive else 0
        self.start = np.full(split.n_members, 1 / split.n_members)
        self.grams = split.grams()
        self.whole = self._moments(self.grams.sum(axis=0))
        self.noise = float(self.whole.error_variances().min())

    def fit(self, l2: L2) -> tuple[Floats, float]:
        chosen = self._choose_l2() if l2 == "auto" else float(l2)
        solve = self._solver(self.whole)
        weights = self.start
        # Damping pulls toward the answer before, so each round shrinks its effect to nothing.
        for _ in range(3):
            weights = solve(chosen, weights)
        return weights, chosen

    def _choose_l2(self) -> float:
        if self.rows.n_folds < 2:
            return 0.0
        others = [np.delete(self.grams, fold, axis=0).sum(axis=0) for fold in self._folds()]
        trained = [self._moments(gram) for gram in others]
        tested = [self._moments(gram) for gram in self.grams]
        solvers = [self._solver(moments) for moments in trained]
        latest = [self.start for _ in self._folds()]

        def loss_of(l2: float) -> float:
            loss = 0.0
            for fold in self._folds():
                weights = latest[fold] = solvers[fold](l2, latest[fold])
                error = tested[fold].squared_error(weights, trained[fold].intercept(weights))
                loss += error * self.grams[fold, -1, -1]
            return loss

        return choose_l2(self.rows, np.append(candidates(len(self.rows)), 0.0), loss_of)

    def _folds(self) -> range:
        return range(len(self.grams))

    def _moments(self, gram: Floats) -> Moments:
        gram = gram / gram[-1, -1]
        products = gram[:-2, :-2]
        return Moments.of(
            self.split, products, products.diagonal(), gram[:, -2:], self.fit_intercept
        )

    def _solver(self, moments: Moments) -> Callable[[float, Floats], Floats]:
        """Return a function from a penalty and nearby weights to the best weights."""
        light, heavy, goal = moments.rotated()
        matrix = moments.products - moments.explained.T @ moments.explained + np.outer(light, light)
        # The second part is the rounding of the predictions themselves.
        damping = _DAMPING * (moments.squares + light**2) + (1e-16 * heavy) ** 2
        damping[damping < 1e-300] = 1.0
        diagonal = matrix.diagonal() + damping

        def solve(l2: float, nearby: Floats) -> Floats:
            penalty = l2 * self.noise
            np.fill_diagonal(matrix, diagonal + penalty)
            linear = penalty * self.start + damping * nearby
            return Quadratic(matrix, linear, heavy, goal).minimize(self.bounded, nearby)

        return solve


class _RowSolver:
    def __init__(self, split: Decomposition, positive: bool, fit_intercept: bool) -> None:
        self.split, self.rows, self.fit_intercept = split, split.rows, fit_intercept
        self.bounded = split.n_members if positive else 0
        self.block = split.columns()
        self.rests = self.block[:, :-2]
        shares = self.rows.shares()
        self.squares = np.einsum("i,ij,ij->j", shares, self.rests, self.rests)
        self.whole = self._moments(shares)
        self.noise = float(self.whole.error_variances().min())
        # The weights, then the intercept.
        self.start = np.append(np.full(split.n_members, 1 / split.n_members), 0.0)

    def fit(self, l2: L2) -> tuple[Floats, float]:
        solution, chosen = fit_by_refitting(self, self.rows, l2, candidates(len(self.rows)))
        return solution[:-1], chosen

    def fold_loss(self, parameters: Floats, fold: int) -> float:
        weights, split = parameters[:-1], self.split
        line = split.lines @ weights - [1, split.origin - parameters[-1]]
        return self.rows.fold_sum((self.block @ np.append(weights, line)) ** 2, fold)

    def solve(self, l2: float, without_fold: int | None, start: Floats, *, rough: bool) -> Floats:
        moments = self._moments(self.rows.shares(without_fold))
        light, heavy, goal = moments.rotated()
        explained, penalty = moments.explained, l2 * self.noise
        linear = penalty * self.start[:-1]
        scale = self.noise or float(self.squares.mean()) or 1.0

        def along(direction: Floats) -> tuple[float, float, Floats]:
            """Return the best multiple of ``direction``, and the loss and gradient there.

            Searching over directions alone removes the heavy term's steep valley.
            """
            curve = moments.products @ direction - (explained @ direction) @ explained
            curve += light * (light @ direction) + penalty * direction
            square, gain, reach = direction @ curve, linear @ direction, heavy @ direction
            multiple, miss = 0.0, -goal
            if (gain + reach * goal > 0 or not self.bounded) and square + reach**2 > 0:
                multiple = (gain + reach * goal) / (square + reach**2)
                miss = (gain * reach - square * goal) / (square + reach**2)
            loss = multiple * (multiple * square - 2 * gain) + miss**2 + linear @ self.start[:-1]
            gradient = 2 * multiple * (multiple * curve - linear + miss * heavy)
            return multiple, loss / scale, gradient / scale

        direction = start[:-1]
        if along(direction)[0] == 0:
            downhill = linear + heavy * goal
            direction = np.maximum(downhill, 0) if self.bounded else downhill
            direction /= np.abs(direction).sum() or 1.0
        direction = minimize(lambda trial: along(trial)[1:], direction, self.bounded, rough=rough)
        weights = along(direction)[0] * direction
        return np.append(weights, moments.intercept(weights))

    def _moments(self, shares: Floats) -> Moments:
        products = LinearOperator(
            (self.split.n_members,) * 2,
            matvec=lambda weights: (shares * (self.rests @ weights)) @ self.rests,
            dtype=np.float64,
        )
        border = self.block.T @ (self.split.basis * shares[:, np.newaxis])
        return Moments.of(self.split, products, self.squares, border, self.fit_intercept)
