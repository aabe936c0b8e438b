"""Reads a fitted member's predictions in the ensemble's shapes and order of classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend._inputs import label_codes


def predict_values(member: Any, X: Any, **params: Any) -> NDArray[np.float64]:
    """Return a regressor's predictions: (n_rows,), or (n_rows, n_outputs) for several outputs."""
    values = np.asarray(member.predict(X, **params), dtype=np.float64)
    return values[:, 0] if values.ndim == 2 and values.shape[1] == 1 else values


def predict_votes(member: Any, X: Any, classes: NDArray[Any], **params: Any) -> NDArray[np.int32]:
    """Return a classifier's predictions as positions in ``classes``: (n_rows,)."""
    return label_codes(member.predict(X, **params), classes)


def predict_probabilities(
    member: Any, X: Any, classes: NDArray[Any], **params: Any
) -> NDArray[np.float64]:
    """Return (n_rows, n_classes) in the order of ``classes``, 0 where the member lacks a class.

    A member without ``predict_proba`` gives 1 to the class that it predicts.
    """
    if not hasattr(member, "predict_proba"):
        return one_hot(predict_votes(member, X, classes, **params), len(classes))
    own = np.asarray(member.predict_proba(X, **params), dtype=np.float64)
    if np.array_equal(member.classes_, classes):
        return own
    aligned = np.zeros((len(own), len(classes)))
    aligned[:, label_codes(member.classes_, classes)] = own
    return aligned


def one_hot(codes: NDArray[np.integer[Any]], n_classes: int) -> NDArray[np.float64]:
    """Return ``codes`` with a last axis of ``n_classes`` zeros and ones."""
    return np.asarray(codes[..., np.newaxis] == np.arange(n_classes), dtype=np.float64)
