"""Checks a bag's parameters, and tells what kind of members they ask for."""

from typing import Any

from bagblend._bagging.native_members import NativeMembers
from bagblend._bagging.native_outputs import NativeOutputs
from bagblend._bagging.other_members import OtherMembers
from bagblend._execution import native_threads
from bagblend._inputs.training import TrainingData
from bagblend._learners import is_native
from bagblend._parameters import check_count, check_flag, is_integer


def check_parameters(bag: Any) -> Any:
    """Check what does not depend on the data, and return the estimator to bag."""
    check_count("n_estimators", bag.n_estimators)
    check_flag("warm_start", bag.warm_start)
    native_threads(bag.n_jobs)
    if hasattr(bag.oob_score, "_score_func"):
        raise ValueError(
            "oob_score takes a function metric(y_true, y_pred), such as "
            "sklearn.metrics.f1_score, not a scorer."
        )
    if not callable(bag.oob_score):
        check_flag("oob_score, unless it is a function metric(y_true, y_pred),", bag.oob_score)
    size = bag.max_samples
    everything = size is None or (size == 1 and not is_integer(size))
    if bag.oob_score and not bag.bootstrap and everything and bag.sampling != "balanced":
        raise ValueError(
            "oob_score needs rows that members leave out, but bootstrap=False gives every "
            "member every row. Set bootstrap=True, or lower max_samples."
        )
    estimator = bag._estimator_or_default()
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise ValueError(
            f"estimator must be an object, such as TreeClassifier(), not {estimator!r}."
        )
    return estimator


def member_set_for(estimator: Any, data: TrainingData) -> Any:
    """Return the class of `MemberSet` that trains ``estimator`` on ``data``."""
    if not is_native(estimator):
        return OtherMembers
    return NativeMembers if data.y.ndim == 1 else NativeOutputs
