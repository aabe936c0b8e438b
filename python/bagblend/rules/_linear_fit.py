"""Fits the linear rule, and lets cross-validation decide the settings that were left open."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from bagblend import _core
from bagblend.rules._held_out import HeldOut
from bagblend.rules._least_squares import LeastSquares, SquaredErrors
from bagblend.rules._log_loss import log_loss_solver
from bagblend.rules._outputs import ClassOutputs, Floats, Probabilities
from bagblend.rules._penalty import L2, Solver, candidates, choose_l2

Flag: TypeAlias = bool | Literal["auto"]

# The clips that are tried, as multiples of the usual one, and the highest of them.
_HIGHER_FLOORS, _LOWER_FLOORS, _MAX_FLOOR = (3, 10, 30, 100), (0.1, 0.01), 0.1


@dataclass(frozen=True)
class Settings:
    positive: bool
    fit_intercept: bool
    floor: float
    l2: float = 0.0


class _Trial(NamedTuple):
    settings: Settings
    solver: Solver
    loss: float


def fit_linear(
    rows: HeldOut, positive: Flag, fit_intercept: Flag, l2: L2
) -> tuple[Floats, Floats, Settings]:
    """Return the weights, the intercept (one, or one per class), and the settings used."""
    if rows.classes is not None and len(rows.classes) == 1:
        uniform = np.full(rows.outputs.n_members, 1 / rows.outputs.n_members)
        return uniform, np.zeros(1), Settings(True, False, _core.PROBABILITY_FLOOR)
    search, automatic = _Search(rows, by_fold=l2 == "auto"), l2 == "auto"
    with_intercept = automatic if fit_intercept == "auto" else bool(fit_intercept)
    settings = Settings(
        bool(positive), with_intercept and has_every_class(rows), _usual_floor(rows)
    )
    if l2 != "auto":
        best = _Trial(replace(settings, l2=float(l2)), search.solver(settings), np.nan)
    else:
        best = search.with_best_l2(settings)
        if rows.n_folds > 1:
            best = search.with_best_floor(best)
            if positive == "auto":
                best = search.with_best_signs(best)
            if fit_intercept == "auto":
                best = search.with_needed_intercept(best)
    weights, found = np.split(best.solver.solve(best.settings.l2), [rows.outputs.n_members])
    intercept = np.zeros(1 if rows.classes is None else len(rows.classes))
    # Of two classes, only the second has a parameter.
    intercept[len(intercept) - len(found) :] = found
    return weights, intercept, best.settings


def has_every_class(rows: HeldOut) -> bool:
    """Intercepts would learn never to predict a class that the rows happen to lack."""
    return rows.classes is None or bool(np.bincount(rows.target, minlength=len(rows.classes)).all())


def _usual_floor(rows: HeldOut) -> float:
    """Return the usual clip, lowered for a class so rare that most of its chances lie under it."""
    if rows.classes is None:
        return _core.PROBABILITY_FLOOR
    shares = np.bincount(rows.target, rows.shares())
    return min(_core.PROBABILITY_FLOOR, float(shares[shares > 0].min()) / 10)


class _Search:
    """Changes one setting at a time, and keeps a change that gains more than chance would."""

    def __init__(self, rows: HeldOut, *, by_fold: bool) -> None:
        self.rows, self.n_members = rows, rows.outputs.n_members
        if rows.classes is None:
            self.errors = SquaredErrors(rows, by_fold=by_fold)
        # The best parameters so far, from which the next solver starts.
        self.start = np.full(self.n_members, 1 / self.n_members)

    def solver(self, settings: Settings) -> Solver:
        outputs, flags = self.rows.outputs, (settings.positive, settings.fit_intercept)
        if isinstance(outputs, ClassOutputs):
            return log_loss_solver(self.rows, outputs, settings.floor, self.start, *flags)
        return LeastSquares(self.errors, self.start[: self.n_members], *flags)

    def with_best_l2(self, settings: Settings) -> _Trial:
        # At most, a prior that keeps each weight within about a quarter of its uniform share.
        strongest = 16 * self.n_members**2 / len(self.rows)
        solver, penalties = self.solver(settings), candidates(len(self.rows), 256.0)
        l2, loss = choose_l2(solver, self.rows, penalties[penalties <= strongest])
        return self._keep(_Trial(replace(settings, l2=l2), solver, loss))

    def with_best_floor(self, first: _Trial) -> _Trial:
        if not isinstance(self.rows.outputs, Probabilities):
            return first
        best, least = first, float(self.rows.outputs.values.min())
        for multiples in (_HIGHER_FLOORS, _LOWER_FLOORS):
            for floor in (first.settings.floor * multiple for multiple in multiples):
                if least >= max(floor, best.settings.floor) or floor > _MAX_FLOOR:
                    continue
                trial = self._try(replace(first.settings, floor=floor))
                if self._gain(trial, best) > 1:
                    best = self._keep(trial)
                elif trial.loss > best.loss:
                    break
            if best is not first:
                break
        return best

    def with_best_signs(self, best: _Trial) -> _Trial:
        if self.start[: self.n_members].all():
            return best
        free = self._try(replace(best.settings, positive=False))
        # Negative weights can exploit accidents of the folds, so they must gain clearly.
        earned = self._gain(free, best) > 5 and free.loss < 0.997 * best.loss
        return self.with_best_l2(free.settings) if earned else best

    def with_needed_intercept(self, best: _Trial) -> _Trial:
        if not best.settings.fit_intercept:
            return best
        trial = self._try(replace(best.settings, fit_intercept=False))
        weights = trial.solver.solve(trial.settings.l2, rough=True)[: self.n_members]
        # With no intercept, weights that shrink would pull toward 0 rather than toward the mean.
        return trial if trial.loss <= best.loss and weights.sum() > 0.9 else best

    def _try(self, settings: Settings) -> _Trial:
        solver = self.solver(settings)
        return _Trial(settings, solver, solver.cross_validate(settings.l2))

    def _keep(self, trial: _Trial) -> _Trial:
        self.start = trial.solver.solve(trial.settings.l2, rough=True)
        return trial

    def _gain(self, trial: _Trial, best: _Trial) -> float:
        """Return the gain in log likelihood over all rows; for numbers, with normal errors."""
        gain = len(self.rows) * (best.loss - trial.loss)
        return gain if self.rows.classes is not None else gain / (2 * best.loss or 1.0)
