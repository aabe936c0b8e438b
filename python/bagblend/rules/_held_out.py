"""The held-out rows that a rule learns from, and their folds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend._inputs import take_rows
from bagblend._scoring import Metric
from bagblend.rules._outputs import ClassOutputs, Floats, Outputs, Rows

MAX_FOLDS = 5


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Checked rows that no member trained on. None has weight zero."""

    outputs: Outputs
    # Numbers, or positions among the outputs' classes.
    target: NDArray[Any]
    # The target as the user gave it, for scorers and final estimators.
    y: NDArray[Any]
    X: Any = None
    sample_weight: Floats | None = None
    groups: Rows | None = None

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: Rows) -> "HeldOut":
        """Return the rows at these positions."""
        parts = (self.target, self.y, self.X, self.sample_weight, self.groups)
        taken: list[Any] = [None if part is None else take_rows(part, rows) for part in parts]
        return HeldOut(self.outputs.take(rows), *taken)

    @property
    def classes(self) -> NDArray[Any] | None:
        return self.outputs.classes if isinstance(self.outputs, ClassOutputs) else None

    @property
    def scorer_features(self) -> Any:
        """What a scorer gets as ``X``."""
        return self.outputs.values if self.X is None else self.X

    def score(self, metric: Metric, estimate: Floats) -> float:
        """Score one member's or a blend's estimate of these rows. Higher is better."""
        weights = None if self.sample_weight is None else self.weights
        return metric.score(estimate, self.target, weights, self.scorer_features)

    @cached_property
    def weights(self) -> Floats:
        """Row weights of at most 1, so that their scale is irrelevant and sums cannot overflow."""
        if self.sample_weight is None:
            return np.ones(len(self))
        return self.sample_weight / float(self.sample_weight.max())

    @cached_property
    def folds(self) -> Rows:
        """Each row's fold: shuffled, the same on every call, and never splitting a group."""
        units = np.arange(len(self))
        if self.groups is not None and np.ptp(self.groups) > 0:
            units = np.unique(self.groups, return_inverse=True)[1]
        return np.random.default_rng(0).permutation(int(units.max()) + 1)[units] % MAX_FOLDS

    @cached_property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1

    def fold_sum(self, values: Floats, fold: int) -> float:
        """Return the weighted sum of one fold's ``values``, which has an entry for every row."""
        return float(values @ (self.weights * (self.folds == fold)))

    def shares(self, without_fold: int | None = None) -> Floats:
        """Return row weights that sum to 1, and are 0 in the given fold."""
        weights = self.weights
        if without_fold is not None:
            weights = weights * (self.folds != without_fold)
        return weights / float(weights.sum())
