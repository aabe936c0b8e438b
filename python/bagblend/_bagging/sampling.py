"""Turns a bag's parameters into the core's description of its samples."""

import math
from dataclasses import dataclass
from typing import Any, Self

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
        Rows per block. Choose it longer than the reach of the dependence between rows.

    Examples
    --------
    >>> import numpy as np
    >>> import bagblend as bb
    >>> hours = np.arange(240.0)
    >>> bag = bb.BaggingRegressor(sampling=bb.Blocks(24), random_state=0)
    >>> len(bag.fit(hours[:, np.newaxis], np.sin(hours / 4)).estimators_samples_[0])
    240
    """

    length: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "length", check_count("The length of Blocks", self.length))


@dataclass(frozen=True)
class SamplingParameters:
    """A bag's parameters that decide its samples, as the user gave them."""

    max_samples: int | float | None = None
    max_features: int | float = 1.0
    bootstrap: bool = True
    bootstrap_features: bool = False
    sampling: str | Blocks = "uniform"

    @classmethod
    def from_core(cls, sampling: _core.Sampling) -> Self:
        """Return the parameters of a bag that samples in this way."""
        return cls(
            sampling.size or sampling.fraction,
            sampling.columns or 1.0,
            sampling.with_replacement,
            sampling.columns_with_replacement,
            Blocks(sampling.block_length) if sampling.scheme == "blocks" else sampling.scheme,
        )

    def to_core(self, data: TrainingData) -> _core.Sampling:
        """Check the parameters, and return them as the core takes them for ``data``."""
        size = self.max_samples
        if size is not None:
            size = check_count_or_fraction("max_samples", size, largest_fraction=math.inf)
        columns = check_count_or_fraction("max_features", self.max_features)
        if isinstance(columns, float):
            columns = max(int(columns * data.n_columns), 1)
        elif columns > data.n_columns:
            raise ValueError(f"max_features is {columns}, but X has only {data.n_columns} columns.")
        schemes = ("uniform",) if data.classes is None else ("uniform", *_CLASS_SCHEMES)
        if isinstance(self.sampling, Blocks):
            scheme, block_length = "blocks", self.sampling.length
        elif isinstance(self.sampling, str) and self.sampling in schemes:
            scheme, block_length = self.sampling, 0
        else:
            raise ValueError(
                f"sampling must be {', '.join(map(repr, schemes))} or bagblend.Blocks(length), "
                f"not {self.sampling!r}."
            )
        return _core.Sampling(
            size=size if isinstance(size, int) else None,
            fraction=size if isinstance(size, float) else None,
            with_replacement=check_flag("bootstrap", self.bootstrap),
            columns=None if columns == data.n_columns else columns,
            columns_with_replacement=check_flag("bootstrap_features", self.bootstrap_features),
            scheme=scheme,
            block_length=block_length,
        )

    def can_draw_groups(self, y: NDArray[Any], groups: NDArray[np.int32]) -> bool:
        """Tell whether whole groups can be drawn without giving up the sampling's purpose."""
        if self.sampling != "balanced":
            return not isinstance(self.sampling, Blocks)
        _, first_rows, positions = np.unique(groups, return_index=True, return_inverse=True)
        return bool((y == y[first_rows][positions]).all())


def takes_every_row(sampling: _core.Sampling) -> bool:
    """Tell whether each member gets all the rows, whatever their number."""
    whole = sampling.size is None and sampling.fraction in (None, 1.0)
    return whole and not sampling.with_replacement and sampling.scheme != "balanced"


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
