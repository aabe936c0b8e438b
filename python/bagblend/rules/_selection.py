"""Rules that choose members by a metric."""

from functools import partial

import numpy as np

from bagblend._parameters import check_count
from bagblend._scoring import Metric, Scoring
from bagblend.rules._base import FixedWeights
from bagblend.rules._class_searches import (
    AucSearch,
    LogLossSearch,
    TwoClassAccuracySearch,
    accuracy_weights,
)
from bagblend.rules._held_out import HeldOut
from bagblend.rules._metrics import SQUARED_ERRORS, as_scored
from bagblend.rules._outputs import ClassOutputs, Floats, Votes
from bagblend.rules._searches import BrierSearch, MetricSearch, Search, SquaredErrorSearch


class Best(FixedWeights):
    """The one member with the best score; the first, among equals.

    Parameters
    ----------
    scoring : str, scorer or function, optional
        A scikit-learn metric's name, a scorer, or ``metric(y_true, y_pred)``. By default squared
        error for numbers, log loss for probabilities, and accuracy for votes.

    Examples
    --------
    >>> from bagblend.rules import Best
    >>> Best().fit([[0, 1], [5, 2], [9, 4]], [1, 2, 3]).weights_
    array([0., 1.])
    """

    def __init__(self, scoring: Scoring | None = None) -> None:
        self.scoring = scoring

    def _learn(self, rows: HeldOut) -> None:
        self._set_average(_select(rows, self.scoring, n_steps=1))


class Greedy(FixedWeights):
    """Forward selection with replacement.

    Each step adds the member that gives the plain average the best score. The answer is the
    earliest step with the best score of all, so it is never worse than `Best` on these rows.

    Parameters
    ----------
    scoring : str, scorer or function, optional
        A scikit-learn metric's name, a scorer, or ``metric(y_true, y_pred)``. By default squared
        error for numbers, log loss for probabilities, and the Brier score of the vote shares for
        votes. Those are fast, as are the names "r2", "neg_root_mean_squared_error", "accuracy",
        "balanced_accuracy" and "roc_auc"; any other is called once per member and step.
    n_steps : int, default=100
        The most members that the average may hold, counting repeats.

    Attributes
    ----------
    weights_ : ndarray of shape (n_members,)
        Each member's share of the steps.

    Examples
    --------
    >>> from bagblend.rules import Greedy
    >>> Greedy().fit([[0, 4], [1, 5], [2, 6]], [1, 2, 3]).weights_
    array([0.75, 0.25])
    """

    def __init__(self, scoring: Scoring | None = None, n_steps: int = 100) -> None:
        self.scoring = scoring
        self.n_steps = n_steps

    def _check_parameters(self, n_members: int) -> None:
        check_count("n_steps", self.n_steps)

    def _learn(self, rows: HeldOut) -> None:
        self._set_average(_select(rows, self.scoring, self.n_steps))


def _select(rows: HeldOut, scoring: Scoring | None, n_steps: int) -> Floats:
    """Return how often each member is in the best blend."""
    metric, rows = (None, rows) if scoring is None else as_scored(scoring, rows)
    search = _start_search(rows, metric, n_steps)
    chosen: list[int] = []
    scores = []
    for _ in range(n_steps):
        if chosen:
            search.add(chosen[-1])
        candidates = search.scores()
        if np.isnan(candidates).all():
            raise ValueError(f"The metric {scoring!r} is NaN for every member on these rows.")
        chosen.append(_first_best(candidates))
        scores.append(candidates[chosen[-1]])
    single, best = (
        np.bincount(chosen[:size], minlength=rows.outputs.n_members).astype(np.float64)
        for size in (1, _first_best(np.array(scores)) + 1)
    )
    if metric is None or rows.classes is None or best.sum() == 1:
        return best
    # A search's running sums may round a tie otherwise than prediction does, which has the say.
    finalists = [rows.score(metric, rows.outputs.average(counts)) for counts in (single, best)]
    return single if finalists[0] >= finalists[1] else best


def _start_search(rows: HeldOut, metric: Metric | None, n_steps: int) -> Search:
    """Return the fastest search for this metric; None means the default one."""
    outputs = rows.outputs
    if not isinstance(outputs, ClassOutputs):
        if metric is None or metric.name in SQUARED_ERRORS:
            return SquaredErrorSearch(rows, n_steps)
    elif metric is None:
        return (BrierSearch if isinstance(outputs, Votes) else LogLossSearch)(rows, outputs)
    elif metric.name in ("neg_brier_score", "neg_log_loss"):
        return (LogLossSearch if metric.name == "neg_log_loss" else BrierSearch)(rows, outputs)
    elif metric.name in ("accuracy", "balanced_accuracy"):
        weights = accuracy_weights(rows, balanced=metric.name == "balanced_accuracy")
        if len(outputs.classes) == 2:
            return TwoClassAccuracySearch(rows, weights)
        return MetricSearch(rows, lambda blend: weights @ (blend.argmax(axis=1) == rows.target))
    elif metric.name == "roc_auc" and len(outputs.classes) == 2 and np.ptp(rows.target) > 0:
        return AucSearch(rows, outputs)
    return MetricSearch(rows, partial(rows.score, metric))


def _first_best(scores: Floats) -> int:
    # Scores that differ by rounding alone are equal, so the order of a sum decides nothing.
    top = np.nanmax(scores)
    return int(np.argmax(scores >= (top - 1e-13 * abs(top) if np.isfinite(top) else top)))
