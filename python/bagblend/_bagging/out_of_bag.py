"""Scores a bag's out-of-bag estimates."""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import r2_score

from bagblend._bagging.members import FittedMembers
from bagblend._inputs import take_rows
from bagblend._inputs.training import TrainingData
from bagblend._parameters import check_flag
from bagblend._scoring import Metric, Scoring, check_scoring, is_plain_metric

# With more of the weight unscored than this, the score would describe other data.
_MOST_UNSCORED = 0.5

#: Given the estimates of some training rows, and those rows' positions.
Scorer: TypeAlias = Callable[[NDArray[np.float64], NDArray[np.intp]], float]


@dataclass(frozen=True)
class OutOfBag:
    """What ``oob_score`` leaves on a bag."""

    score: float
    estimates: NDArray[np.float64]
    #: None for classes.
    residuals: NDArray[np.float64] | None
    #: Of the members that left each row out. None for classes, and in release 0.1's models.
    deviations: NDArray[np.float64] | None = None


def check_oob_score(oob_score: bool | Scoring, data: TrainingData) -> Scorer | None:
    """Return the way to score the estimates, or None if they are not wanted."""
    if is_plain_metric(oob_score):
        return partial(_by_function, oob_score, data)
    if isinstance(oob_score, str) or callable(oob_score):
        try:
            metric = check_scoring(oob_score, data.y, data.classes, _real_weights(data), data.table)
        except ValueError as error:
            raise ValueError(f"oob_score: {error}") from error
        return partial(_by_scorer, metric, data)
    name = "oob_score, unless it is a metric's name, a scorer or a function metric(y_true, y_pred),"
    return partial(_by_default, data) if check_flag(name, oob_score) else None


def score_out_of_bag(
    members: FittedMembers, data: TrainingData, scorer: Scorer, n_jobs: int | None
) -> OutOfBag:
    """Estimate the training rows, and score those that have an estimate."""
    residuals = deviations = None
    if data.classes is None:
        estimates, deviations = members.out_of_bag_spread(data.table, n_jobs)
        residuals = data.y - estimates
    else:
        estimates = members.out_of_bag(data.table, n_jobs)
    weights = np.ones(len(data.y)) if data.weights is None else data.weights / data.weights.max()
    scored = ~np.isnan(estimates.reshape(len(weights), -1)[:, 0]) & (weights > 0)
    if gap := _describe_gap(scored, weights, data):
        _warn(
            f"oob_score_ is NaN, because {gap} was in every member's sample and has no out-of-bag "
            "estimate. Raise n_estimators, lower max_samples, or use cross-validation."
        )
    score = np.nan if gap else scorer(estimates[scored], np.flatnonzero(scored))
    return OutOfBag(score, estimates, residuals, deviations)


def _by_default(data: TrainingData, estimates: NDArray[Any], rows: NDArray[np.intp]) -> float:
    weights = None if data.weights is None else data.weights[rows] / data.weights.max()
    truth = data.y[rows]
    if data.classes is not None:
        return float(np.average(estimates.argmax(axis=1) == truth, weights=weights))
    # Scaling by a power of two is exact, and keeps the squares from overflowing or vanishing.
    exponent = -np.frexp(np.abs(truth).max(axis=0))[1]
    scaled = np.ldexp(truth, exponent), np.ldexp(estimates, exponent)
    return float(r2_score(*scaled, sample_weight=weights))


def _by_scorer(
    metric: Metric, data: TrainingData, estimates: NDArray[Any], rows: NDArray[np.intp]
) -> float:
    weights = _real_weights(data)
    table = take_rows(data.table, rows)
    return metric.score(estimates, data.y[rows], None if weights is None else weights[rows], table)


def _by_function(
    metric: Any, data: TrainingData, estimates: NDArray[Any], rows: NDArray[np.intp]
) -> float:
    """Give the function labels or targets and return its value as it is, as scikit-learn does."""
    truth, weights = data.user_y(rows), _real_weights(data)
    predicted = estimates if data.classes is None else data.classes[estimates.argmax(axis=1)]
    if weights is None:
        return float(metric(truth, predicted))
    if _takes_weights(metric):
        return float(metric(truth, predicted, sample_weight=weights[rows]))
    _warn("oob_score_ is not weighted, because the metric has no sample_weight parameter.")
    return float(metric(truth, predicted))


def _real_weights(data: TrainingData) -> NDArray[np.float64] | None:
    """Return the weights, unless they only drop rows, which then have no estimate."""
    return None if data.weights is None or np.isin(data.weights, (0, 1)).all() else data.weights


def _describe_gap(
    scored: NDArray[np.bool_], weights: NDArray[np.float64], data: TrainingData
) -> str | None:
    if data.classes is not None:
        class_sizes = np.bincount(data.y[scored], minlength=len(data.classes))
        if not class_sizes.all():
            return f"every row of class {data.classes.tolist()[class_sizes.argmin()]!r}"
    share = weights[~scored].sum() / weights.sum()
    return f"{share:.0%} of the data, by weight," if share > _MOST_UNSCORED else None


def _takes_weights(metric: Callable[..., float]) -> bool:
    return any(
        parameter.name == "sample_weight" or parameter.kind is parameter.VAR_KEYWORD
        for parameter in inspect.signature(metric).parameters.values()
    )


def _warn(message: str) -> None:
    warnings.warn(message, UserWarning, stacklevel=6)
