"""The data that a bag was trained on, as out-of-bag diagnostics need it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier

from bagblend import _core
from bagblend._bagging.base import Bagging
from bagblend._bagging.sampling import left_out_rows
from bagblend._inputs import count_rows
from bagblend.diagnostics._ensembles import (
    Floats,
    check_ensemble,
    native_members,
    read_answers,
    squared_lengths,
)


class TrainingRows:
    """A bag's checked training rows. For native members, the core compares their fingerprint."""

    def __init__(self, bag: Any, X: Any, y: Any) -> None:
        if not isinstance(bag, Bagging):
            raise TypeError(
                "Out-of-bag results need bagblend's BaggingClassifier or BaggingRegressor, not "
                f"{type(bag).__module__}.{type(bag).__name__}."
            )
        bag._require_training_rows("An out-of-bag result")
        if X is None or y is None:
            raise ValueError("Out-of-bag results need the X and y that the bag was trained on.")
        self.table = check_ensemble(bag, X)
        self.plan = bag._members.plan
        if count_rows(self.table) != self.plan.n_rows:
            raise ValueError(
                f"Out-of-bag results need the {self.plan.n_rows} rows that the bag was trained "
                f"on, but X has {count_rows(self.table)}."
            )
        weights = self.plan.weights
        self.weights = np.ones(self.plan.n_rows) if weights is None else weights / weights.max()
        self.answers = read_answers(bag, self.table, y, weights)
        self.classify = is_classifier(bag)
        self.metric = "error rate" if self.classify else "mean squared error"
        if native_members(bag) is None:
            found = bag._members.fingerprint_of(self.table, self.answers)
            _core.check_training_fingerprint(bag._model.fingerprint, found)

    def left_out(self, member: int) -> NDArray[np.intp]:
        """Return, ascending, the rows of positive weight that are not in a member's sample."""
        return left_out_rows(self.plan, member)

    def errors(self, estimates: Floats, rows: NDArray[np.intp]) -> Floats:
        """Return these rows' weighted 0/1 or squared errors."""
        answers = self.answers[rows]
        if self.classify:
            return np.asarray(self.weights[rows] * (estimates.argmax(axis=1) != answers))
        return self.weights[rows] * squared_lengths(estimates - answers)


def too_few_rows() -> ValueError:
    """Return the error for a bag whose members leave out too little to measure anything."""
    return ValueError(
        "The members leave out too few rows for out-of-bag results. "
        "Set bootstrap=True, or lower max_samples."
    )
