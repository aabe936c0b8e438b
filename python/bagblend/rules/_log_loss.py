"""Linear blending of classes: softmax(Σ w_t s_t + b), by penalised log loss.

The *parameters* are the weights, then the intercepts if any. Two classes have one *plane* of
scores, the second's less the first's; more have a plane each.

With few enough parameters Newton's method solves it, and cross-validation is nearly free: each
fold's solution is one Newton step away from the whole one, and the gradient and Hessian are summed
fold by fold anyway. With more, L-BFGS fits each fold and no matrix is formed.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit

from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import ClassOutputs, Floats, Rows
from bagblend.rules._penalty import L2, candidates, choose_l2, fit_by_refitting, minimize
from bagblend.rules._quadratic import Quadratic, grams_by_fold

MAX_NEWTON_PARAMETERS = 600
# A Hessian costs planes × parameters² a row.
_MAX_NEWTON_COST = 10**6
# Keeps the intercepts unique, and finite for a class that no row has.
_INTERCEPT_PENALTY = 1e-10
_MAX_NEWTON_STEPS = 50
_BLOCK_VALUES = 2**22


def fit_log_loss(
    rows: HeldOut, outputs: ClassOutputs, *, positive: bool, fit_intercept: bool, l2: L2
) -> tuple[Floats, Floats, float]:
    """Return the weights, one intercept a class, and the penalty used."""
    model = _Softmax(rows, outputs, positive, fit_intercept)
    size, penalties = len(model.start), candidates(len(rows))
    if size <= MAX_NEWTON_PARAMETERS and model.planes * size**2 <= _MAX_NEWTON_COST:
        parameters, chosen = _Newton(model).fit(l2, penalties)
    else:
        parameters, chosen = fit_by_refitting(model, rows, l2, penalties)
    intercept = np.zeros(len(outputs.classes))
    if fit_intercept:
        intercept[-model.planes :] = parameters[model.n_members :]
    return parameters[: model.n_members], intercept, chosen


class _Softmax:
    def __init__(
        self, rows: HeldOut, outputs: ClassOutputs, positive: bool, fit_intercept: bool
    ) -> None:
        self.rows, self.fit_intercept = rows, fit_intercept
        self.n_members = outputs.n_members
        self.binary = len(outputs.classes) == 2
        self.planes = 1 if self.binary else len(outputs.classes)
        self.bounded = self.n_members if positive else 0
        self.evidence = outputs.evidence()
        intercepts = np.zeros(self.planes if fit_intercept else 0)
        self.start = np.append(np.full(self.n_members, 1 / self.n_members), intercepts)

    def strengths(self, l2: float) -> Floats:
        """Return the penalty on each parameter's squared distance from the start."""
        return np.where(np.arange(len(self.start)) < self.n_members, l2, _INTERCEPT_PENALTY)

    def scores(self, parameters: Floats) -> Floats:
        scores: Floats = (self.evidence @ parameters[: self.n_members]).reshape(-1, self.planes)
        return scores + parameters[self.n_members :] if self.fit_intercept else scores

    def assess(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return each row's loss, and its (n_rows, planes) probabilities."""
        target = self.rows.target
        if self.binary:
            against = scores[:, 0] * (1 - 2.0 * target)
            return np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against))), expit(scores)
        shifted = scores - scores.max(axis=1, keepdims=True)
        powers = np.exp(shifted)
        totals = powers.sum(axis=1, keepdims=True)
        return np.log(totals[:, 0]) - shifted[np.arange(len(target)), target], powers / totals

    def losses(self, parameters: Floats) -> Floats:
        return self.assess(self.scores(parameters))[0]

    def gradients(self, probabilities: Floats, weights: Floats) -> Floats:
        """Return the gradient of the loss summed with each line of (lines, n_rows) ``weights``."""
        planes = np.arange(self.planes) + self.binary
        misses = probabilities - (self.rows.target[:, np.newaxis] == planes)
        weighted = weights[:, :, np.newaxis] * misses
        gradients: Floats = weighted.reshape(len(weights), -1) @ self.evidence
        return np.hstack([gradients, weighted.sum(axis=1)]) if self.fit_intercept else gradients

    def hessians(self, probabilities: Floats) -> Floats:
        """Return the Hessian of each fold's weighted loss."""
        step = max(_BLOCK_VALUES // (self.planes * len(self.start)), 1)
        blocks = (slice(first, first + step) for first in range(0, len(self.rows), step))
        return np.asarray(sum(self._block_hessians(rows, probabilities[rows]) for rows in blocks))

    def _block_hessians(self, rows: slice, chances: Floats) -> Floats:
        cells = self.evidence[rows.start * self.planes : rows.stop * self.planes]
        dense = cells.toarray() if sparse.issparse(cells) else cells
        block: Floats = dense.reshape(len(chances), self.planes, self.n_members)
        if self.fit_intercept:
            shape = (len(chances), self.planes, self.planes)
            block = np.concatenate([block, np.broadcast_to(np.eye(self.planes), shape)], axis=2)
        # A row's Hessian is the covariance of its planes' evidence, under its probabilities.
        if self.binary:
            chances = chances * (1 - chances)
        else:
            block = block - chances[:, np.newaxis] @ block
        return grams_by_fold(
            block.reshape(-1, len(self.start)),
            (chances * self.rows.weights[rows, np.newaxis]).ravel(),
            self.rows.folds[rows].repeat(self.planes),
            self.rows.n_folds,
            self.rows.outputs.threads,
        )

    def solve(self, l2: float, shares: Floats, start: Floats, *, rough: bool) -> Floats:
        strengths = self.strengths(l2)

        def objective(parameters: Floats) -> tuple[float, Floats]:
            losses, probabilities = self.assess(self.scores(parameters))
            shift = parameters - self.start
            gradient = self.gradients(probabilities, shares[np.newaxis])[0]
            return float(losses @ shares + strengths @ shift**2), gradient + 2 * strengths * shift

        return minimize(objective, start, self.bounded, rough=rough)


class _Newton:
    """Holds the loss's expansion at one point, fold by fold. It serves for any penalty."""

    def __init__(self, model: _Softmax) -> None:
        self.model, self.rows = model, model.rows
        folds = np.arange(self.rows.n_folds)
        self.fold_weights = self.rows.weights * (self.rows.folds == folds[:, np.newaxis])
        self.shares = self.rows.shares()
        self._expand_at(model.start, *model.assess(model.scores(model.start)))

    def fit(self, l2: L2, penalties: Floats) -> tuple[Floats, float]:
        chosen = choose_l2(self.rows, penalties, self._loss_of) if l2 == "auto" else float(l2)
        return self._converge(chosen, tolerance=1e-11), chosen

    def _loss_of(self, l2: float) -> float:
        whole = self._converge(l2, tolerance=1e-3)
        folds = np.arange(self.rows.n_folds)
        solutions = np.array([self._step(l2, folds != fold, whole)[0] for fold in folds])
        model, own = self.model, (np.arange(len(self.rows)), slice(None), self.rows.folds)
        scores = model.evidence @ solutions[:, : model.n_members].T
        scores = scores.reshape(len(self.rows), model.planes, -1)[own]
        if model.fit_intercept:
            scores += solutions[self.rows.folds, model.n_members :]
        return float(model.assess(scores)[0] @ self.shares)

    def _converge(self, l2: float, tolerance: float) -> Floats:
        """Step until the next would gain under ``tolerance`` of the loss; return where it ends."""
        model, strengths = self.model, self.model.strengths(l2)
        everything = np.ones(self.rows.n_folds, dtype=bool)
        for _ in range(_MAX_NEWTON_STEPS):
            goal, descent = self._step(l2, everything, self.point)
            value = self.loss + strengths @ (self.point - model.start) ** 2
            if descent <= tolerance * value:
                return goal
            for length in 0.5 ** np.arange(40):
                trial = (1 - length) * self.point + length * goal
                losses, probabilities = model.assess(model.scores(trial))
                reached = losses @ self.shares + strengths @ (trial - model.start) ** 2
                if reached <= value - 0.1 * length * descent:
                    self._expand_at(trial, losses, probabilities)
                    break
            else:
                break
        return self.point

    def _step(self, l2: float, folds: Rows, hint: Floats) -> tuple[Floats, float]:
        """Return the minimum of the expansion over these folds, and the slope of descent to it."""
        strengths = 2 * self.model.strengths(l2)
        mix = folds / self.fold_weights.sum(axis=1)[folds].sum()
        gradient = mix @ self.gradients + strengths * (self.point - self.model.start)
        hessian = np.tensordot(mix, self.hessians, axes=1)
        # Damping lets duplicates be factored. It changes the step, but not where steps end.
        damping = 1e-10 * hessian.diagonal() + 1e-14 * (hessian.diagonal().max() or 1.0)
        np.fill_diagonal(hessian, hessian.diagonal() + strengths + damping)
        quadratic = Quadratic(hessian, hessian @ self.point - gradient, np.zeros(len(hint)))
        goal = quadratic.minimize(self.model.bounded, hint)
        return goal, float(gradient @ (self.point - goal))

    def _expand_at(self, point: Floats, losses: Floats, probabilities: Floats) -> None:
        model = self.model
        self.point, self.loss = point, float(losses @ self.shares)
        self.gradients = model.gradients(probabilities, self.fold_weights)
        self.hessians = model.hessians(probabilities)
