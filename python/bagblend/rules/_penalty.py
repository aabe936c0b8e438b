"""Chooses the strength of a penalty by cross-validation inside the held-out rows."""

from collections.abc import Callable
from numbers import Real
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from scipy import optimize

from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import Floats

L2: TypeAlias = float | Literal["auto"]

# The search stops once the loss is this many times its best.
_CLEARLY_WORSE = 1.01


class Solver(Protocol):
    """Fits a penalised model to the held-out rows."""

    def cross_validate(self, l2: float) -> float:
        """Return the mean loss when each fold is predicted from the others."""

    def solve(self, l2: float, *, rough: bool = False) -> Floats:
        """Return the parameters that fit all rows; ``rough`` only after `cross_validate`."""


def check_l2(l2: Any) -> None:
    """Refuse anything but "auto" or a finite number of at least 0."""
    if not (0 <= float(l2) < np.inf if isinstance(l2, Real) else l2 == "auto"):
        raise ValueError(f"l2 must be 'auto' or a finite number of at least 0, not {l2!r}.")


def candidates(n_rows: int, strongest: float, weakest: float = 0.1) -> Floats:
    """Return penalties on the mean loss, from ``strongest`` down to about ``weakest / n_rows``.

    A penalty of c / n_rows is a prior of variance about 1 / c on each weight.
    """
    penalties = strongest / 4.0 ** np.arange(24)
    return penalties[penalties >= weakest / n_rows]


def choose_l2(solver: Solver, rows: HeldOut, penalties: Floats) -> tuple[float, float]:
    """Return the best penalty and its cross-validated loss, trying the strongest first."""
    best, best_loss = float(penalties[0]), np.inf
    for l2 in penalties.tolist() if rows.n_folds > 1 else ():
        loss = solver.cross_validate(l2)
        if loss < best_loss:
            best, best_loss = l2, loss
        elif loss > _CLEARLY_WORSE * best_loss:
            break
    return best, best_loss


def minimize(
    objective: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    bounded: int = 0,
    *,
    rough: bool,
) -> Floats:
    """Minimise a loss of order 1 with its gradient, keeping the first ``bounded`` entries ≥ 0.

    A ``rough`` answer is good enough to compare penalties.
    """
    lower = np.where(np.arange(len(start)) < bounded, 0.0, -np.inf)
    effort = {"ftol": 1e-5, "maxiter": 60} if rough else {"ftol": 1e-12, "maxiter": 1000}
    solution: Floats = optimize.minimize(
        objective,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(lower, np.inf) if bounded else None,
        options={"gtol": 1e-9, **effort},
    ).x
    return solution


class Refitting:
    """A `Solver` that cross-validates by fitting each fold's complement in turn."""

    def __init__(self, rows: HeldOut, start: Floats) -> None:
        self.rows = rows
        # By penalty, each fold's solution. The next penalty starts from the weakest so far.
        self.paths = {np.inf: [start] * rows.n_folds}

    def cross_validate(self, l2: float) -> float:
        starts = enumerate(self.paths[min(self.paths)])
        self.paths[l2] = [self.fit(l2, fold, start) for fold, start in starts]
        losses = (self.fold_loss(solution, fold) for fold, solution in enumerate(self.paths[l2]))
        return sum(losses) / float(self.rows.weights.sum())

    def solve(self, l2: float, *, rough: bool = False) -> Floats:
        mean: Floats = np.mean(self.paths.get(l2, self.paths[np.inf]), axis=0)
        return mean if rough else self.fit(l2, None, mean)

    def fit(self, l2: float, without_fold: int | None, start: Floats) -> Floats:
        """Return the parameters that fit the other folds' rows roughly, or all rows closely."""
        raise NotImplementedError

    def fold_loss(self, parameters: Floats, fold: int) -> float:
        """Return the weighted sum of the losses in one fold."""
        raise NotImplementedError
