"""Linear blending of numbers, by penalised least squares.

Members mostly repeat the target, so their plain Gram matrix would bury what sets them apart.
Instead each member is split as ``level + slope × (centred target) + rest``. Only the rests enter
a Gram matrix, and the squared error becomes

    wᵀ·Cov(rest)·w + Var(y)·(slope·w − 1)² + (level·w − mean(y))²,

less the last term if there is an intercept. A rotation gathers all that is large in the last two
terms into one, which the solvers keep apart. So offsets and trends cost no precision.

Up to `MAX_GRAM_MEMBERS` members, one pass makes each fold's Gram matrix and the rows are not read
again. Beyond, the solver multiplies by the rests and never forms the matrix.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator

from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import Floats, Rows
from bagblend.rules._penalty import L2, candidates, choose_l2, fit_by_refitting, minimize
from bagblend.rules._quadratic import Quadratic, grams_by_fold, unit_of

MAX_GRAM_MEMBERS = 1000
# The share of its own size that is added to the diagonal, so that duplicates can be factored.
_DAMPING = 1e-10
_SAMPLE_ROWS = 500


def fit_least_squares(
    rows: HeldOut, *, positive: bool, fit_intercept: bool, l2: L2
) -> tuple[Floats, float, float]:
    """Return the weights, the intercept and the penalty used."""
    small = rows.outputs.n_members <= MAX_GRAM_MEMBERS
    with np.errstate(over="ignore", invalid="ignore"):
        split = _Split(rows)
        solver = (_GramSolver if small else _RowSolver)(split, positive, fit_intercept)
    weights, chosen = solver.fit(l2)
    return weights, solver.whole.intercept(weights) * split.unit, chosen


class _Split:
    """Makes the rests, from levels and slopes that a sample of the rows gives roughly."""

    def __init__(self, rows: HeldOut) -> None:
        self.rows = rows
        self.n_members = rows.outputs.n_members
        sample = slice(None, None, -(-len(rows) // _SAMPLE_ROWS))
        origin = float(np.median(rows.target[sample]))
        self.unit = unit_of(np.abs(rows.target - origin).max() or abs(origin))
        self.origin = origin / self.unit
        self.basis = np.column_stack([(rows.target - origin) / self.unit, np.ones(len(rows))])
        members = np.divide(rows.outputs.values[sample], self.unit, dtype=np.float64)
        self.lines = np.linalg.pinv(self.basis[sample]) @ (members - members[0])
        self.lines[1] += members[0]

    def block(self, rows: Rows) -> Floats:
        """Return the columns [rests, target, 1] for these rows."""
        block = np.empty((len(rows), self.n_members + 2))
        block[:, -2:] = self.basis[rows]
        rests = block[:, :-2]
        np.multiply(self.rows.outputs.values[rows], 1 / self.unit, out=rests, dtype=np.float64)
        rests -= block[:, -2:] @ self.lines
        return block


@dataclass(frozen=True)
class _Moments:
    """The terms of the squared error on some weighted rows."""

    # Σ rest·restᵀ over rows of total weight 1, as a matrix or an operator, and its diagonal.
    products: Any
    squares: Floats
    # Its parts along the constant and the target, (2, n_members).
    explained: Floats
    level: Floats
    slope: Floats
    mean: float
    deviation: float
    fit_intercept: bool

    @classmethod
    def of(
        cls, split: _Split, products: Any, squares: Floats, border: Floats, fit_intercept: bool
    ) -> "_Moments":
        """``border`` is the last two columns of the Gram matrix of `_Split.block`."""
        if not (np.isfinite(squares).all() and np.isfinite(border).all()):
            raise ValueError(
                f"Member {np.isfinite(squares).argmin()} predicts values over 1e150 times the "
                "size of y. Rescale it or drop it."
            )
        rest_mean, shift = border[:-2, 1], float(border[-2, 1])
        variance = border[-2, 0] - shift**2
        deviation = float(np.sqrt(variance)) if variance > 1e-14 * border[-2, 0] else 0.0
        inverse = 1 / deviation if deviation else 0.0
        along = (border[:-2, 0] - rest_mean * shift) * inverse
        level = split.lines[1] + split.lines[0] * shift + rest_mean
        slope = split.lines[0] + along * inverse
        explained, mean = np.array([rest_mean, along]), split.origin + shift
        return cls(products, squares, explained, level, slope, mean, deviation, fit_intercept)

    def rotated(self) -> tuple[Floats, Floats, float]:
        """Return light, heavy and goal; the last terms are (light·w)² + (heavy·w − goal)²."""
        spread = self.deviation * self.slope
        goal = float(np.hypot(self.deviation, self.mean))
        if self.fit_intercept:
            return np.zeros_like(spread), spread, self.deviation
        if goal == 0:
            return spread, self.level, 0.0
        sine, cosine = self.deviation / goal, self.mean / goal
        return cosine * spread - sine * self.level, sine * spread + cosine * self.level, goal

    def error_variances(self) -> Floats:
        """Return the variance of each member's own error."""
        rests = np.maximum(self.squares - (self.explained**2).sum(axis=0), 0)
        return np.asarray(rests + (self.deviation * (self.slope - 1)) ** 2)

    def intercept(self, weights: Floats) -> float:
        return float(self.mean - self.level @ weights) if self.fit_intercept else 0.0

    def squared_error(self, weights: Floats, intercept: float) -> float:
        rests = weights @ (self.products @ weights) - ((self.explained @ weights) ** 2).sum()
        tilt = self.deviation * (self.slope @ weights - 1)
        return float(max(rests, 0) + tilt**2 + (self.level @ weights + intercept - self.mean) ** 2)


class _GramSolver:
    def __init__(self, split: _Split, positive: bool, fit_intercept: bool) -> None:
        self.split, self.rows, self.fit_intercept = split, split.rows, fit_intercept
        self.bounded = split.n_members if positive else 0
        self.start = np.full(split.n_members, 1 / split.n_members)
        self.grams = grams_by_fold(self._weighted_block, self.rows.folds, split.n_members)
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

    def _weighted_block(self, rows: Rows) -> Floats:
        block = self.split.block(rows)
        if self.rows.sample_weight is not None:
            block *= np.sqrt(self.rows.weights[rows, np.newaxis])
        return block

    def _moments(self, gram: Floats) -> _Moments:
        gram = gram / gram[-1, -1]
        products = gram[:-2, :-2]
        return _Moments.of(
            self.split, products, products.diagonal(), gram[:, -2:], self.fit_intercept
        )

    def _solver(self, moments: _Moments) -> Any:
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
    def __init__(self, split: _Split, positive: bool, fit_intercept: bool) -> None:
        self.split, self.rows, self.fit_intercept = split, split.rows, fit_intercept
        self.bounded = split.n_members if positive else 0
        self.block = split.block(np.arange(len(self.rows)))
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

    def losses(self, parameters: Floats) -> Floats:
        weights, split = parameters[:-1], self.split
        line = split.lines @ weights - [1, split.origin - parameters[-1]]
        return np.asarray((self.block @ np.append(weights, line)) ** 2)

    def solve(self, l2: float, shares: Floats, start: Floats, *, rough: bool) -> Floats:
        moments = self._moments(shares)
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

    def _moments(self, shares: Floats) -> _Moments:
        products = LinearOperator(
            (self.split.n_members,) * 2,
            matvec=lambda weights: (shares * (self.rests @ weights)) @ self.rests,
            dtype=np.float64,
        )
        border = self.block.T @ (self.split.basis * shares[:, np.newaxis])
        return _Moments.of(self.split, products, self.squares, border, self.fit_intercept)
