"""Checks regression targets, and numbers class labels."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import column_or_1d

from bagblend._inputs.containers import as_array


def check_targets(
    y: Any,
    n_rows: int,
    weights: NDArray[np.float64] | None = None,
    *,
    multi_output: bool = False,
) -> NDArray[np.float64]:
    """Return finite float64 targets: (n_rows,), or (n_rows, n_outputs) if allowed.

    Rows of weight zero may hold any number, and come back as 0 if it is not finite.
    """
    values = _one_entry_a_row(y, n_rows, multi_output)
    if values.dtype.kind in "cmM":
        raise ValueError(f"y holds {values.dtype} values. Convert them to real numbers.")
    try:
        targets = np.ascontiguousarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"y must hold numbers, with none missing, for regression ({error}). "
            "Use a classifier for labels."
        ) from None
    finite = np.isfinite(targets)
    if finite.all():
        return targets
    bad = ~finite.reshape(n_rows, -1).all(axis=1)
    if weights is not None:
        bad &= weights > 0
    if bad.any():
        raise ValueError(
            f"y contains NaN or infinity in {bad.sum()} rows, the first being row {bad.argmax()}. "
            "Drop those rows."
        )
    return np.where(finite, targets, 0.0)


def encode_labels(
    y: Any, n_rows: int, weights: NDArray[np.float64] | None = None
) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """Return the sorted classes, in the user's dtype, and each row's position among them.

    Rows of weight zero bring no class, and their code is 0.
    """
    labels = _one_entry_a_row(y, n_rows, multi_output=False)
    if weights is not None and not weights.all():
        kept = weights > 0
        codes = np.zeros(n_rows, dtype=np.int32)
        classes, codes[kept] = factorize(labels[kept], "y")
    else:
        classes, codes = factorize(labels, "y")
    if classes.dtype.kind == "O" and all(isinstance(label, Real | np.bool_) for label in classes):
        # scikit-learn's estimators and metrics refuse numbers held as objects.
        natural = np.array(classes.tolist())
        classes = natural if natural.tolist() == classes.tolist() else classes
    elif classes.dtype.kind == "T":
        classes = classes.astype(object)  # As they do NumPy's variable-width text.
    if classes.dtype.kind in "fcO":
        for label in classes.tolist():
            if isinstance(label, complex) or (isinstance(label, float) and not label.is_integer()):
                raise ValueError(
                    f"Unknown label type: continuous. y holds {label}, which is not a class label. "
                    "Use a regressor, or convert the labels to integers or text."
                )
    return classes, codes


def label_codes(labels: Any, classes: NDArray[Any]) -> NDArray[np.int32]:
    """Return the position of each label in the sorted ``classes``; an unknown one is an error."""
    found, codes = factorize(as_array(labels).reshape(-1), "y")
    position = {label: code for code, label in enumerate(classes.tolist())}
    try:
        return np.array([position[label] for label in found.tolist()], dtype=np.int32)[codes]
    except KeyError as error:
        raise ValueError(
            f"The label {error} is not among the classes seen in training, {classes}."
        ) from None


def factorize(values: NDArray[Any], name: str) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """Return the sorted distinct values and each entry's position among them."""
    kind = values.dtype.kind
    if kind in "biu" and values.size and values.min() >= 0 and int(values.max()) <= values.size:
        # Counting is several times faster than sorting.
        small = values.astype(np.intp, copy=False)
        present = np.bincount(small) > 0
        positions = present.cumsum(dtype=np.int32) - np.int32(1)
        return present.nonzero()[0].astype(values.dtype), positions[small]
    if kind == "O":
        return _factorize_objects(values.tolist(), name)
    distinct, codes = np.unique(values, return_inverse=True)
    if (distinct != distinct).any():
        raise _missing(name)
    return distinct, codes.astype(np.int32)


def is_missing(value: Any) -> bool:
    """Tell None, NaN, NaT and pandas' NA, which is not even equal to itself, from real values."""
    if value is None:
        return True
    equal = value == value
    return equal is not True and equal is not np.True_


def _factorize_objects(values: list[Any], name: str) -> tuple[NDArray[Any], NDArray[np.int32]]:
    distinct = set(values)
    if any(map(is_missing, distinct)):
        raise _missing(name)
    try:
        position = {value: code for code, value in enumerate(sorted(distinct))}
    except TypeError:
        types = sorted({type(value).__name__ for value in distinct})
        cause = "mixes the types" if len(types) > 1 else "cannot be sorted, as it has the type"
        raise ValueError(f"{name} {cause} {types}. Convert it to integers or text.") from None
    codes = np.fromiter(map(position.__getitem__, values), np.int32, len(values))
    return np.fromiter(position, object, len(position)), codes


def _missing(name: str) -> ValueError:
    return ValueError(f"Input {name} contains NaN or another missing value. Drop those rows.")


def _one_entry_a_row(y: Any, n_rows: int, multi_output: bool) -> NDArray[Any]:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if sparse.issparse(y):
        raise ValueError("y is a sparse matrix. Convert it with y.toarray().")
    values = as_array(y)
    if values.ndim != 1 and not (multi_output and values.ndim == 2 and values.shape[1] > 1):
        if values.ndim == 2 and values.shape[1] > 1:
            raise ValueError(
                f"y should be a 1d array, but has {values.shape[1]} columns. Fit a model for each, "
                "as sklearn.multioutput.MultiOutputClassifier and MultiOutputRegressor do."
            )
        values = column_or_1d(values, warn=True)
    if len(values) != n_rows:
        raise ValueError(
            f"X has {n_rows} rows and y has {len(values)}: inconsistent numbers of samples."
        )
    return values
