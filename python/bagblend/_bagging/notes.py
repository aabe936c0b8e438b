"""What Python adds to a model file: JSON and arrays, so that loading runs no code."""

import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._execution import native_threads
from bagblend._inputs.columns import Value, plain_value
from bagblend._parameters import is_integer

# The rest follow from the members and the sampling plan.
_NOTED_PARAMETERS = ("n_estimators", "max_features", "voting", "warm_start", "n_jobs", "verbose")
_NONE_IF_NOTED = ("estimator", "random_state")
# Scalar types only, and text of a width that the labels decide: a file cannot ask for memory.
_LABEL_DTYPE = re.compile(r"[<>|]([biuf]\d\d?|O|U\d{0,9}|[mM]8\[\w{1,9}\])")


def with_notes(estimator: Any, bag: _core.Bag) -> _core.Bag:
    """Return ``bag`` with all that `apply_notes` needs to restore the fitted ``estimator``."""
    given = estimator.get_params(deep=False)
    parameters = {name: given[name] for name in _NOTED_PARAMETERS if name in given}
    parameters["oob_score"] = bool(estimator.oob_score)
    if not is_integer(estimator.random_state):
        parameters["random_state"] = None
    if estimator.estimator is None:
        parameters["estimator"] = None
    record: dict[str, Any] = {"parameters": parameters}
    arrays = bag.metadata_arrays
    if bag.n_classes:
        record["label_dtype"] = _label_dtype(estimator.classes_, bag.schema.labels)
    if hasattr(estimator, "oob_score_"):
        arrays["oob_score"] = np.array([estimator.oob_score_])
        arrays["oob_estimates"] = getattr(estimator, estimator._oob_attribute).ravel()
        if not bag.n_classes:
            arrays["oob_residuals"] = estimator._oob_residuals
    return bag.with_metadata({"python": json.dumps(record, default=lambda x: x.item())}, arrays)


def apply_notes(estimator: Any, bag: _core.Bag) -> NDArray[Any] | None:
    """Set the parameters and out-of-bag results that the notes hold, and return the classes."""
    try:
        record = json.loads(bag.metadata_texts.get("python", "{}"))
        _set_parameters(estimator, record.get("parameters", {}))
        arrays = bag.metadata_arrays
        if "oob_score" in arrays:
            shape = (bag.plan.n_rows, bag.n_classes) if bag.n_classes else (bag.plan.n_rows,)
            estimator.oob_score_ = arrays["oob_score"].item()
            setattr(estimator, estimator._oob_attribute, arrays["oob_estimates"].reshape(shape))
            if not bag.n_classes:
                estimator._oob_residuals = arrays["oob_residuals"].reshape(shape)
        if not bag.n_classes:
            return None
        labels = bag.schema.labels or list(range(bag.n_classes))
        return _restore_labels(labels, record.get("label_dtype"))
    except (
        ArithmeticError,
        AttributeError,
        KeyError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ValueError(f"The model file's notes are damaged ({error!r:.200}).") from error


def _set_parameters(estimator: Any, parameters: dict[str, Any]) -> None:
    for name, value in parameters.items():
        if name in _NONE_IF_NOTED:
            sound = value is None
        else:
            sound = name in (*_NOTED_PARAMETERS, "oob_score") and not isinstance(value, list | dict)
        if not sound:
            raise ValueError(f"they set {name} to {value!r}")
    estimator.set_params(**parameters)
    native_threads(estimator.n_jobs)


def _restore_labels(labels: list[Value], dtype: str | None) -> NDArray[Any]:
    if dtype is None:
        return np.array(labels, dtype=object if len(set(map(type, labels))) > 1 else None)
    if not _LABEL_DTYPE.fullmatch(dtype):
        raise ValueError(f"they give the labels the type {dtype!r}")
    classes = np.array(labels, dtype=dtype[:2] if "U" in dtype else dtype)
    if list(map(plain_value, classes)) != labels:
        raise ValueError(f"the type {dtype!r} would change the labels")
    return classes


def _label_dtype(classes: NDArray[Any], labels: list[Value]) -> str:
    """Return the type from which `_restore_labels` gets the classes back."""
    dtype = classes.dtype.str
    with suppress(ValueError):
        if np.array_equal(_restore_labels(labels, dtype), classes):
            return dtype
    raise ValueError(
        f"A model file cannot hold labels such as {classes[-1]!r}. "
        "Use numbers or text as labels, or save the bag with pickle."
    )
