"""Trains a blender's members on parts of the rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags

from bagblend._blending.default_members import weights_for
from bagblend._blending.held_out import HeldOutTargets
from bagblend._blending.members import FittedMember, Model, Response, name_in_errors
from bagblend._blending.out_of_bag import may_skip_folds, out_of_bag_responses
from bagblend._blending.splits import Split, weighted_rows
from bagblend._execution import progress_bar
from bagblend._inputs import take_columns, take_rows
from bagblend._inputs.training import TrainingData
from bagblend._members import fit_on_rows, seeded_clone, unfitted_copy
from bagblend._members.early_stopping import needs_validation
from bagblend._tasks import run_tasks


@dataclass(frozen=True)
class Settings:
    """The settings of a blender that bear on how its members train."""

    seed: int
    refit: bool
    #: Whether ``cv`` is a number of folds, and so leaves it to us which rows are held out when.
    own_folds: bool
    rule_learns: bool


@dataclass(frozen=True, eq=False)
class MemberPlan:
    """How to train one member."""

    name: str
    #: Unfitted and seeded.
    estimator: Any
    response: Response
    fit_params: Mapping[str, Any]
    #: Train once on all rows for prediction. Otherwise the models of the splits are kept.
    refit: bool
    #: Whether it is to predict the held-out rows.
    held_out: bool
    #: Whether it is a bag whose out-of-bag estimates may serve as those predictions.
    out_of_bag: bool

    @classmethod
    def of(
        cls,
        name: str,
        estimator: Any,
        response: Response,
        fit_params: Mapping[str, Any],
        settings: Settings,
    ) -> Self:
        """Decide what a member needs."""
        # By name, so that the other members and their order do not matter.
        entropy = [settings.seed, *name.encode(errors="surrogatepass")]
        seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
        estimator = seeded_clone(estimator, seed, keep_own_seeds=True)
        if needs_validation(estimator, fit_params):
            # With no rows to stop by, it cannot be trained on all of them.
            return cls(
                name, estimator, response, fit_params, refit=False, held_out=True, out_of_bag=False
            )
        refit = settings.refit or not settings.rule_learns
        is_bag = may_skip_folds(estimator) and not is_pairwise(estimator)
        out_of_bag = is_bag and settings.own_folds and settings.refit and settings.rule_learns
        return cls(name, estimator, response, fit_params, refit, settings.rule_learns, out_of_bag)


class _Fit(NamedTuple):
    """What one fit leaves: a model to keep, responses for held-out rows, or both."""

    model: Model | None
    responses: NDArray[Any] | None


@dataclass(frozen=True, eq=False)
class Trainer:
    """What the fits of all members share."""

    data: TrainingData
    splits: Sequence[Split]

    def train(
        self, plans: Sequence[MemberPlan], n_jobs: int | None, verbose: int
    ) -> list[FittedMember]:
        """Return a record for each plan."""
        fits: dict[MemberPlan, dict[int | None, _Fit]] = {plan: {} for plan in plans}
        total = sum(len(list(self._missing(plan, {}))) for plan in plans)
        with progress_bar(total, verbose, unit="fit") as report:
            # Only a bag whose out-of-bag estimates fall short needs a second round.
            while tasks := [(plan, at) for plan in plans for at in self._missing(plan, fits[plan])]:
                results = zip(tasks, run_tasks(self._fit, tasks, n_jobs), strict=True)
                for done, ((plan, split), fit) in enumerate(results, 1):
                    fits[plan][split] = fit
                    if report:
                        report(done)
                report = None
        targets = HeldOutTargets.of(self.splits, self.data)
        return [self._record(plan, fits[plan], targets) for plan in plans]

    def _missing(self, plan: MemberPlan, fits: Mapping[int | None, _Fit]) -> Iterator[int | None]:
        """Yield the splits that a member is yet to be fitted on; None stands for all the rows."""
        if plan.refit and None not in fits:
            yield None
        spared = plan.out_of_bag and (None not in fits or fits[None].responses is not None)
        if plan.held_out and not spared:
            yield from (split for split in range(len(self.splits)) if split not in fits)

    def _record(
        self, plan: MemberPlan, fits: Mapping[int | None, _Fit], targets: HeldOutTargets
    ) -> FittedMember:
        models = [fit.model for fit in fits.values() if fit.model is not None]
        member = FittedMember(plan.name, plan.response, models)
        if not plan.held_out:
            return member
        responses = np.concatenate([own for _, own in fits.values() if own is not None])
        if 0 in fits:
            by_split = np.concatenate([split.held_out for split in self.splits])
            responses = responses[np.argsort(by_split, kind="stable")]
        return member.with_held_out(responses, targets.target, targets.weights)

    def _fit(self, task: tuple[MemberPlan, int | None]) -> _Fit:
        (plan, split), data = task, self.data
        with name_in_errors(plan.name):
            if split is not None:
                trained, held_out = self.splits[split]
                model = self._fit_rows(plan, trained, held_out)
                X = take_rows(data.table, held_out)
                return _Fit(
                    None if plan.refit else model, model.respond(X, plan.response, data.classes)
                )
            rows = weighted_rows(data)
            model = self._fit_rows(plan, rows)
            if not plan.out_of_bag:
                return _Fit(model, None)
            X, grouped = take_rows(data.table, rows), data.groups is not None
            return _Fit(
                model, out_of_bag_responses(model.estimator, X, plan.response, grouped=grouped)
            )

    def _fit_rows(
        self, plan: MemberPlan, rows: NDArray[Any], held_out: NDArray[Any] | None = None
    ) -> Model:
        data, estimator = self.data, unfitted_copy(plan.estimator)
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
        weights = None if data.weights is None else weights_for(estimator, data.weights)[rows]
        return Model(
            fit_on_rows(estimator, data, rows, weights, plan.fit_params, held_out), columns
        )


def is_pairwise(estimator: Any) -> bool:
    """Tell whether an estimator that is still to be fitted takes one column per training row."""
    trainable = hasattr(estimator, "__sklearn_tags__") and not isinstance(
        estimator, FrozenEstimator
    )
    return trainable and bool(get_tags(estimator).input_tags.pairwise)
