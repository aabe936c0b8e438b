"""The squared error of a linear blend, in terms that lose no precision.

Members mostly repeat the target, so their plain Gram matrix would bury what sets them apart.
Instead each member is split as ``level + slope × (centred target) + rest``. Only the rests enter
a Gram matrix, and the squared error becomes

    wᵀ·Cov(rest)·w + Var(y)·(slope·w − 1)² + (level·w − mean(y))²,

less the last term if there is an intercept. A rotation gathers all that is large in the last two
terms into one, which the solvers keep apart. So offsets and trends cost no precision.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bagblend.rules._gram import grams_by_fold, require_comparable, unit_of
from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import Floats

_SAMPLE_ROWS = 500


class Decomposition:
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

    def columns(self) -> Floats:
        """Return the columns [rests, target, 1]."""
        rests = np.divide(self.rows.outputs.values, self.unit, dtype=np.float64)
        rests -= self.basis @ self.lines
        return np.hstack([rests, self.basis])

    def grams(self) -> Floats:
        """Return each fold's weighted Gram matrix of those columns."""
        rows, outputs = self.rows, self.rows.outputs
        parts: dict[str, Any] = {"scale": 1 / self.unit, "basis": self.basis, "lines": self.lines}
        return grams_by_fold(
            outputs.values, rows.weights, rows.folds, rows.n_folds, outputs.threads, **parts
        )


@dataclass(frozen=True)
class Moments:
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
        cls,
        split: Decomposition,
        products: Any,
        squares: Floats,
        border: Floats,
        fit_intercept: bool,
    ) -> "Moments":
        """``border`` is the last two columns of the Gram matrix of `Decomposition.columns`."""
        require_comparable(squares)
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
