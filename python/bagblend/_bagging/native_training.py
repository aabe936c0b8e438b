"""Trains a bag in the core: in one call, or on a cluster as ranges of members."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sklearn.utils import gen_even_slices

from bagblend import _core
from bagblend._bagging.members import FitRequest
from bagblend._execution import OnProgress, native_threads, progress_bar
from bagblend._native import Columns, make_datasets
from bagblend._tasks import cluster_slots, run_tasks

# Each range sorts the columns again, so they are few: enough to share out a dead worker's.
_RANGES_PER_SLOT = 2


def train_bags(
    request: FitRequest,
    earlier: Sequence[_core.Bag],
    n_jobs: int | None,
    on_progress: OnProgress,
) -> list[_core.Bag]:
    """Return, for each output, any ``earlier`` members followed by those requested."""
    if earlier:
        request = replace(request, columns=Columns.of(earlier[0].schema))
    datasets = make_datasets(request.data, request.estimator, request.columns)
    if slots := cluster_slots(n_jobs):
        bags = _fit_on_cluster(request, slots, n_jobs, on_progress)
    else:
        bags = _fit(request, datasets, request.members, n_jobs, on_progress)
    if earlier:
        pairs = zip(earlier, bags, strict=True)
        bags = [_core.join([old.with_blend(new.blend), new]) for old, new in pairs]
    return bags


def _fit_on_cluster(
    request: FitRequest, slots: int, n_jobs: int | None, on_progress: OnProgress
) -> list[_core.Bag]:
    request.estimator._core_learner()  # Refuses bad parameters before the data travels.
    slices = gen_even_slices(len(request.members), slots * _RANGES_PER_SLOT)
    ranges = [request.members[part] for part in slices]
    parts = []
    for bags in run_tasks(partial(_fit_on_worker, request), ranges, n_jobs):
        parts.append(bags)
        if on_progress is not None:
            on_progress(bags[0].first_member + bags[0].size - request.members.start)
    return [_core.join(list(one_output)) for one_output in zip(*parts, strict=True)]


def _fit_on_worker(request: FitRequest, members: range) -> list[_core.Bag]:
    datasets = make_datasets(request.data, request.estimator, request.columns)
    with progress_bar(len(members), verbose=0) as on_progress:
        return _fit(request, datasets, members, None, on_progress)


def _fit(
    request: FitRequest,
    datasets: Sequence[_core.Dataset],
    members: range,
    n_jobs: int | None,
    on_progress: OnProgress,
) -> list[_core.Bag]:
    bags: list[_core.Bag] = []

    def report(done: int) -> None:
        assert on_progress is not None
        on_progress((len(bags) * len(members) + done) // len(datasets))

    for dataset in datasets:
        bag = _core.fit_bag(
            dataset,
            request.estimator._core_learner(request.data.classes),
            members=len(members),
            seed=request.seed,
            sampling=request.sampling,
            voting=request.voting,
            first_member=members.start,
            keep_targets=request.keep_targets,
            threads=native_threads(n_jobs),
            on_progress=None if on_progress is None else report,
        )
        bags.append(bag)
    return bags
