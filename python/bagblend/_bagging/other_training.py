"""Trains other libraries' estimators on the core's samples, through joblib."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.utils import gen_even_slices, get_tags

from bagblend import _core
from bagblend._bagging.member_set import Order
from bagblend._inputs import take_columns, take_rows
from bagblend._members import (
    clone_with_seeds,
    fit_member,
    seed_names,
    take_params,
    weight_parameter,
)
from bagblend._tasks import run_tasks

# Each task carries the data, so tasks are few: enough to even out the load, or to move a bar.
_TASKS_A_WORKER = 4
_TASKS_FOR_PROGRESS = 100


class Samples:
    """The rows and columns that each member is given."""

    def __init__(self, plan: _core.SamplingPlan, estimator: Any) -> None:
        self.plan = plan
        self._takes_weights = weight_parameter(estimator) is not None
        self.pairwise = get_tags(estimator).input_tags.pairwise
        self._all_columns = not (plan.sampling.columns or plan.sampling.columns_with_replacement)
        if self.pairwise and not (self._all_columns and plan.n_rows == plan.n_columns):
            raise ValueError(
                f"{type(estimator).__name__} takes a precomputed kernel or distances, so X must be "
                "square, and max_features and bootstrap_features must keep their defaults."
            )

    def rows(self, member: int) -> tuple[NDArray[Any], NDArray[np.float64] | None]:
        """Return ascending rows and their weights: counts if the member takes them, else copies."""
        drawn = self.plan.rows(member)
        passes_weights = self.plan.passes_weights_on
        if not passes_weights and not (self._takes_weights and self.plan.sampling.with_replacement):
            return np.sort(drawn), None
        rows, counts = np.unique(drawn, return_counts=True)
        weights = self.plan.weights if passes_weights else None
        return rows, counts.astype(np.float64) if weights is None else counts * weights[rows]

    def select_columns(self, table: Any, member: int) -> Any:
        """Return the member's columns of ``table``."""
        if self.pairwise:
            return take_columns(table, self.rows(member)[0])
        return table if self._all_columns else take_columns(table, self.plan.columns(member))


def train_estimators(
    order: Order,
    samples: Samples,
    n_jobs: int | None,
    on_progress: Callable[[int], object] | None,
) -> list[Any]:
    """Return the fitted members of the order."""
    workers = effective_n_jobs(n_jobs)
    n_tasks = 1 if workers == 1 else workers * _TASKS_A_WORKER
    if on_progress is not None:
        n_tasks = max(n_tasks, _TASKS_FOR_PROGRESS)
    ranges = [order.members[part] for part in gen_even_slices(len(order.members), n_tasks)]
    estimators: list[Any] = []
    for batch in run_tasks(partial(_train_range, order, samples), ranges, n_jobs):
        estimators += batch
        if on_progress is not None:
            on_progress(len(estimators))
    return estimators


def _train_range(order: Order, samples: Samples, members: range) -> list[Any]:
    data, seeds = order.data, seed_names(order.estimator)
    estimators = []
    for member in members:
        rows, weights = samples.rows(member)
        estimators.append(
            fit_member(
                clone_with_seeds(order.estimator, seeds, samples.plan.member_seed(member)),
                take_rows(samples.select_columns(data.table, member), rows),
                data.user_y(rows),
                classify=data.classes is not None,
                sample_weight=weights,
                groups=None if data.groups is None else data.groups[rows],
                params=take_params(order.params, rows, len(data.y)),
            )
        )
    return estimators
