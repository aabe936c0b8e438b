"""Weighted Gram matrices, and the units that keep their squares finite."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._inputs.features import dense_features
from bagblend.rules._outputs import Floats, Rows


def unit_of(magnitude: float) -> float:
    """Return a power of two near ``magnitude``: an exact divisor that keeps squares finite."""
    return float(np.ldexp(0.5, np.frexp(magnitude)[1])) if magnitude > 1e-307 else 1.0


def require_comparable(squares: Floats) -> None:
    """Refuse members whose squared errors overflowed even in the target's own unit."""
    if not np.isfinite(squares).all():
        raise ValueError(
            f"Member {np.isfinite(squares).argmin()} predicts values over 1e150 times the size of "
            "y. Rescale it or drop it."
        )


def grams_by_fold(
    values: NDArray[Any],
    weights: Floats,
    folds: Rows,
    n_folds: int,
    threads: int,
    *,
    scale: float = 1.0,
    basis: Any = (),
    lines: Any = (),
) -> Floats:
    """Return each fold's weighted Gram matrix of [scale × values − basis @ lines, basis]."""
    readable = dense_features(values)
    return _core.fold_grams(readable, scale, basis, lines, weights, folds, n_folds, threads)


def gram_of(values: NDArray[Any], weights: Floats, threads: int, **parts: Any) -> Floats:
    """Return the same for all rows as one fold."""
    one_fold = np.zeros(len(values), np.int32)
    return np.asarray(grams_by_fold(values, weights, one_fold, 1, threads, **parts)[0])
