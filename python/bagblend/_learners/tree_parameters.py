"""Checks a tree's parameters, and turns them into the core's."""

import json
import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._parameters import check_choice, check_count, check_count_or_fraction


def core_tree(
    parameters: Mapping[str, Any],
    criteria: Sequence[str],
    classes: NDArray[Any] | None,
    count_repeats: bool,
) -> _core.Learner:
    """Return the learner with these parameters. Without ``classes``, it only checks them."""

    def checked(check: Any, name: str, *limits: Any) -> Any:
        return check(name, parameters[name], *limits)

    def optional(check: Any, name: str, *limits: Any) -> Any:
        return None if parameters.get(name) is None else checked(check, name, *limits)

    return _core.tree(
        criterion=checked(_check_criterion, "criterion", criteria),
        max_depth=optional(check_count, "max_depth"),
        min_samples_split=checked(check_count_or_fraction, "min_samples_split", 2),
        min_samples_leaf=checked(check_count_or_fraction, "min_samples_leaf"),
        max_features=optional(_check_max_features, "max_features"),
        random_thresholds=checked(check_choice, "splitter", ("best", "random")) == "random",
        class_weight=optional(check_class_weight, "class_weight", classes),
        max_leaf_nodes=optional(check_count, "max_leaf_nodes", 2),
        min_impurity_decrease=checked(_check_number, "min_impurity_decrease"),
        min_weight_fraction_leaf=checked(_check_number, "min_weight_fraction_leaf"),
        ccp_alpha=checked(_check_number, "ccp_alpha"),
        monotonic_cst=optional(_check_directions, "monotonic_cst") or [],
        count_repeats=count_repeats,
    )


def from_saved(saved: Mapping[str, Any], classes: NDArray[Any] | None) -> dict[str, Any]:
    """Turn the parameters in a model file, whose lists are JSON text, into the estimator's."""
    parameters = dict(saved)
    if "monotonic_cst" in saved:
        parameters["monotonic_cst"] = json.loads(str(saved["monotonic_cst"]))
    if classes is not None and saved.get("class_weight", "balanced") != "balanced":
        weights = np.ravel(json.loads(str(saved["class_weight"]))).tolist()
        parameters["class_weight"] = dict(zip(classes.tolist(), weights, strict=True))
    return parameters


def _check_criterion(name: str, value: Any, criteria: Sequence[str]) -> Any:
    if isinstance(value, str) and value == "absolute_error":
        raise ValueError(
            f"{name}='absolute_error' is not offered, as medians cannot be found from sums. Use "
            "'squared_error', or bag sklearn.tree.DecisionTreeRegressor with BaggingRegressor."
        )
    return check_choice(name, value, criteria)


def _check_max_features(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return check_choice(name, value, ("sqrt", "log2"))
    return check_count_or_fraction(name, value)


def _check_number(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number of at least 0, not {value!r}.")
    return float(value)


def check_class_weight(
    name: str, value: Any, classes: NDArray[Any] | None
) -> list[float] | str | None:
    """Return "balanced", a weight per class, or None if all are equal."""
    if isinstance(value, str) and value == "balanced":
        return value
    if not isinstance(value, Mapping):
        raise ValueError(
            f"{name} must be 'balanced' or a dict from labels to weights, not {value!r}."
        )
    weights = {label: _check_number(f"{name}[{label!r}]", value[label]) for label in value}
    if not weights:
        return None
    if classes is None:
        return []
    # A label may be absent from one fold's rows; it is a slip only if another goes unnamed.
    unnamed = [label for label in classes.tolist() if label not in weights]
    if unnamed and len(classes) - len(unnamed) < len(weights):
        raise ValueError(
            f"{name} has labels that y lacks, and leaves out {unnamed[:10]}. "
            "Use the labels of y as its keys."
        )
    return [weights.get(label, 1.0) for label in classes.tolist()]


def _check_directions(name: str, value: Any) -> list[int]:
    directions = np.asarray(value, dtype=object)
    if directions.ndim != 1 or not directions.size or not np.isin(directions, (-1, 0, 1)).all():
        raise ValueError(f"{name} must list -1, 0 or 1 for each column, not {value!r}.")
    return [int(direction) for direction in directions]
