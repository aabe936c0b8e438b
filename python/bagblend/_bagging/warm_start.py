"""Decides whether a bag may grow from the members that it has."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend._bagging.members import FitRequest, FittedMembers
from bagblend._bagging.quantiles import keeps_targets


def check_warm_start(
    earlier: FittedMembers,
    classes: NDArray[Any] | None,
    request: FitRequest,
    *,
    same_estimator: bool,
    scored: bool,
) -> None:
    """Refuse a request whose members would not belong with the ``earlier`` ones."""
    if request.members.stop < len(earlier):
        raise ValueError(
            f"n_estimators is {request.members.stop}, but warm_start cannot drop any of the "
            f"{len(earlier)} fitted members. Set warm_start=False to start again."
        )
    change = _change(earlier, classes, request, scored) if same_estimator else "the estimator"
    if change:
        raise ValueError(
            f"warm_start cannot add to this bag, because {change} changed since the first fit. "
            "Undo the change, or set warm_start=False to start again."
        )
    if not request.members:
        message = "Warm-start fitting without increasing n_estimators does not fit new members."
        warnings.warn(message, UserWarning, stacklevel=4)
    elif earlier.blend.weights.size:
        message = "The grown bag is blended uniformly. Call fit_weights again to weight it."
        warnings.warn(message, UserWarning, stacklevel=4)


def _change(
    earlier: FittedMembers, classes: NDArray[Any] | None, request: FitRequest, scored: bool
) -> str | None:
    data = request.data
    if data.classes is None or classes is None:
        if data.output_shape != earlier.output_shape:
            return "the number of outputs in y"
    elif not np.array_equal(data.classes, classes):
        return "the set of classes"
    if request.keep_targets != keeps_targets(earlier):
        return "keep_targets"
    if request.seed != earlier.plan.seed:
        return "random_state"
    if request.plan() != earlier.plan:
        return "the sampling plan (the number of rows, weights, strata, groups or parameters)"
    if scored and not earlier.all_trained_on(data):
        return "the data, which oob_score needs to stay the same,"
    return None
