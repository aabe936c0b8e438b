"""Quantiles from the targets that native trees keep in their leaves."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bagblend import _core
from bagblend._bagging.members import FittedMembers
from bagblend._bagging.native_bags import NativeMembers


def keeps_targets(members: FittedMembers) -> bool:
    """Tell whether the members were trained with ``keep_targets``."""
    return any(map(_core.keeps_targets, members.core_bags))


def predict_quantiles(
    members: FittedMembers, quantiles: ArrayLike, table: Any, n_jobs: int | None
) -> NDArray[np.float64]:
    """Return an array of shape (n_rows, *output_shape, *quantiles.shape)."""
    shares = np.asarray(quantiles)
    if shares.ndim > 1 or shares.dtype.kind not in "iuf":
        raise ValueError(
            "quantiles must be a number or a list of numbers, such as [0.05, 0.5, 0.95], "
            f"not {quantiles!r:.200}."
        )
    if not isinstance(members, NativeMembers):
        raise ValueError(
            "predict_quantiles needs native members. Bag TreeRegressor or StumpRegressor with "
            "keep_targets=True, or use predict_interval."
        )
    if not keeps_targets(members):
        raise ValueError(
            "predict_quantiles needs the training targets, which this bag did not keep. "
            "Fit it with keep_targets=True."
        )
    # As a float32, 0.05 is a little more than five hundredths, and could select the next target.
    wanted = shares.astype(str).astype(np.float64).ravel().tolist()
    values = members.predict_quantiles(table, n_jobs, wanted)
    return values if shares.ndim else values[..., 0]
