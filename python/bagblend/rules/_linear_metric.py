"""Moves a linear blend to the best score by a metric that has no gradient."""

from collections.abc import Callable

import numpy as np
from scipy import optimize

from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import Floats

# Beyond this many, members of like score move together.
_MAX_DIRECTIONS = 10
_WEIGHT_STEP = 0.25
_CALLS_PER_DIRECTION = 60


def maximize(
    score_of: Callable[[Floats, Floats], float],
    rows: HeldOut,
    fitted: tuple[Floats, Floats],
    *,
    positive: bool,
    fit_intercept: bool,
) -> tuple[Floats, Floats]:
    """Return weights and an intercept that score no worse than ``fitted`` or any one member."""

    def loss_of(blend: tuple[Floats, Floats]) -> float:
        try:
            score = score_of(*blend)
        except ValueError:  # Outside the metric's domain, such as a negative count.
            return np.inf
        return np.inf if np.isnan(score) else -score

    n_members, zeros = rows.outputs.n_members, np.zeros_like(fitted[1])
    members = [(np.eye(1, n_members, member)[0], zeros) for member in range(n_members)]
    ranking = np.argsort([loss_of(member) for member in members], kind="stable")
    starts = [fitted, members[ranking[0]], (np.full(n_members, 1 / n_members), zeros)]
    if rows.classes is None:
        levels = np.average(rows.outputs.values, axis=0, weights=rows.weights)
        errors = np.abs(rows.outputs.member(ranking[0]) - rows.target)
        shifts = np.average(errors, weights=rows.weights).reshape(1, 1)
    else:
        levels, shifts = np.zeros(n_members), np.eye(len(zeros))[1:]
        if fit_intercept:
            # Near `fitted`, a rare class may never be predicted, and the metric be flat.
            starts.append((fitted[0], fitted[1] - np.log(np.bincount(rows.target, rows.shares()))))
    weights, intercept = min(starts, key=loss_of)
    direction = np.argsort(ranking) * min(n_members, _MAX_DIRECTIONS) // n_members
    sizes = np.bincount(direction)

    def moved(steps: Floats) -> tuple[Floats, Floats]:
        new = weights + _WEIGHT_STEP * (steps[: len(sizes)] / sizes)[direction]
        new = np.maximum(new, 0) if positive else new
        if not fit_intercept:
            return new, intercept
        # A change of weights keeps the blend's mean, however far from 0 that is.
        return new, intercept + steps[len(sizes) :] @ shifts - levels @ (new - weights)

    size = len(sizes) + len(shifts) * fit_intercept
    options = {
        "initial_simplex": np.eye(size + 1, size, k=-1),
        "maxfev": _CALLS_PER_DIRECTION * size,
        "xatol": 1e-3,
        "fatol": np.inf,
    }
    with np.errstate(invalid="ignore"):
        best = optimize.minimize(
            lambda steps: loss_of(moved(steps)),
            np.zeros(size),
            method="Nelder-Mead",
            options=options,
        )
    return moved(best.x)
