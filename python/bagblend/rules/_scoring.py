"""Applies scikit-learn's scorers to predictions that are already made."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import check_scoring

from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import ClassOutputs, Floats, Probabilities

# Where scikit-learn's log loss clips.
SMALLEST_LIKELIHOOD = np.finfo(np.float64).eps


class _KnownNumbers(RegressorMixin, BaseEstimator):
    def __init__(self, estimate: Floats) -> None:
        self.estimate = estimate

    def predict(self, X: Any) -> Floats:
        return self.estimate


class _KnownClasses(ClassifierMixin, BaseEstimator):
    def __init__(self, estimate: Floats, classes: NDArray[Any]) -> None:
        self.estimate = estimate
        self.classes = self.classes_ = classes

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.classes_[self.estimate.argmax(axis=1)])

    def predict_proba(self, X: Any) -> Floats:
        return self.estimate


def _scorer(scoring: Any) -> Any:
    """Return the scorer for a name or a callable."""
    if not (isinstance(scoring, str) or callable(scoring)):
        raise ValueError(
            f"scoring must be the name of one scikit-learn metric, or a scorer, not {scoring!r}."
        )
    return check_scoring(scoring=scoring)


def check_optional_scoring(scoring: Any) -> None:
    """Refuse anything but None, a metric's name or a scorer."""
    if scoring is not None:
        _scorer(scoring)


def score_estimate(scoring: Any, estimate: Floats, rows: HeldOut) -> float:
    """Score one member's or a blend's estimate of these rows. Higher is better."""
    weights = {} if rows.sample_weight is None else {"sample_weight": rows.weights}
    X = rows.outputs.values if rows.X is None else rows.X
    if not isinstance(rows.outputs, ClassOutputs):
        return float(_scorer(scoring)(_KnownNumbers(estimate), X, rows.target, **weights))
    classes = rows.outputs.classes
    if scoring == "neg_log_loss":
        # The scorer itself refuses rows that lack a class, and takes longer than many members.
        own = estimate[np.arange(len(rows)), rows.target]
        return float(np.average(np.log(own.clip(SMALLEST_LIKELIHOOD)), weights=rows.weights))
    return float(_scorer(scoring)(_KnownClasses(estimate, classes), X, rows.y, **weights))


def as_scored(scoring: Any, rows: HeldOut) -> HeldOut:
    """Return the rows as classes if they hold numbers for two labels and the metric needs classes.

    Numbers from 0 to 1 are the second label's probability. Numbers between the labels are split
    midway, and any others at 0.
    """
    if isinstance(rows.outputs, ClassOutputs) or scoring in (None, "neg_mean_squared_error"):
        return rows
    levels, first, codes = np.unique(rows.target, return_index=True, return_inverse=True)
    if len(levels) != 2 or _scores_numbers(_scorer(scoring), rows):
        return rows
    values = rows.outputs.values.astype(np.float64, copy=False)
    low, high = values.min(), values.max()
    if low < 0 or high > 1:
        cut = levels.mean() if levels[0] <= low and high <= levels[1] else 0.0
        values = 0.5 + (values - cut) / (2 * max(high - cut, cut - low) or 1.0)
    pairs = np.stack([1 - values, values], axis=2)
    outputs = Probabilities(pairs, rows.y[first], n_jobs=rows.outputs.n_jobs)
    return replace(rows, outputs=outputs, target=codes)


def _scores_numbers(scorer: Any, rows: HeldOut) -> bool:
    """A scorer does not say what it takes, but one for classes refuses a regressor's fractions."""
    try:
        score_estimate(scorer, rows.target + np.pi / 8, rows)
    except (AttributeError, ValueError):
        return False
    return True
