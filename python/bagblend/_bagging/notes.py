"""What Python adds to a model file: JSON and arrays, so that loading runs no code."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._inputs.columns import Value
from bagblend._parameters import is_integer

# The rest follow from the members and the sampling plan.
_NOTED_PARAMETERS = ("n_estimators", "max_features", "voting", "warm_start", "n_jobs", "verbose")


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
    arrays = {}
    if bag.n_classes:
        record["label_dtype"] = estimator.classes_.dtype.str
        _require_restorable(estimator.classes_, bag.schema.labels)
    if hasattr(estimator, "oob_score_"):
        arrays["oob_score"] = np.array([estimator.oob_score_])
        arrays["oob_estimates"] = getattr(estimator, estimator._oob_attribute).ravel()
        if not bag.n_classes:
            arrays["oob_residuals"] = estimator._oob_residuals
    return bag.with_notes({"python": json.dumps(record, default=lambda x: x.item())}, arrays)


def apply_notes(estimator: Any, bag: _core.Bag) -> NDArray[Any] | None:
    """Set the parameters and out-of-bag results that the notes hold, and return the classes."""
    try:
        record = json.loads(bag.note_texts.get("python", "{}"))
        estimator.set_params(**record.get("parameters", {}))
        arrays = bag.note_arrays
        if "oob_score" in arrays:
            shape = (bag.plan.n_rows, bag.n_classes) if bag.n_classes else (bag.plan.n_rows,)
            estimator.oob_score_ = arrays["oob_score"].item()
            setattr(estimator, estimator._oob_attribute, arrays["oob_estimates"].reshape(shape))
            if not bag.n_classes:
                estimator._oob_residuals = arrays["oob_residuals"].reshape(shape)
        if not bag.n_classes:
            return None
        labels = bag.schema.labels or list(range(bag.n_classes))
        mixed = len(set(map(type, labels))) > 1
        return np.array(labels, dtype=record.get("label_dtype", object if mixed else None))
    except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"The model file's notes are damaged ({error!r}).") from error


def _require_restorable(classes: NDArray[Any], labels: list[Value]) -> None:
    if not np.array_equal(np.array(labels, dtype=classes.dtype), classes):
        raise ValueError(
            f"A model file cannot hold labels such as {classes[0]!r}. "
            "Use numbers or text as labels, or save the bag with pickle."
        )
