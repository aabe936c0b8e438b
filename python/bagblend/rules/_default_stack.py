"""A stack's default estimator: ridge or logistic regression, with a cross-validated penalty.

The search for the penalty shares work between its fits, which scikit-learn's own cannot.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge

from bagblend.rules._gram import grams_by_fold
from bagblend.rules._held_out import HeldOut
from bagblend.rules._log_loss import fit_softmax
from bagblend.rules._outputs import Floats
from bagblend.rules._penalty import candidates, choose_l2, fit_by_refitting, minimize
from bagblend.rules._softmax import Softmax, assess, score_slopes

_STRONGEST = 4.0


def fit_ridge(inputs: Floats, rows: HeldOut) -> Any:
    """Return ridge regression, fitted to standardised ``inputs``."""
    ridges = fold_ridges(inputs, rows) if rows.n_folds > 1 else []
    penalties = candidates(len(rows), _STRONGEST, weakest=1e-3)
    l2 = choose_l2(rows, penalties, lambda l2: sum(ridge.held_out_loss(l2) for ridge in ridges))
    return Ridge(alpha=l2).fit(inputs, rows.target, rows.shares())


def fit_logistic(inputs: Floats, rows: HeldOut) -> Any:
    """Return logistic regression, fitted to standardised ``inputs``."""
    seen, codes = np.unique(rows.target, return_inverse=True)
    if len(seen) == 1:
        return DummyClassifier().fit(inputs, rows.y)
    rows, penalties = replace(rows, target=codes), candidates(len(rows), _STRONGEST)
    if len(seen) == 2:
        zeros = np.zeros(inputs.shape[1])
        binary = Softmax(rows, inputs.__getitem__, 2, zeros, positive=False, fit_intercept=True)
        solution, l2 = fit_softmax(binary, "auto", penalties)
        table = solution[np.newaxis]
    else:
        multinomial = _Multinomial(inputs, rows, len(seen))
        solution, l2 = fit_by_refitting(multinomial, rows, "auto", penalties)
        table = multinomial.unrotated(solution)
    # scikit-learn starts at the optimum, and so only confirms it.
    model = LogisticRegression(C=0.5 / l2, max_iter=10_000, warm_start=True)
    model.coef_, model.intercept_ = table[:, :-1], table[:, -1]
    return model.fit(inputs, rows.y, rows.shares()).set_params(warm_start=False)


class _FoldRidge:
    """Ridge regression without one fold. One eigendecomposition serves every penalty.

    Both arguments have the columns [inputs, target, 1], times the roots of the rows' weights.
    """

    def __init__(self, trained: Floats, tested: Floats) -> None:
        trained = trained / np.linalg.norm(trained[:, -1])
        means = trained[:, -1] @ trained
        trained, tested = (part - np.outer(part[:, -1], means) for part in (trained, tested))
        inputs, target, held_out = trained[:, :-2], trained[:, -2], tested[:, :-2]
        if len(inputs) >= inputs.shape[1]:
            self.variances, axes = np.linalg.eigh(inputs.T @ inputs)
            self.pulls = target @ inputs @ axes
        else:
            self.variances, axes = np.linalg.eigh(inputs @ inputs.T)
            self.pulls, held_out = target @ axes, held_out @ inputs.T
        self.inputs, self.target = held_out @ axes, tested[:, -2]

    def held_out_loss(self, l2: float) -> float:
        errors = self.inputs @ (self.pulls / (self.variances + l2)) - self.target
        return float(errors @ errors)


def fold_ridges(inputs: Floats, rows: HeldOut) -> list[_FoldRidge]:
    """Return a ridge regression without each fold, of the target over its range."""
    target = (rows.target - rows.shares() @ rows.target) / (np.ptp(rows.target) or 1)
    basis, folds = np.column_stack([target, np.ones(len(rows))]), range(rows.n_folds)
    if len(rows) > 2 * rows.n_folds * inputs.shape[1]:
        # Least squares sees rows only through their Gram matrix, so its square root stands in.
        terms: dict[str, Any] = {"basis": basis, "lines": np.zeros((2, inputs.shape[1]))}
        threads = rows.outputs.threads
        grams = grams_by_fold(inputs, rows.weights, rows.folds, rows.n_folds, threads, **terms)
        parts = [(axes * np.sqrt(sizes.clip(0))).T for sizes, axes in map(np.linalg.eigh, grams)]
    else:
        weighted = np.hstack([inputs, basis]) * np.sqrt(rows.weights)[:, np.newaxis]
        parts = [weighted[rows.folds == fold] for fold in folds]
    return [_FoldRidge(np.vstack(parts[:fold] + parts[fold + 1 :]), parts[fold]) for fold in folds]


class _Multinomial:
    """Logistic regression for three or more classes, on the inputs' principal axes.

    Members agree, so the axes' variances differ widely. Scaling each by its curvature lets L-BFGS
    converge in a few steps. The parameters are (n_classes, n_axes + 1), the intercepts last.
    """

    def __init__(self, inputs: Floats, rows: HeldOut, n_classes: int) -> None:
        self.rows, self.n_classes = rows, n_classes
        tall = len(inputs) >= inputs.shape[1]
        self.axes = np.linalg.eigh(inputs.T @ inputs)[1] if tall else np.linalg.qr(inputs.T)[0]
        self.columns = np.vstack([self.axes.T @ inputs.T, np.ones(len(rows))])
        self.variances = self.columns**2 @ rows.shares()
        self.start = np.zeros(n_classes * len(self.columns))
        # A class that the other folds lack would cost every penalty an endless loss.
        spread = np.bincount(np.unique(rows.target * rows.n_folds + rows.folds) // rows.n_folds)
        self.judged = spread[rows.target] > 1

    def unrotated(self, parameters: Floats) -> Floats:
        table = parameters.reshape(self.n_classes, -1)
        return np.column_stack([table[:, :-1] @ self.axes.T, table[:, -1]])

    def fold_loss(self, parameters: Floats, fold: int) -> float:
        scores = parameters.reshape(self.n_classes, -1) @ self.columns
        return self.rows.fold_sum(assess(scores, self.rows.target)[0] * self.judged, fold)

    def solve(self, l2: float, without_fold: int | None, start: Floats, *, rough: bool) -> Floats:
        shares, target = self.rows.shares(without_fold), self.rows.target
        strengths = np.append(np.full(len(self.columns) - 1, l2), 0.0)
        table = start.reshape(self.n_classes, -1)
        chances = assess(table @ self.columns, target)[1]
        curvature = (chances * (1 - chances)).mean(axis=0) @ shares + 1e-8
        scales = np.sqrt(curvature * self.variances + 2 * strengths)

        def objective(scaled: Floats) -> tuple[float, Floats]:
            table = scaled.reshape(self.n_classes, -1) / scales
            losses, probabilities = assess(table @ self.columns, target)
            pull = strengths * table
            gradient = score_slopes(probabilities, target, shares) @ self.columns.T + 2 * pull
            return float(losses @ shares + np.vdot(pull, table)), (gradient / scales).ravel()

        scaled = minimize(objective, (table * scales).ravel(), rough=rough)
        return np.asarray(scaled.reshape(self.n_classes, -1) / scales).ravel()
