"""Decides whether a bag may grow from the members that it has."""

import warnings
from typing import Any

import numpy as np

from bagblend._bagging.member_set import MemberSet, Order
from bagblend._bagging.other_members import OtherMembers
from bagblend._bagging.sampling import make_plan


def check_warm_start(bag: Any, order: Order, kind: type[MemberSet]) -> None:
    """Refuse an order whose members would not belong with those of the fitted ``bag``."""
    earlier = bag._model
    if order.members.stop < len(earlier):
        raise ValueError(
            f"n_estimators is {order.members.stop}, but warm_start cannot drop any of the "
            f"{len(earlier)} fitted members. Set warm_start=False to start again."
        )
    change = _describe_change(bag, order, kind)
    if change:
        raise ValueError(
            f"warm_start cannot add to this bag, because {change} changed since the first fit. "
            "Undo the change, or set warm_start=False to start again."
        )
    if not order.members:
        message = "Warm-start fitting without increasing n_estimators does not fit new members."
        warnings.warn(message, UserWarning, stacklevel=4)
    elif earlier.blend.weights.size:
        message = "The grown bag is blended uniformly. Call fit_weights again to weight it."
        warnings.warn(message, UserWarning, stacklevel=4)


def _describe_change(bag: Any, order: Order, kind: type[MemberSet]) -> str | None:
    earlier, data = bag._model, order.data
    if data.classes is None and data.output_shape != earlier.output_shape:
        return "the number of outputs in y"
    if type(earlier) is not kind or (
        kind is not OtherMembers and _settings(order.estimator) != _settings(bag.estimator_)
    ):
        return "the estimator"
    if data.classes is not None and not np.array_equal(data.classes, bag.classes_):
        return "the set of classes"
    if order.seed != earlier.plan.seed:
        return "random_state"
    if make_plan(data, order.sampling, order.seed) != earlier.plan:
        return "the sampling plan (the number of rows, weights, strata, groups or parameters)"
    if bag.oob_score and not earlier.all_trained_on(data):
        return "the data, which oob_score needs to stay the same,"
    return None


def _settings(learner: Any) -> tuple[type, dict[str, Any]]:
    return type(learner), learner.get_params() | {"random_state": None}
