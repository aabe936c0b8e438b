"""Prediction intervals from a bag's out-of-bag results, for native and other members alike."""

from numbers import Real
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._bagging.members import FittedMembers
from bagblend._bagging.out_of_bag import OutOfBag

# Calibrating sorts the training rows, so it waits for the first request and is then kept. It is
# kept here because predicting must not change an estimator, or its pickle.
_CALIBRATED: WeakKeyDictionary[FittedMembers, list[_core.PredictionIntervals]] = WeakKeyDictionary()


def predict_intervals(
    members: FittedMembers, results: OutOfBag | None, level: float, table: Any, n_jobs: int | None
) -> NDArray[np.float64]:
    """Return (n_rows, 2), or (n_rows, n_outputs, 2) for several outputs."""
    if not isinstance(level, Real):
        raise ValueError(f"level must be a number, such as 0.9, not {level!r}.")
    if results is None:
        raise ValueError(
            "predict_interval needs out-of-bag residuals. Fit the bag with oob_score=True."
        )
    if members not in _CALIBRATED:
        _CALIBRATED[members] = _calibrate(members.plan, results)
    means, deviations = map(_by_output, members.spread(table, n_jobs))
    ends = [
        intervals.ends(mean, deviation, float(level))
        for intervals, mean, deviation in zip(_CALIBRATED[members], means, deviations, strict=True)
    ]
    return np.stack(ends, axis=1) if members.output_shape else ends[0]


def _calibrate(plan: _core.SamplingPlan, results: OutOfBag) -> list[_core.PredictionIntervals]:
    means, deviations = results.estimates, results.deviations
    if deviations is None:
        deviations = np.full_like(means, np.nan)
    targets = means + np.asarray(results.residuals)
    parts = map(_by_output, (targets, means, deviations))
    return [_core.PredictionIntervals(plan, *output) for output in zip(*parts, strict=True)]


def _by_output(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.atleast_2d(values.T)
