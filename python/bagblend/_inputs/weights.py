"""Checks the sample weights and groups that come with the rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend._inputs.containers import as_array
from bagblend._inputs.targets import factorize


def check_sample_weight(sample_weight: Any, n_rows: int) -> NDArray[np.float64] | None:
    """Return finite, non-negative float64 weights of shape (n_rows,), not all zero, or None."""
    if sample_weight is None:
        return None
    try:
        weights = as_array(sample_weight).astype(np.float64, order="C", copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers ({error}).") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    _require_one_a_row(weights, n_rows, "sample_weight")
    valid = np.isfinite(weights) & (weights >= 0)
    if not valid.all():
        row = valid.argmin()
        raise ValueError(
            f"sample_weight must be finite and not negative, but row {row} has {weights[row]}."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero. Give at least one row a positive weight.")
    return weights


def encode_groups(groups: Any, n_rows: int) -> NDArray[np.int32] | None:
    """Return each row's group, numbered from 0 in sorted order, or None."""
    if groups is None:
        return None
    values = as_array(groups)
    _require_one_a_row(values, n_rows, "groups")
    return factorize(values, "groups")[1]


def _require_one_a_row(values: NDArray[Any], n_rows: int, name: str) -> None:
    if values.shape != (n_rows,):
        raise ValueError(
            f"{name} has shape {values.shape}, but needs one entry a row of X: ({n_rows},)."
        )
