"""Turns a bag's parameters into the core's description of its samples."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._inputs.training import TrainingData
from bagblend._parameters import check_count, check_count_or_fraction, check_flag

_CLASS_SCHEMES = ("stratified", "balanced")


@dataclass(frozen=True)
class Blocks:
    """Sampling in runs of consecutive rows, for time series.

    Parameters
    ----------
    length : int
        Rows a block. Choose it longer than the reach of the dependence between rows.
    """

    length: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "length", check_count("The length of Blocks", self.length))


def make_sampling(bag: Any, data: TrainingData) -> _core.Sampling:
    """Check the sampling parameters of the estimator ``bag``."""
    size = bag.max_samples
    if size is not None:
        size = check_count_or_fraction("max_samples", size, largest_fraction=math.inf)
    columns = check_count_or_fraction("max_features", bag.max_features)
    if isinstance(columns, float):
        columns = max(int(columns * data.n_columns), 1)
    elif columns > data.n_columns:
        raise ValueError(f"max_features is {columns}, but X has only {data.n_columns} columns.")
    schemes = ("uniform",) if data.classes is None else ("uniform", *_CLASS_SCHEMES)
    blocks = isinstance(bag.sampling, Blocks)
    if not blocks and not (isinstance(bag.sampling, str) and bag.sampling in schemes):
        raise ValueError(
            f"sampling must be {', '.join(map(repr, schemes))} or bagblend.Blocks(length), "
            f"not {bag.sampling!r}."
        )
    return _core.Sampling(
        size=size if isinstance(size, int) else None,
        fraction=size if isinstance(size, float) else None,
        with_replacement=check_flag("bootstrap", bag.bootstrap),
        columns=None if columns == data.n_columns else columns,
        columns_with_replacement=check_flag("bootstrap_features", bag.bootstrap_features),
        scheme="blocks" if blocks else bag.sampling,
        block_length=bag.sampling.length if blocks else 0,
    )


def sampling_parameters(sampling: _core.Sampling) -> dict[str, Any]:
    """Return the parameters of a bag that samples in this way."""
    blocks = sampling.scheme == "blocks"
    return {
        "max_samples": sampling.size or sampling.fraction,
        "max_features": sampling.columns or 1.0,
        "bootstrap": sampling.with_replacement,
        "bootstrap_features": sampling.columns_with_replacement,
        "sampling": Blocks(sampling.block_length) if blocks else sampling.scheme,
    }


def make_plan(data: TrainingData, sampling: _core.Sampling, seed: int) -> _core.SamplingPlan:
    """Return the plan that the core draws from when it trains on ``data``."""
    return _core.SamplingPlan(
        len(data.y),
        data.n_columns,
        sampling,
        seed,
        weights=data.weights,
        strata=data.y if sampling.scheme in _CLASS_SCHEMES else None,
        groups=data.groups,
    )


def left_out_rows(plan: _core.SamplingPlan, member: int) -> NDArray[np.intp]:
    """Return, ascending, the rows of positive weight that are not in a member's sample."""
    weights = plan.weights
    flags = np.ones(plan.n_rows, dtype=bool) if weights is None else weights > 0
    flags[plan.rows(member)] = False
    return np.flatnonzero(flags)
