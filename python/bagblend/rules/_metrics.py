"""A rule's own ``scoring``, which may be a metric of two classes even if it blends numbers."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend._scoring import Metric, Scoring, check_scoring
from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import Floats, Probabilities

#: The names of metrics that rank blends of numbers as squared error does.
SQUARED_ERRORS = ("neg_mean_squared_error", "neg_root_mean_squared_error", "r2")


def check_rule_scoring(
    scoring: Scoring,
    target: NDArray[Any],
    y: NDArray[Any],
    classes: NDArray[Any] | None,
    weights: Floats | None,
    X: Any,
) -> Metric:
    """Return the metric; of two classes if it refuses numbers and ``y`` has two values."""
    try:
        return check_scoring(scoring, target, classes, weights, X)
    except ValueError:
        labels, codes = np.unique(y, return_inverse=True)
        if classes is not None or len(labels) != 2:
            raise
    return check_scoring(scoring, codes, labels, weights, X)


def as_scored(scoring: Scoring, rows: HeldOut) -> tuple[Metric, HeldOut]:
    """Return the metric and the rows, as classes if they hold numbers and it needs classes.

    Numbers from 0 to 1 are the second label's probability. Numbers between the labels are split
    midway, and any others at 0.
    """
    weights = None if rows.sample_weight is None else rows.weights
    metric = check_rule_scoring(
        scoring, rows.target, rows.y, rows.classes, weights, rows.scorer_features
    )
    if metric.classes is None or rows.classes is not None:
        return metric, rows
    levels, codes = np.unique(rows.target, return_inverse=True)
    values = rows.outputs.values.astype(np.float64, copy=False)
    low, high = values.min(), values.max()
    if low < 0 or high > 1:
        cut = levels.mean() if levels[0] <= low and high <= levels[1] else 0.0
        values = 0.5 + (values - cut) / (2 * max(high - cut, cut - low) or 1.0)
    pairs = np.stack([1 - values, values], axis=2)
    outputs = Probabilities(pairs, metric.classes, n_jobs=rows.outputs.n_jobs)
    return metric, replace(rows, outputs=outputs, target=codes)
