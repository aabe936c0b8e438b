"""Gives probabilities to members that have only ``decision_function``, such as an SVM."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from bagblend._estimator import log_of
from bagblend._inputs import label_codes
from bagblend._members import predict_probabilities
from bagblend._members.own_scores import own_scores, scores_classes
from bagblend.rules._outputs import Floats, Rows

# The least and greatest size of scaled scores. Beyond, probabilities would round together.
_SIZES = (0.01, 10.0)


def predict_scores(estimator: Any, X: Any, classes: NDArray[Any]) -> Floats:
    """Return (n_rows, n_classes) scores, with -inf for a class that the estimator rules out."""
    if not hasattr(estimator, "decision_function") or not scores_classes(estimator):
        return log_of(predict_probabilities(estimator, X, classes))
    own = own_scores(estimator, X)
    if own.size == len(own):
        own = np.column_stack([np.zeros(len(own)), own])
    scores = np.full((len(own), len(classes)), -np.inf)
    scores[:, label_codes(estimator.classes_, classes)] = own
    return scores


def to_probabilities(scores: Floats, scale: float) -> Floats:
    """Return softmax(scale × scores)."""
    return np.asarray(softmax(scale * scores, axis=1))


def fit_scale(scores: Floats, target: Rows, weights: Floats | None) -> float:
    """Return the scale of least log loss on held-out rows (temperature scaling)."""
    gaps = scores.max(axis=1, keepdims=True) - scores
    gaps = gaps[np.isfinite(gaps) & (gaps > 0)]
    rows = np.flatnonzero(np.isfinite(scores[np.arange(len(target)), target]))
    if not len(gaps) or not len(rows):
        return 1.0

    def loss(log_scale: float) -> float:
        own = log_softmax(np.exp(log_scale) * scores, axis=1)[rows, target[rows]]
        return -float(np.average(own, weights=None if weights is None else weights[rows]))

    bounds = np.log(np.divide(_SIZES, gaps.mean()))
    return float(np.exp(minimize_scalar(loss, bounds=bounds, options={"xatol": 1e-3}).x))
