"""Trains a bag on a Dask collection: each range of members bags from a sample of all of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import dask
from dask.base import get_scheduler
from dask.system import CPU_COUNT
from sklearn import config_context, get_config
from sklearn.base import clone, is_classifier
from sklearn.utils import gen_even_slices, get_tags

from bagblend import _core
from bagblend._bagging.base import Bagging
from bagblend._bagging.members import FitRequest, FittedMembers
from bagblend._bagging.sampling import Blocks
from bagblend._dask.partitions import Rows, example_row, partitions
from bagblend._dask.samples import Census, draw_samples
from bagblend._execution import resolve_seed
from bagblend._inputs import check_sample_weight, check_targets, label_codes, take_rows
from bagblend._inputs.lazy import refuse_collection
from bagblend._inputs.row_sketch import RowSketch
from bagblend._inputs.training import TrainingData
from bagblend._learners import is_native
from bagblend._native import Columns

_DEFAULT_SAMPLE_ROWS = 1_000_000
_MAX_SAMPLES = 16
# The categories are found in a sample of at least this size, since all samples must share them.
_ROWS_FOR_CATEGORIES = 200_000


def fit_on_samples(
    bag: Bagging, X: Any, y: Any, sample_weight: Any, groups: Any, params: Mapping[str, Any]
) -> None:
    """Fit ``bag`` as its ``fit`` would, without any row reaching the client."""
    estimator = bag._checked_estimator()
    kind, parameters = bag._kind_of_members(estimator), bag._sampling_parameters()
    _refuse_options(bag, estimator, groups, params)
    parts = partitions(X, y, sample_weight)
    example = bag._check_table(example_row(X), reset=True, documents=kind.takes_documents)
    classify = is_classifier(bag)
    # The options are checked on a made-up row, before the collection is read.
    data = bag._read_training_data(take_rows(example, slice(1)), [0], None)
    sampling, seed = parameters.to_core(data), resolve_seed(bag.random_state)
    template, voting = bag._template(estimator), bag._resolve_voting(estimator)
    routed, keep_targets = bag._route("fit", params), bag._resolve_keep_targets(estimator)
    if is_native(estimator):
        estimator._core_learner()

    census = Census.of(parts, classify=classify)
    n_rows = int(census.counts.sum())
    if sampling.fraction is not None:
        parameters = replace(parameters, max_samples=max(int(sampling.fraction * n_rows), 1))
    size = min(int(parameters.max_samples or _DEFAULT_SAMPLE_ROWS), n_rows)
    if size < n_rows and not parameters.bootstrap:
        parameters = replace(parameters, max_samples=None)  # A sample may lack a class's share.
    n_samples = 1 if size == n_rows else min(bag.n_estimators, _MAX_SAMPLES)
    designs = [(size, sampling.scheme)] * n_samples
    if is_native(estimator) and size < min(n_rows, _ROWS_FOR_CATEGORIES):
        designs.append((_ROWS_FOR_CATEGORIES, sampling.scheme))
    samples = draw_samples(parts, census, designs, seed)

    data = replace(data, table=None, classes=census.classes)
    request = FitRequest(template, data, parameters.to_core(data), seed, range(0), voting, routed)
    request = replace(request, keep_targets=keep_targets)
    plan = _plan_without_rows(request, size)
    trainer = dask.delayed(
        _Trainer(kind, request, plan, get_config(), clone(bag)._data_for_members), traverse=False
    )
    columns = trainer.columns(samples[-1]) if is_native(estimator) else None
    tasks_per_sample = -(-_count_threads(X) // n_samples)
    tasks = []
    for sample, own in zip(samples, gen_even_slices(bag.n_estimators, n_samples), strict=False):
        for part in gen_even_slices(own.stop - own.start, tasks_per_sample):
            numbers = range(own.start, own.stop)[part]
            tasks.append(trainer.train(sample, columns, numbers.start, numbers.stop))
    sketch, *ranges = dask.compute(trainer.sketch(samples[0]), *tasks)

    bag._set_model(kind.join(ranges, plan), census.classes)
    bag.estimator_ = template
    bag._set_out_of_bag(None)
    bag._row_sketches, bag._fitted_on_samples = (sketch,), True


@dataclass(frozen=True)
class _Trainer:
    """What the workers do with a sample."""

    kind: type[FittedMembers]
    #: Complete but for its rows, columns and members.
    request: FitRequest
    plan: _core.SamplingPlan
    config: Mapping[str, Any]
    data_for_members: Callable[[TrainingData], TrainingData]

    def columns(self, sample: Rows) -> Columns:
        return Columns.find(self._read(sample))[0]

    def sketch(self, sample: Rows) -> RowSketch:
        return RowSketch.of(self._read(sample))

    def train(self, sample: Rows, columns: Columns | None, start: int, stop: int) -> FittedMembers:
        data, members = self.data_for_members(self._read(sample)), range(start, stop)
        request = replace(self.request, data=data, members=members, columns=columns)
        with config_context(**self.config):
            fitted = self.kind.train(request, None, 1, None)
        # The sample's own plan holds a weight and a class per row, which the client does not need.
        return self.kind.join([fitted], self.plan)

    def _read(self, sample: Rows) -> TrainingData:
        data, n_rows = self.request.data, len(sample.y)
        if data.classes is None:
            y: Any = check_targets(sample.y, n_rows, multi_output=True)
        else:
            y = label_codes(sample.y, data.classes)
        return replace(
            data, table=sample.X, y=y, weights=check_sample_weight(sample.weights, n_rows)
        )


def _refuse_options(bag: Bagging, estimator: Any, groups: Any, params: Mapping[str, Any]) -> None:
    reasons = {
        "oob_score": (bag.oob_score, "it keeps an estimate per row. Score on held-out rows"),
        "warm_start": (bag.warm_start, "the samples depend on n_estimators. Set it to False"),
        "groups": (groups is not None, "rows are sampled singly. Sample whole groups yourself"),
        "Blocks": (
            isinstance(bag._sampling_parameters().sampling, Blocks),
            "rows are sampled singly. Fit on a stretch that fits in memory",
        ),
        "A precomputed kernel": (
            get_tags(estimator).input_tags.pairwise,
            "its columns stand for rows that are not sampled. Pass features",
        ),
    }
    for name, (given, reason) in reasons.items():
        if given:
            raise ValueError(f"{name} cannot be used when X is a Dask collection, as {reason}.")
    for name, value in params.items():
        refuse_collection(value, name)


def _plan_without_rows(request: FitRequest, size: int) -> _core.SamplingPlan:
    """Return a plan that gives each member the columns and the seed that it was trained with."""
    used = request.sampling
    sampling = _core.Sampling(
        with_replacement=used.with_replacement,
        columns=used.columns,
        columns_with_replacement=used.columns_with_replacement,
    )
    return _core.SamplingPlan(size, request.data.n_columns, sampling, request.seed)


def _count_threads(X: Any) -> int:
    client = getattr(get_scheduler(collections=[X]), "__self__", None)
    return CPU_COUNT if client is None else max(sum(client.nthreads().values()), 1)
