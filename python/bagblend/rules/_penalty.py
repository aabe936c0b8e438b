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


def check_l2(l2: Any) -> None:
    """Refuse anything but "auto" or a finite number of at least 0."""
    if not (0 <= float(l2) < np.inf if isinstance(l2, Real) else l2 == "auto"):
        raise ValueError(f"l2 must be 'auto' or a finite number of at least 0, not {l2!r}.")


def candidates(n_rows: int, strongest: float = 4.0**4, weakest: float = 0.1) -> Floats:
    """Return penalties on the mean loss, from ``strongest`` down to about ``weakest / n_rows``.

    A penalty of c / n_rows is a prior of variance about 1 / c on each weight.
    """
    penalties = strongest / 4.0 ** np.arange(24)
    return penalties[penalties >= weakest / n_rows]


def choose_l2(rows: HeldOut, penalties: Floats, loss_of: Callable[[float], float]) -> float:
    """Return the penalty of least cross-validated loss, trying the strongest first."""
    best, best_loss = float(penalties[0]), np.inf
    if rows.n_folds < 2:
        return best
    for l2 in penalties.tolist():
        loss = loss_of(l2)
        if loss < best_loss:
            best, best_loss = l2, loss
        elif loss > _CLEARLY_WORSE * best_loss:
            break
    return best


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


class Model(Protocol):
    """A penalised model that is cross-validated by fitting it to each fold's complement."""

    start: Floats

    def solve(self, l2: float, without_fold: int | None, start: Floats, *, rough: bool) -> Floats:
        """Return the parameters that fit the other folds' rows, or all rows."""

    def fold_loss(self, parameters: Floats, fold: int) -> float:
        """Return the weighted sum of the losses in one fold."""


def fit_by_refitting(
    model: Model, rows: HeldOut, l2: L2, penalties: Floats
) -> tuple[Floats, float]:
    """Return the parameters fitted to all rows, and the penalty used."""
    # Each fold starts from its own solution for the penalty before.
    paths = {np.inf: [model.start] * rows.n_folds}

    def loss_of(penalty: float) -> float:
        paths[penalty] = [
            model.solve(penalty, fold, start, rough=True)
            for fold, start in enumerate(paths[min(paths)])
        ]
        return sum(model.fold_loss(solution, fold) for fold, solution in enumerate(paths[penalty]))

    chosen = choose_l2(rows, penalties, loss_of) if l2 == "auto" else float(l2)
    start = np.mean(paths.get(chosen, [model.start]), axis=0)
    return model.solve(chosen, None, start, rough=False), chosen
