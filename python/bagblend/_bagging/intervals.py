"""Prediction intervals from a bag's out-of-bag residuals, for native and other members alike."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from bagblend import _core
from bagblend._bagging.members import FittedMembers
from bagblend._execution import native_threads
from bagblend._inputs import count_rows, take_rows

# Members' estimates are held this many at a time.
_BLOCK_CELLS = 2**22


def jackknife_intervals(
    members: FittedMembers,
    residuals: NDArray[np.float64] | None,
    level: float,
    table: Any,
    n_jobs: int | None,
) -> NDArray[np.float64]:
    """Return (n_rows, 2), or (n_rows, n_outputs, 2) if the residuals have a column an output."""
    if not isinstance(level, Real):
        raise ValueError(f"level must be a number, such as 0.9, not {level!r}.")
    if residuals is None:
        raise ValueError(
            "predict_interval needs out-of-bag residuals. Fit the bag with oob_score=True."
        )
    if members.blend.weights.size:
        raise ValueError(
            "predict_interval holds for the plain average of the members, but this bag has "
            "weights from fit_weights. Use it before fit_weights, or fit the bag again."
        )
    threads = native_threads(n_jobs)
    jackknives = [
        _core.Jackknife(members.plan, len(members), column, float(level), threads)
        for column in residuals.reshape(len(residuals), -1).T
    ]
    n_rows = count_rows(table)
    ends = np.empty((n_rows, len(jackknives), 2))
    for block in gen_batches(n_rows, max(_BLOCK_CELLS // (len(members) * len(jackknives)), 8)):
        estimates = np.atleast_3d(members.member_outputs(take_rows(table, block), n_jobs))
        for output, jackknife in enumerate(jackknives):
            ends[block, output] = jackknife.intervals(estimates[:, :, output], threads)
    return ends.reshape(n_rows, *residuals.shape[1:], 2)
