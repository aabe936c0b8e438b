"""Trains a bag in the core: in one call, or on a cluster as ranges of members."""

from collections.abc import Callable
from functools import partial

from sklearn.utils import gen_even_slices

from bagblend import _core
from bagblend._bagging.member_set import Order
from bagblend._cluster import cluster_slots, run_tasks
from bagblend._execution import native_threads
from bagblend._native import make_dataset

# Each range sorts the columns again, so they are few: enough to share out a dead worker's.
_RANGES_A_SLOT = 2


def train_bag(
    order: Order,
    dataset: _core.Dataset,
    n_jobs: int | None,
    on_progress: Callable[[int], object] | None,
) -> _core.Bag:
    """Return the members of the order, whose data ``dataset`` holds."""
    slots = cluster_slots(n_jobs)
    if not slots:
        return _fit(order, dataset, order.members, n_jobs, on_progress)
    order.estimator._core_learner()  # Refuses bad parameters before the data travels.
    slices = gen_even_slices(len(order.members), slots * _RANGES_A_SLOT)
    ranges = [order.members[part] for part in slices]
    parts = []
    for part in run_tasks(partial(_fit_on_worker, order), ranges, n_jobs):
        parts.append(part)
        if on_progress is not None:
            on_progress(part.first_member + part.size - order.members.start)
    return _core.join(parts)


def _fit_on_worker(order: Order, members: range) -> _core.Bag:
    dataset, _ = make_dataset(order.data, order.estimator)
    return _fit(order, dataset, members)


def _fit(
    order: Order,
    dataset: _core.Dataset,
    members: range,
    n_jobs: int | None = None,
    on_progress: Callable[[int], object] | None = None,
) -> _core.Bag:
    return _core.fit_bag(
        dataset,
        order.estimator._core_learner(),
        members=len(members),
        seed=order.seed,
        sampling=order.sampling,
        voting=order.voting,
        first_member=members.start,
        threads=native_threads(n_jobs),
        on_progress=on_progress,
    )
