"""A stack's default estimator: ridge or logistic regression, with a cross-validated penalty."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge

from bagblend.rules._held_out import HeldOut
from bagblend.rules._least_squares import LeastSquares, SquaredErrors
from bagblend.rules._outputs import Floats, Numbers
from bagblend.rules._penalty import Refitting, candidates, choose_l2, minimize
from bagblend.rules._softmax import assess, score_slopes

_STRONGEST = 4.0


def fit_ridge(inputs: Floats, rows: HeldOut) -> tuple[Any, float]:
    """Return ridge regression, fitted to standardised ``inputs``, and its penalty."""
    target = (rows.target - rows.shares() @ rows.target) / (np.ptp(rows.target) or 1)
    scaled = replace(rows, outputs=Numbers(inputs, n_jobs=rows.outputs.n_jobs), target=target)
    # RidgeCV would split groups, and a Ridge for each fold takes several times as long.
    errors = SquaredErrors(scaled, by_fold=True, ridge=True)
    solver = LeastSquares(errors, np.zeros(inputs.shape[1]), positive=False, fit_intercept=True)
    l2 = choose_l2(solver, rows, candidates(len(rows), _STRONGEST))[0]
    return Ridge(l2).fit(inputs, rows.target, rows.shares()), l2


def fit_logistic(inputs: Floats, rows: HeldOut) -> tuple[Any, float]:
    """Return logistic regression, fitted to standardised ``inputs``, and its penalty."""
    seen, codes = np.unique(rows.target, return_inverse=True)
    if len(seen) == 1:
        return DummyClassifier().fit(inputs, rows.y), 0.0
    solver = _Logistic(inputs, replace(rows, target=codes), 1 if len(seen) == 2 else len(seen))
    l2 = choose_l2(solver, rows, candidates(len(rows), _STRONGEST))[0]
    table = solver.solve(l2).reshape(solver.planes, -1)
    # scikit-learn starts at the optimum, and so only confirms it. The scale of the weights sets the
    # penalty, whose own parameter has different names in different releases.
    model = LogisticRegression(max_iter=10_000, warm_start=True)
    model.coef_, model.intercept_ = table[:, :-1] @ solver.axes.T, table[:, -1]
    return model.fit(inputs, rows.y, rows.shares() / (2 * l2)).set_params(warm_start=False), l2


class _Logistic(Refitting):
    """Logistic regression on the inputs' principal axes.

    Members agree, so the axes' variances differ widely. Scaling each by its curvature lets L-BFGS
    converge in a few steps, and faster than scikit-learn's. The parameters are
    (n_planes, n_axes + 1), the intercepts last.
    """

    def __init__(self, inputs: Floats, rows: HeldOut, planes: int) -> None:
        tall = len(inputs) >= inputs.shape[1]
        self.axes = np.linalg.eigh(inputs.T @ inputs)[1] if tall else np.linalg.qr(inputs.T)[0]
        self.columns = np.vstack([self.axes.T @ inputs.T, np.ones(len(rows))])
        self.planes, self.variances = planes, self.columns**2 @ rows.shares()
        # A class that the other folds lack would cost every penalty an endless loss.
        spread = np.bincount(np.unique(rows.target * rows.n_folds + rows.folds) // rows.n_folds)
        self.judged = spread[rows.target] > 1
        super().__init__(rows, np.zeros(planes * len(self.columns)))

    def fold_loss(self, parameters: Floats, fold: int) -> float:
        scores = parameters.reshape(self.planes, -1) @ self.columns
        return self.rows.fold_sum(assess(scores, self.rows.target)[0] * self.judged, fold)

    def fit(self, l2: float, without_fold: int | None, start: Floats) -> Floats:
        shares, target = self.rows.shares(without_fold), self.rows.target
        strengths = np.append(np.full(len(self.columns) - 1, l2), 0.0)
        table = start.reshape(self.planes, -1)
        chances = assess(table @ self.columns, target)[1]
        curvature = (chances * (1 - chances)).mean(axis=0) @ shares + 1e-8
        scales = np.sqrt(curvature * self.variances + 2 * strengths)

        def objective(scaled: Floats) -> tuple[float, Floats]:
            table = scaled.reshape(self.planes, -1) / scales
            losses, probabilities = assess(table @ self.columns, target)
            pull = strengths * table
            gradient = score_slopes(probabilities, target, shares) @ self.columns.T + 2 * pull
            return float(losses @ shares + np.vdot(pull, table)), (gradient / scales).ravel()

        scaled = minimize(objective, (table * scales).ravel(), rough=without_fold is not None)
        return np.asarray(scaled.reshape(self.planes, -1) / scales).ravel()
