"""What Python adds to a model file: JSON and arrays, so that loading runs no code."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._bagging.out_of_bag import OutOfBag
from bagblend._execution import native_threads
from bagblend._inputs.columns import Value, plain_value
from bagblend._parameters import is_integer

# The rest follow from the members and the sampling plan.
_STORED_PARAMETERS = (
    "n_estimators",
    "max_samples",
    "sampling",
    "max_features",
    "voting",
    "warm_start",
    "n_jobs",
    "verbose",
)
_STORED_IF_NONE = ("estimator", "random_state")
# Scalar types only, and text of a width that the labels decide: a file cannot ask for memory.
_LABEL_DTYPE = re.compile(r"[<>|]([biuf]\d\d?|O|U\d{0,9}|[mM]8\[\w{1,9}\])")
_DAMAGE = (ArithmeticError, AttributeError, KeyError, RecursionError, TypeError, ValueError)


@dataclass(frozen=True)
class Metadata:
    """What a fitted bag holds beyond the core's bags."""

    parameters: Mapping[str, Any]
    classes: NDArray[Any] | None
    out_of_bag: OutOfBag | None
    is_forest: bool


def with_metadata(
    bags: Sequence[_core.Bag], metadata: Metadata, texts: dict[str, str]
) -> list[_core.Bag]:
    """Return the bags of all outputs, the first carrying ``metadata`` and ``texts``."""
    first, given, results = bags[0], metadata.parameters, metadata.out_of_bag
    parameters = {name: given[name] for name in _STORED_PARAMETERS if name in given}
    if first.plan.sampling.scheme == "blocks":
        parameters.pop("sampling", None)  # The plan holds their length.
    scoring = given["oob_score"]
    parameters["oob_score"] = scoring if isinstance(scoring, str) else bool(scoring)
    if not is_integer(given["random_state"]):
        parameters["random_state"] = None
    if given.get("estimator") is None:
        parameters["estimator"] = None
    record: dict[str, Any] = {"parameters": parameters}
    if metadata.classes is not None:
        record["label_dtype"] = _label_dtype(metadata.classes, first.schema.labels)
    if metadata.is_forest:
        weights = given.get("class_weight")
        if isinstance(weights, Mapping):
            labels = [] if metadata.classes is None else metadata.classes.tolist()
            weights = [weights.get(label) for label in labels]
        record["forest"] = {"class_weight": weights}
    arrays = {}
    if results is not None:
        arrays = {
            "oob_score": np.array([results.score]),
            "oob_estimates": results.estimates.ravel(),
        }
        if results.residuals is not None:
            arrays["oob_residuals"] = results.residuals.ravel()
        if results.deviations is not None:
            arrays["oob_deviations"] = results.deviations.ravel()
    texts = texts | {"python": json.dumps(record, default=lambda scalar: scalar.item())}
    return [first.with_metadata(texts, arrays), *bags[1:]]


def read_metadata(bags: Sequence[_core.Bag]) -> Metadata:
    """Return what `with_metadata` stored. A file from C++ has only the classes."""
    first = bags[0]
    try:
        record = json.loads(first.metadata_texts.get("python", "{}"))
        classes = None
        if first.n_classes:
            labels = first.schema.labels or list(range(first.n_classes))
            classes = _restore_labels(labels, record.get("label_dtype"))
        parameters = _checked(record.get("parameters", {}), classify=first.n_classes > 0)
        if "forest" in record and classes is not None:
            weights = record["forest"]["class_weight"]
            if isinstance(weights, list):
                pairs = zip(classes.tolist(), weights, strict=True)
                weights = {label: float(weight) for label, weight in pairs if weight is not None}
            parameters["class_weight"] = weights
        return Metadata(parameters, classes, _read_out_of_bag(first, len(bags)), "forest" in record)
    except _DAMAGE as error:
        raise ValueError(f"The model file's metadata is damaged ({error!r:.200}).") from error


def _read_out_of_bag(first: _core.Bag, n_outputs: int) -> OutOfBag | None:
    arrays, n_rows = first.metadata_arrays, first.plan.n_rows
    if "oob_score" not in arrays:
        return None
    flat = not first.n_classes and n_outputs == 1
    shape = (n_rows,) if flat else (n_rows, first.n_classes or n_outputs)
    residuals = None if first.n_classes else arrays["oob_residuals"].reshape(shape)
    deviations = arrays["oob_deviations"].reshape(shape) if "oob_deviations" in arrays else None
    estimates = arrays["oob_estimates"].reshape(shape)
    return OutOfBag(arrays["oob_score"].item(), estimates, residuals, deviations)


def _checked(parameters: dict[str, Any], classify: bool) -> dict[str, Any]:
    known = {*_STORED_PARAMETERS, "oob_score"} - (set() if classify else {"voting"})
    for name, value in parameters.items():
        plain = name in known and not isinstance(value, list | dict)
        if not (value is None if name in _STORED_IF_NONE else plain):
            raise ValueError(f"it sets {name} to {value!r}")
    native_threads(parameters.get("n_jobs"))
    return parameters


def _restore_labels(labels: list[Value], dtype: str | None) -> NDArray[Any]:
    if dtype is None:
        return np.array(labels, dtype=object if len(set(map(type, labels))) > 1 else None)
    if not _LABEL_DTYPE.fullmatch(dtype):
        raise ValueError(f"it gives the labels the type {dtype!r}")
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
