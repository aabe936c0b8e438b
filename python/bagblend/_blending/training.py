"""Trains a blender's members on parts of the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags

from bagblend._blending.held_out import HeldOutTargets
from bagblend._blending.members import FittedMember, Model, Response, name_in_errors
from bagblend._blending.splits import Split, weighted_rows
from bagblend._execution import progress_bar
from bagblend._inputs import take_columns, take_rows
from bagblend._inputs.training import TrainingData
from bagblend._members import fit_on_rows, seeded_clone
from bagblend._tasks import run_tasks


@dataclass(frozen=True, eq=False)
class MemberPlan:
    """How to train one member."""

    name: str
    estimator: Any
    response: Response
    fit_params: Mapping[str, Any]
    seed: int
    #: Train once on all rows for prediction. Otherwise the models of the splits are kept.
    refit: bool


@dataclass(frozen=True, eq=False)
class Trainer:
    """What the fits of all members share."""

    data: TrainingData
    splits: Sequence[Split]

    def train(
        self,
        plans: Sequence[MemberPlan],
        held_out: HeldOutTargets,
        n_jobs: int | None,
        verbose: int,
    ) -> list[FittedMember]:
        """Return a record for each plan."""
        tasks: list[tuple[MemberPlan, int | None]] = [
            (plan, split)
            for plan in plans
            for split in [None] * plan.refit + list(range(len(self.splits)))
        ]
        results: dict[str, list[Any]] = {plan.name: [] for plan in plans}
        with progress_bar(len(tasks), verbose, unit="fit") as report:
            for done, result in enumerate(run_tasks(self._fit, tasks, n_jobs)):
                results[tasks[done][0].name].append(result)
                if report:
                    report(done + 1)
        return [self._record(plan, results[plan.name], held_out) for plan in plans]

    def _record(
        self, plan: MemberPlan, results: Sequence[Any], held_out: HeldOutTargets
    ) -> FittedMember:
        models = [model for model, _ in results if model is not None]
        member = FittedMember(plan.name, plan.response, models)
        if not self.splits:
            return member
        by_split = np.concatenate([responses for _, responses in results if responses is not None])
        order = np.argsort(np.concatenate([split.held_out for split in self.splits]), kind="stable")
        return member.with_held_out(by_split[order], held_out.target, held_out.weights)

    def _fit(self, task: tuple[MemberPlan, int | None]) -> tuple[Model | None, NDArray[Any] | None]:
        """Return the model, if it is to be kept, and its responses for a split's held-out rows."""
        plan, split = task
        with name_in_errors(plan.name):
            if split is None:
                return self._fit_rows(plan, weighted_rows(self.data)), None
            trained, held_out = self.splits[split]
            model, X = self._fit_rows(plan, trained), take_rows(self.data.table, held_out)
            return None if plan.refit else model, model.respond(X, plan.response, self.data.classes)

    def _fit_rows(self, plan: MemberPlan, rows: NDArray[Any]) -> Model:
        data, estimator = self.data, seeded_clone(plan.estimator, plan.seed, keep_own_seeds=True)
        if isinstance(estimator, FrozenEstimator):
            return Model(estimator)
        columns = None
        if is_pairwise(estimator):
            if data.n_columns != len(data.y):
                raise ValueError(
                    "It takes a precomputed kernel or distances, so X must be square, not "
                    f"{len(data.y)} x {data.n_columns}."
                )
            data, columns = replace(data, table=take_columns(data.table, rows)), rows
        weights = None if data.weights is None else data.weights[rows]
        return Model(fit_on_rows(estimator, data, rows, weights, plan.fit_params), columns)


def is_pairwise(estimator: Any) -> bool:
    """Tell whether an estimator that is still to be fitted takes one column per training row."""
    trainable = hasattr(estimator, "__sklearn_tags__") and not isinstance(
        estimator, FrozenEstimator
    )
    return trainable and bool(get_tags(estimator).input_tags.pairwise)
