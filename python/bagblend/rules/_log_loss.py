"""Linear blending of classes, by penalised log loss.

With few enough parameters Newton's method solves it, and cross-validation is nearly free: each
fold's solution is one Newton step away from the whole one, and the gradient and Hessian are summed
fold by fold anyway. With more, L-BFGS fits each fold and no matrix is formed.
"""

import numpy as np

from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import ClassOutputs, Floats
from bagblend.rules._penalty import Solver
from bagblend.rules._quadratic import Quadratic
from bagblend.rules._softmax import Softmax, curvatures

MAX_NEWTON_PARAMETERS = 600
# A Hessian costs planes × parameters² per row.
_MAX_NEWTON_COST = 10**6
_MAX_NEWTON_STEPS = 50
# A Hessian is kept until some row's curvature changes by this factor; under 2, steps converge.
_STALE = 1.5


def log_loss_solver(
    rows: HeldOut,
    outputs: ClassOutputs,
    floor: float,
    start: Floats,
    positive: bool,
    fit_intercept: bool,
) -> Solver:
    """Return the solver that suits the model's size. It begins at ``start``."""
    model = Softmax(rows, outputs, floor, start, positive, fit_intercept)
    size = len(model.start)
    small = size <= MAX_NEWTON_PARAMETERS and model.planes * size**2 <= _MAX_NEWTON_COST
    return _Newton(model) if small else model


class _Newton:
    """Holds the loss's expansion at one point, fold by fold. It serves for any penalty."""

    def __init__(self, model: Softmax) -> None:
        self.model, self.rows = model, model.rows
        self.shares = self.rows.shares()
        self.fold_shares = np.bincount(self.rows.folds, self.shares)
        self.curvatures: list[Floats] = []
        self.hessians = np.empty((self.rows.n_folds, len(model.start), len(model.start)))
        self._expand_at(model.start, *self._assess(model.start))

    def solve(self, l2: float, *, rough: bool = False) -> Floats:
        return self._converge(l2, tolerance=1e-3 if rough else 1e-12)

    def cross_validate(self, l2: float) -> float:
        whole, folds = self.solve(l2, rough=True), range(self.rows.n_folds)
        losses = (self.model.fold_loss(self._step(l2, fold, whole)[0], fold) for fold in folds)
        return sum(losses) / float(self.rows.weights.sum())

    def _converge(self, l2: float, tolerance: float) -> Floats:
        """Step until the next would gain under ``tolerance`` of the loss; return where it ends."""
        centre, strengths, goal = self.model.centre, self.model.strengths(l2), self.point
        for _ in range(_MAX_NEWTON_STEPS):
            goal, descent = self._step(l2, None, goal)
            value = self.loss + strengths @ (self.point - centre) ** 2
            if descent <= tolerance * value:
                return goal
            for length in 0.5 ** np.arange(40):
                trial = (1 - length) * self.point + length * goal
                loss, probabilities = self._assess(trial)
                if loss + strengths @ (trial - centre) ** 2 <= value - 0.1 * length * descent:
                    self._expand_at(trial, loss, probabilities)
                    break
            else:
                break
        return self.point

    def _step(self, l2: float, without_fold: int | None, hint: Floats) -> tuple[Floats, float]:
        """Return the minimum of the expansion, and the slope of descent to it."""
        strengths = 2 * self.model.strengths(l2)
        included = np.arange(self.rows.n_folds) != without_fold
        mix = included / self.fold_shares[included].sum()
        gradient = mix @ self.gradients + strengths * (self.point - self.model.centre)
        hessian = np.tensordot(mix, self.hessians, axes=1)
        # Damping lets duplicates be factored. It changes the step, but not where steps end.
        damping = 1e-10 * hessian.diagonal() + 1e-14 * (hessian.diagonal().max() or 1.0)
        np.fill_diagonal(hessian, hessian.diagonal() + strengths + damping)
        quadratic = Quadratic(hessian, hessian @ self.point - gradient, np.zeros(len(hint)))
        goal = quadratic.minimize(self.model.bounded, hint)
        return goal, float(gradient @ (self.point - goal))

    def _assess(self, point: Floats) -> tuple[float, list[Floats]]:
        """Return the mean loss, and each part's probabilities."""
        loss, probabilities = 0.0, []
        for part in self.model.parts:
            losses, own = part.assess(point)
            loss += float(losses @ self.shares[part.rows])
            probabilities.append(own)
        return loss, probabilities

    def _expand_at(self, point: Floats, loss: float, probabilities: list[Floats]) -> None:
        self.point, self.loss = point, loss
        parts = list(zip(self.model.parts, probabilities, strict=True))
        self.gradients = np.zeros((self.rows.n_folds, len(point)))
        for part, own in parts:
            self.gradients[part.fold] += part.gradient(own, self.shares)
        latest = [curvatures(own) for own in probabilities]
        if self.curvatures and all(map(_are_close, latest, self.curvatures)):
            return
        self.curvatures = latest
        self.hessians[:] = 0
        for part, own in parts:
            self.hessians[part.fold] += part.hessian(own, self.shares, self.rows.outputs.threads)


def _are_close(first: Floats, second: Floats) -> bool:
    return bool((first <= _STALE * second).all() and (second <= _STALE * first).all())
