"""The data that a bag was trained on, and the error that out-of-bag diagnostics measure there."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_classifier
from sklearn.exceptions import UndefinedMetricWarning

from bagblend import _core
from bagblend._bagging.base import Bagging
from bagblend._inputs import count_rows, take_rows
from bagblend._scoring import Scoring, check_scoring
from bagblend.diagnostics._ensembles import (
    Floats,
    check_ensemble,
    core_dataset,
    perfect_estimate,
    read_target,
)

Rows = NDArray[np.intp]

_CORE_LOSSES = {None: "squared", "accuracy": "error_rate"}
_CORE_REGRESSION_LOSSES = {None: "squared", "neg_mean_squared_error": "squared"}


class TrainingRows:
    """A bag's checked training rows."""

    def __init__(self, bag: Bagging, X: Any, y: ArrayLike, scoring: Scoring | None) -> None:
        if not isinstance(bag, Bagging):
            raise TypeError(
                "Out-of-bag results need bagblend's BaggingClassifier or BaggingRegressor, not "
                f"{type(bag).__module__}.{type(bag).__name__}."
            )
        bag._require_training_rows("An out-of-bag result")
        if X is None or y is None:
            raise ValueError("Out-of-bag results need the X and y that the bag was trained on.")
        self.bag, self.table = bag, check_ensemble(bag, X)
        self.members = bag._members
        n_rows, weights = self.members.plan.n_rows, self.members.plan.weights
        if count_rows(self.table) != n_rows:
            raise ValueError(
                f"Out-of-bag results need the {n_rows} rows that the bag was trained on, but X "
                f"has {count_rows(self.table)}."
            )
        self.weights = np.ones(n_rows) if weights is None else weights / weights.max()
        self.target = read_target(bag, self.table, y, weights)
        self.prepared = self.members.prepare(self.table)

        self._scoring, self._metric = scoring, None
        # Weights of 0 and 1 only drop rows, so a scorer need not take them.
        self._given_weights = None if weights is None or np.isin(weights, (0, 1)).all() else weights
        if scoring is not None:
            target, *rest = self._scorer_inputs(np.flatnonzero(self.weights))
            self._metric = check_scoring(scoring, target, bag._classes, *rest)
        self.metric, self._best_score = _name_and_best_score(scoring, is_classifier(bag))
        # The core checks the data that it is given.
        if self.for_core() is None:
            found = self.members.fingerprint_of(self.table, self.target)
            _core.check_training_fingerprint(self.members.fingerprint, found)

    def for_core(self) -> tuple[_core.Bag, _core.Dataset, str] | None:
        """Return the bag, its data and the loss, if the core can measure this error by itself."""
        bag = self.members.native_bag
        if bag is None or callable(self._scoring):
            return None
        loss = (_CORE_LOSSES if bag.n_classes else _CORE_REGRESSION_LOSSES).get(self._scoring)
        return None if loss is None else (bag, core_dataset(bag, self.prepared, self.target), loss)

    def error(self, estimate: Floats, rows: Rows) -> float:
        """Return the error of an estimate of these rows, or NaN if they do not define it."""
        if self._metric is None:
            misses = estimate - perfect_estimate(self.bag, self.target[rows])
            squares = np.square(misses).reshape(len(rows), -1).sum(axis=1)
            return float(np.average(squares, weights=self.weights[rows]))
        try:
            return self._best_score - self._metric.score(estimate, *self._scorer_inputs(rows))
        except ValueError:
            # The metric has scored all the rows, but these may lack a class that it needs.
            if is_classifier(self.bag) and len(set(self.target[rows])) < estimate.shape[1]:
                return np.nan
            raise

    def _scorer_inputs(self, rows: Rows) -> tuple[NDArray[Any], Floats | None, Any]:
        weights = None if self._given_weights is None else self._given_weights[rows]
        table = take_rows(self.table, rows) if callable(self._scoring) else None
        return self.target[rows], weights, table


def _name_and_best_score(scoring: Scoring | None, classify: bool) -> tuple[str, float]:
    """Return what the error is called, and the score from which it counts down."""
    if scoring is None:
        return "Brier score" if classify else "mean squared error", 0
    if not isinstance(scoring, str):
        return "negated score", 0
    if scoring.startswith("neg_"):
        return scoring.removeprefix("neg_").replace("_", " "), 0
    return "error rate" if scoring == "accuracy" else f"1 - {scoring}", 1


@contextmanager
def on_few_rows() -> Iterator[None]:
    """Silence metrics about rows too few to define them, which are to be expected."""
    with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
        warnings.filterwarnings("ignore", category=UserWarning, module="sklearn.metrics")
        yield


def too_few_rows() -> ValueError:
    """Return the error for a bag whose members leave out too little to measure anything."""
    return ValueError(
        "The members leave out too few rows for out-of-bag results. "
        "Set bootstrap=True, or lower max_samples."
    )
