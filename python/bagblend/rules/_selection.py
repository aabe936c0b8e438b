"""Rules that choose members by a metric."""

from typing import Any

import numpy as np

from bagblend._parameters import check_count
from bagblend.rules._base import FixedWeights
from bagblend.rules._class_searches import (
    AccuracySearch,
    AucSearch,
    LogLossSearch,
    TwoClassAccuracySearch,
)
from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import ClassOutputs, Floats, Votes
from bagblend.rules._scoring import as_scored, check_optional_scoring
from bagblend.rules._searches import BrierSearch, Search, SquaredErrorSearch

_SQUARED_ERRORS = (None, "neg_mean_squared_error", "neg_root_mean_squared_error", "r2")


class Best(FixedWeights):
    """The one member with the best score; the first, among equals.

    Parameters
    ----------
    scoring : str or scorer, optional
        Any scikit-learn metric. By default squared error for numbers, log loss for
        probabilities, and accuracy for votes.
    """

    def __init__(self, scoring: Any = None) -> None:
        self.scoring = scoring

    def _check_parameters(self, n_members: int) -> None:
        check_optional_scoring(self.scoring)

    def _learn(self, rows: HeldOut) -> None:
        self._set_average(_select(rows, self.scoring, n_steps=1))


class Greedy(FixedWeights):
    """Forward selection with replacement.

    Each step adds the member that gives the plain average the best score. The answer is the
    earliest step with the best score of all, so it is never worse than `Best` on these rows.

    Parameters
    ----------
    scoring : str or scorer, optional
        Any scikit-learn metric. By default squared error for numbers, log loss for
        probabilities, and the Brier score of the vote shares for votes. Those are fast, as are
        the names "r2", "neg_root_mean_squared_error", "accuracy", "balanced_accuracy" and
        "roc_auc"; any other is called once a member and step.
    n_steps : int, default=100

    Attributes
    ----------
    weights_ : ndarray of shape (n_members,)
        Each member's share of the steps.
    """

    def __init__(self, scoring: Any = None, n_steps: int = 100) -> None:
        self.scoring = scoring
        self.n_steps = n_steps

    def _check_parameters(self, n_members: int) -> None:
        check_optional_scoring(self.scoring)
        check_count("n_steps", self.n_steps)

    def _learn(self, rows: HeldOut) -> None:
        self._set_average(_select(rows, self.scoring, self.n_steps))


def _select(rows: HeldOut, scoring: Any, n_steps: int) -> Floats:
    """Return how often each member is in the best blend."""
    search = _start_search(rows, scoring, n_steps)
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
    best = chosen[: _first_best(np.array(scores)) + 1]
    return np.bincount(best, minlength=rows.outputs.n_members).astype(np.float64)


def _start_search(rows: HeldOut, scoring: Any, n_steps: int) -> Search:
    """Return the fastest search for this metric; None means the default one."""
    rows = as_scored(scoring, rows)
    outputs = rows.outputs
    if not isinstance(outputs, ClassOutputs):
        squared = scoring in _SQUARED_ERRORS
        return SquaredErrorSearch(rows, n_steps) if squared else Search(rows, scoring)
    if scoring is None:
        scoring = "neg_brier_score" if isinstance(outputs, Votes) else "neg_log_loss"
    if scoring == "neg_brier_score":
        return BrierSearch(rows, outputs)
    if scoring == "neg_log_loss":
        return LogLossSearch(rows, outputs)
    if scoring in ("accuracy", "balanced_accuracy"):
        search = TwoClassAccuracySearch if len(outputs.classes) == 2 else AccuracySearch
        return search(rows, outputs, scoring)
    if scoring == "roc_auc" and len(outputs.classes) == 2 and np.ptp(rows.target) > 0:
        return AucSearch(rows, outputs)
    return Search(rows, scoring)


def _first_best(scores: Floats) -> int:
    # Scores that differ by rounding alone are equal, so the order of a sum decides nothing.
    top = np.nanmax(scores)
    return int(np.argmax(scores >= (top - 1e-13 * abs(top) if np.isfinite(top) else top)))
