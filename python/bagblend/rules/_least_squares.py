"""Linear blending of numbers, by penalised least squares on each fold's Gram matrix.

Members mostly repeat the target, so their plain Gram matrix would bury what sets them apart.
Instead each member is split as ``level + slope × (centred target) + rest``. Only the rests enter
a Gram matrix, and the squared error becomes

    wᵀ·Cov(rest)·w + Var(y)·(slope·w − 1)² + (level·w − mean(y))²,

less the last term if there is an intercept. A rotation gathers all that is large in the last two
terms into one, which the solver keeps apart. So offsets and trends cost no precision.
"""

import numpy as np

from bagblend.rules._gram import grams_by_fold, require_comparable, unit_of
from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import Floats
from bagblend.rules._quadratic import Quadratic

_SAMPLE_ROWS = 500
# The share of its own size that is added to the diagonal, so that duplicates can be factored.
_DAMPING = 1e-10


class Moments:
    """The terms of the squared error on some weighted rows."""

    def __init__(self, gram: Floats, lines: Floats, origin: float) -> None:
        """Take over ``gram``, of the columns [members − lines, target − origin, 1]."""
        self.total_weight = float(gram[-1, -1])
        gram /= self.total_weight
        self.squares = gram.diagonal()[:-2].copy()
        require_comparable(self.squares)
        rest_mean, shift = gram[:-2, -1], float(gram[-2, -1])
        variance = gram[-2, -2] - shift**2
        self.mean = origin + shift
        self.deviation = float(np.sqrt(variance)) if variance > 1e-14 * gram[-2, -2] else 0.0
        inverse = 1 / self.deviation if self.deviation else 0.0
        along = (gram[:-2, -2] - rest_mean * shift) * inverse
        self.level = lines[1] + lines[0] * shift + rest_mean
        self.slope = lines[0] + along * inverse
        explained = np.array([rest_mean, along])
        self.covariance = gram[:-2, :-2]
        self.covariance -= explained.T @ explained
        self.variances = np.maximum(self.covariance.diagonal(), 0)

    def squared_error(self, weights: Floats, intercept: float) -> float:
        rests = max(weights @ self.covariance @ weights, 0)
        tilt = self.deviation * (self.slope @ weights - 1)
        return float(rests + tilt**2 + (self.level @ weights + intercept - self.mean) ** 2)

    def minimize(
        self, penalty: float, centre: float, nearby: Floats, positive: bool, fit_intercept: bool
    ) -> Floats:
        """Return the best weights. This overwrites the diagonal that `squared_error` needs."""
        spread, matrix = self.deviation * self.slope, self.covariance
        # The last terms are (light·w)² + (heavy·w − goal)².
        light, heavy, goal = np.zeros_like(spread), spread, self.deviation
        if not fit_intercept:
            goal = float(np.hypot(self.deviation, self.mean))
            sine, cosine = (self.deviation / goal, self.mean / goal) if goal else (0.0, 1.0)
            light, heavy = cosine * spread - sine * self.level, sine * spread + cosine * self.level
            matrix = matrix + np.outer(light, light)
        # The second part is the rounding of the predictions themselves.
        damping = _DAMPING * (self.squares + light**2) + (1e-16 * heavy) ** 2
        damping[damping < 1e-300] = 1.0
        np.fill_diagonal(matrix, self.variances + light**2 + damping + penalty)
        linear = penalty * centre + damping * nearby
        return Quadratic(matrix, linear, heavy, goal).minimize(len(nearby) * positive, nearby)


class SquaredErrors:
    """The `Moments` of all rows, and if ``by_fold`` of each fold and its complement.

    The penalty is that of `Linear`, or with ``ridge`` the plain sum of the squared weights.
    """

    def __init__(self, rows: HeldOut, *, by_fold: bool, ridge: bool = False) -> None:
        values, sample = rows.outputs.values, slice(None, None, -(-len(rows) // _SAMPLE_ROWS))
        folds, n_folds = (rows.folds, rows.n_folds) if by_fold else (np.zeros(len(rows), int), 1)
        with np.errstate(over="ignore", invalid="ignore"):
            origin = float(np.median(rows.target[sample]))
            self.unit = unit_of(np.abs(rows.target - origin).max() or abs(origin))
            basis = np.column_stack([(rows.target - origin) / self.unit, np.ones(len(rows))])
            # A sample of the rows gives the levels and slopes closely enough.
            members = np.divide(values[sample], self.unit, dtype=np.float64)
            lines = np.linalg.pinv(basis[sample]) @ (members - members[0])
            lines[1] += members[0]
            threads, origin = rows.outputs.threads, origin / self.unit
            grams = grams_by_fold(
                values,
                rows.weights,
                folds,
                n_folds,
                threads,
                scale=1 / self.unit,
                basis=basis,
                lines=lines,
            )
            self.whole = Moments(grams.sum(axis=0), lines, origin)
            each = range(n_folds if n_folds > 1 else 0)
            # Sums, since taking a fold from the whole would lose the others beside an outlier.
            others = (sum(grams[other] for other in each if other != fold) for fold in each)
            self.trained = [Moments(np.asarray(gram), lines, origin) for gram in others]
            self.tested = [Moments(grams[fold], lines, origin) for fold in each]
            tilts = self.whole.deviation * (self.whole.slope - 1)
            noise = float((self.whole.variances + tilts**2).min())
        self.penalty_unit = self.unit**-2 if ridge else noise
        self.centre = 0.0 if ridge else 1 / rows.outputs.n_members


class LeastSquares:
    """A `Solver` whose parameters are the weights, then the intercept."""

    def __init__(
        self, errors: SquaredErrors, start: Floats, positive: bool, fit_intercept: bool
    ) -> None:
        self.errors, self.positive, self.fit_intercept = errors, positive, fit_intercept
        # Each fold's last weights, which hint at the zeros of its next.
        self.latest = [start] * max(len(errors.trained), 1)

    def cross_validate(self, l2: float) -> float:
        loss = 0.0
        for fold, (trained, tested) in enumerate(
            zip(self.errors.trained, self.errors.tested, strict=True)
        ):
            self.latest[fold], intercept = self._fit(trained, l2, self.latest[fold])
            loss += tested.squared_error(self.latest[fold], intercept) * tested.total_weight
        # Blends that are exact but for rounding are equally good.
        return max(loss / self.errors.whole.total_weight, 1e-18 * self.errors.whole.deviation**2)

    def solve(self, l2: float, *, rough: bool = False) -> Floats:
        n_members = len(self.latest[0])
        weights = self.latest[0] if rough else np.full(n_members, 1 / n_members)
        # Damping pulls toward the answer before, so each round shrinks its effect to nothing.
        for _ in range(1 if rough else 3):
            weights, intercept = self._fit(self.errors.whole, l2, weights)
        return np.append(weights, intercept * self.errors.unit)

    def _fit(self, moments: Moments, l2: float, nearby: Floats) -> tuple[Floats, float]:
        penalty, centre = l2 * self.errors.penalty_unit, self.errors.centre
        weights = moments.minimize(penalty, centre, nearby, self.positive, self.fit_intercept)
        return weights, float(moments.mean - moments.level @ weights) * self.fit_intercept
