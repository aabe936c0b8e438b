"""Trains other libraries' estimators on the core's samples, through joblib."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.utils import gen_even_slices, get_tags

from bagblend import _core
from bagblend._bagging.members import FitRequest
from bagblend._bagging.sampling import left_out_rows
from bagblend._execution import OnProgress, progress_bar
from bagblend._inputs import take_columns
from bagblend._inputs.training import TrainingData
from bagblend._members import clone_with_seeds, fit_on_rows, seed_names
from bagblend._members.columns import ColumnSubset
from bagblend._members.early_stopping import needs_validation
from bagblend._members.metadata import require_weights
from bagblend._members.repeats import Repeats, repeats_for
from bagblend._tasks import run_tasks

# Each task carries the data, so tasks are few: enough to even out the load, or to move a bar.
_TASKS_PER_WORKER = 4
_TASKS_FOR_PROGRESS = 100


@dataclass(frozen=True, eq=False)
class Samples:
    """The rows and columns that each copy of one estimator is given."""

    plan: _core.SamplingPlan
    repeats: Repeats
    #: Whether the columns stand for the training rows, as in a precomputed kernel.
    pairwise: bool

    @classmethod
    def for_estimator(cls, plan: _core.SamplingPlan, estimator: Any) -> Self:
        """Choose the form of the samples, or refuse a plan that the estimator cannot follow."""
        if plan.passes_weights_on:
            require_weights(estimator)
        repeats = "counts" if plan.passes_weights_on else repeats_for(estimator)
        samples = cls(plan, repeats, get_tags(estimator).input_tags.pairwise)
        if samples.pairwise and not (samples._all_columns and plan.n_rows == plan.n_columns):
            raise ValueError(
                f"{type(estimator).__name__} takes a precomputed kernel or distances, so X must be "
                "square, and max_features and bootstrap_features must keep their defaults."
            )
        return samples

    def drawn(self, member: int) -> NDArray[np.int32]:
        """Return a member's rows, ascending, each as often as it counts."""
        return (np.unique if self.repeats == "once" else np.sort)(self.plan.rows(member))

    def rows(self, member: int) -> tuple[NDArray[np.int32], NDArray[np.float64] | None]:
        """Return the rows that a member is fitted on, and their weights."""
        plan = self.plan
        weights = plan.weights if plan.passes_weights_on else None
        if weights is None and not (self.repeats == "counts" and plan.sampling.with_replacement):
            return self.drawn(member), None
        rows, counts = np.unique(plan.rows(member), return_counts=True)
        return rows, counts.astype(np.float64) if weights is None else counts * weights[rows]

    def select_columns(self, table: Any, member: int) -> Any:
        """Return the member's columns of ``table``."""
        if self.pairwise:
            return take_columns(table, self.rows(member)[0])
        return table if self._all_columns else take_columns(table, self.plan.columns(member))

    def fit(
        self,
        estimator: Any,
        data: TrainingData,
        member: int,
        params: Mapping[str, Any] | None = None,
        seeds: list[str] | None = None,
    ) -> Any:
        """Return one member, seeded and fitted. ``seeds`` saves finding `seed_names` again."""
        seeds = seed_names(estimator) if seeds is None else seeds
        copy = clone_with_seeds(estimator, seeds, self.plan.member_seed(member))
        params = params or {}
        if not self._all_columns:
            params = ColumnSubset(data.table, self.plan.columns(member)).restrict(copy, params)
        own = replace(data, table=self.select_columns(data.table, member))
        left_out = left_out_rows(self.plan, member) if needs_validation(copy, params) else None
        return fit_on_rows(copy, own, *self.rows(member), params, left_out)

    @property
    def _all_columns(self) -> bool:
        return not (self.plan.sampling.columns or self.plan.sampling.columns_with_replacement)


def train_estimators(
    request: FitRequest, samples: Samples, n_jobs: int | None, on_progress: OnProgress
) -> list[Any]:
    """Return the fitted members of the request."""
    workers = effective_n_jobs(n_jobs)
    n_tasks = 1 if workers == 1 else workers * _TASKS_PER_WORKER
    if on_progress is not None:
        n_tasks = max(n_tasks, _TASKS_FOR_PROGRESS)
    ranges = [request.members[part] for part in gen_even_slices(len(request.members), n_tasks)]
    estimators: list[Any] = []
    for batch in run_tasks(partial(_train_range, request, samples), ranges, n_jobs):
        estimators += batch
        if on_progress is not None:
            on_progress(len(estimators))
    return estimators


def _train_range(request: FitRequest, samples: Samples, members: range) -> list[Any]:
    seeds = seed_names(request.estimator)
    estimators = []
    with progress_bar(len(members), verbose=0) as on_progress:
        for member in members:
            fitted = samples.fit(request.estimator, request.data, member, request.params, seeds)
            estimators.append(fitted)
            if on_progress is not None:
                on_progress(len(estimators))
    return estimators
