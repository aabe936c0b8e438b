"""Scores a bag's out-of-bag estimates."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import r2_score

from bagblend._inputs.training import TrainingData

# With more of the weight unscored than this, the score would describe other data.
_MOST_UNSCORED = 0.5


def score_out_of_bag(
    estimates: NDArray[np.float64], data: TrainingData, metric: Callable[..., float] | None
) -> float:
    """Return the weighted metric (accuracy or R² if None) over the rows that have an estimate."""
    weights = np.ones(len(data.y)) if data.weights is None else data.weights / data.weights.max()
    scored = ~np.isnan(estimates.reshape(len(weights), -1)[:, 0]) & (weights > 0)
    gap = _describe_gap(scored, weights, data)
    if gap:
        _warn(
            f"oob_score_ is NaN, because {gap} was in every member's sample and has no out-of-bag "
            "estimate. Raise n_estimators, lower max_samples, or use cross-validation."
        )
        return np.nan
    estimates, weights = estimates[scored], weights[scored]
    if metric is None and data.classes is None:
        return _r2(data.y[scored], estimates, weights)
    if metric is None:
        return float(np.average(estimates.argmax(axis=1) == data.y[scored], weights=weights))
    truth = data.user_y(scored)
    predicted = estimates if data.classes is None else data.classes[estimates.argmax(axis=1)]
    if data.weights is None or (weights == 1).all():
        return float(metric(truth, predicted))
    if not _takes_weights(metric):
        _warn("oob_score_ is not weighted, because the metric has no sample_weight parameter.")
        return float(metric(truth, predicted))
    return float(metric(truth, predicted, sample_weight=data.weights[scored]))


def _describe_gap(
    scored: NDArray[np.bool_], weights: NDArray[np.float64], data: TrainingData
) -> str | None:
    if data.classes is not None:
        rows_a_class = np.bincount(data.y[scored], minlength=len(data.classes))
        if not rows_a_class.all():
            return f"every row of class {data.classes.tolist()[rows_a_class.argmin()]!r}"
    share = weights[~scored].sum() / weights.sum()
    return f"{share:.0%} of the data, by weight," if share > _MOST_UNSCORED else None


def _r2(truth: NDArray[Any], predicted: NDArray[Any], weights: NDArray[np.float64]) -> float:
    # Scaling by a power of two is exact, and keeps the squares from overflowing or vanishing.
    exponent = -np.frexp(np.abs(truth).max(axis=0))[1]
    scaled = np.ldexp(truth, exponent), np.ldexp(predicted, exponent)
    return float(r2_score(*scaled, sample_weight=weights))


def _takes_weights(metric: Callable[..., float]) -> bool:
    return any(
        parameter.name == "sample_weight" or parameter.kind is parameter.VAR_KEYWORD
        for parameter in inspect.signature(metric).parameters.values()
    )


def _warn(message: str) -> None:
    warnings.warn(message, UserWarning, stacklevel=5)
