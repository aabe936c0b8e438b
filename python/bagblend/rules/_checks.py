"""Checks the predictions and targets that a rule is given."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._inputs import check_targets, encode_labels, label_codes
from bagblend._inputs.containers import as_array
from bagblend.rules._outputs import ClassOutputs, Floats, Numbers, Outputs, Probabilities, Votes


class Unlabelled(Outputs):
    """Probabilities that came as a plain array."""


def check_values(outputs: Outputs, weights: Floats | None = None) -> None:
    """Refuse values that are not what their kind promises, naming the first."""
    values = outputs.values
    if isinstance(outputs, Votes):
        n_classes = len(outputs.classes)
        whole = values.dtype.kind in "iu" and values.ndim == 2
        if not whole or values.min() < 0 or values.max() >= n_classes:
            raise ValueError(
                f"Votes must be a 2-D array of integers from 0 to {n_classes - 1}: positions in "
                "classes, such as np.searchsorted(classes, labels)."
            )
        return
    if isinstance(outputs, Numbers):
        # One fast pass clears nearly all inputs: NaN and infinity both survive a sum.
        with suppress(ValueError):
            if np.isfinite(_core.weighted_sum(values, None, outputs.threads)).all():
                return
        valid, remedy = np.isfinite(values), "Drop that row or that member"
    else:
        width = len(outputs.classes) if isinstance(outputs, ClassOutputs) else values.shape[-1]
        if values.shape[2:] != (width,):
            raise ValueError(
                f"Probabilities must have shape (n_rows, n_members, {width}), not {values.shape}."
            )
        valid = np.empty(values.shape[:2], dtype=bool)
        for block in outputs.blocks():
            valid[block] = _are_probabilities(values[block])
        remedy = "A 3-D P must hold probabilities, which sum to 1 over its last axis"
    if weights is not None:
        valid[weights == 0] = True
    if not valid.all():
        row, member = np.unravel_index(valid.argmin(), valid.shape)
        found = str(values[row, member]).replace("nan", "NaN")
        raise ValueError(f"P contains {found} for member {member} in row {row}. {remedy}.")


def _are_probabilities(values: NDArray[Any]) -> NDArray[np.bool_]:
    with np.errstate(all="ignore"):
        # Sums along a short last axis are slow, and those of a pair slowest.
        pairs = values.shape[2] == 2
        sums = values[:, :, 0] + values[:, :, 1] if pairs else np.einsum("itk->it", values)
    valid: NDArray[np.bool_] = (sums > 0.95) & (sums < 1.05)
    return valid if values.min() >= 0 else valid & (values.min(axis=2) >= 0)


def check_classes(classes: Any) -> NDArray[Any]:
    """Refuse labels out of order, which scorers and final estimators would misread."""
    labels = np.asarray(classes)
    if not np.array_equal(labels, np.unique(labels)):
        raise ValueError(
            f"classes must be distinct and sorted, not {labels}. Sort them, and put the "
            "predictions in the same order."
        )
    return labels


def read_target(
    outputs: Outputs, y: Any, weights: Floats | None
) -> tuple[Outputs, NDArray[Any], NDArray[Any]]:
    """Return the outputs with their classes known, the target, and the user's own labels."""
    n_rows = outputs.n_rows
    if isinstance(outputs, Numbers):
        values = as_array(y)
        if values.dtype.kind in "OUS" and isinstance(next(values.flat, None), str | bytes):
            labels, codes = encode_labels(y, n_rows, weights)
            if len(labels) == 2:
                return outputs, codes.astype(np.float64), labels[codes]
        target = check_targets(y, n_rows, weights)
        return outputs, target, values.ravel() if values.dtype.kind in "biu" else target
    found, codes = encode_labels(y, n_rows, weights)
    if not isinstance(outputs, ClassOutputs):
        outputs = Probabilities(outputs.values, _all_classes(found, outputs.values.shape[2]))
    codes = label_codes(found, outputs.classes)[codes]
    return outputs, codes, outputs.classes[codes]


def _all_classes(found: NDArray[Any], n_classes: int) -> NDArray[Any]:
    if len(found) != n_classes:
        raise ValueError(
            f"P has {n_classes} classes and y has {len(found)}. If y lacks a class, name them "
            "all by passing bagblend.rules.Probabilities(P, classes)."
        )
    return found
