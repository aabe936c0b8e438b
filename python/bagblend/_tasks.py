"""Runs tasks on joblib's active backend, so that what they share goes once to each worker."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from joblib import effective_n_jobs
from joblib.parallel import BACKENDS, get_active_backend
from sklearn.utils.parallel import Parallel, delayed

Item = TypeVar("Item")
Result = TypeVar("Result")

# Compared by exact type, since cluster backends such as Ray's derive from these.
_LOCAL_BACKENDS = frozenset(
    BACKENDS.get(name) for name in ("loky", "multiprocessing", "sequential", "threading")
)


def cluster_slots(n_jobs: int | None) -> int:
    """Return how many tasks the cluster runs at once, or 0 if work stays on this machine."""
    return effective_n_jobs(n_jobs) if _leaves_machine(n_jobs) else 0


def run_tasks(
    work: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None
) -> Iterator[Result]:
    """Yield ``work(item)`` for each item, in order.

    Bind the data to ``work``, which a cluster sends once to each worker, and keep items small.
    """
    backend, default_jobs = get_active_backend()
    if (default_jobs if n_jobs is None else n_jobs) == 1:
        # Dask's backend would take even a single job away.
        return map(work, items)
    if not _leaves_machine(n_jobs):
        parallel = Parallel(
            n_jobs, return_as="generator" if backend.supports_return_generator else "list"
        )
        results: Iterable[Result] = parallel(delayed(work)(item) for item in items)
        return iter(results)
    if _is_dask(backend):
        from bagblend._dask.tasks import run_on_dask

        return run_on_dask(backend, work, items)
    # joblib has no general way to share data between tasks, so each worker gets a single task.
    hands = min(effective_n_jobs(n_jobs), len(items))
    dealt = Parallel(n_jobs)(delayed(_run_all)(work, items[hand::hands]) for hand in range(hands))
    return (dealt[index % hands][index // hands] for index in range(len(items)))


def map_in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> Iterator[Result]:
    """Yield ``work(item)`` for each item, in order, without leaving this process.

    This is for running fitted members: sending one to a process often costs more than running it.
    """
    if effective_n_jobs(n_jobs) == 1:
        # Setting joblib up would take as long as predicting a row.
        return map(work, items)
    parallel = Parallel(n_jobs, require="sharedmem", return_as="generator")
    results: Iterator[Result] = parallel(delayed(work)(item) for item in items)
    return results


def _leaves_machine(n_jobs: int | None) -> bool:
    backend, default_jobs = get_active_backend()
    local = type(backend) in _LOCAL_BACKENDS or getattr(backend, "supports_sharedmem", False)
    return not local and (default_jobs if n_jobs is None else n_jobs) != 1


def _is_dask(backend: Any) -> bool:
    distributed = sys.modules.get("distributed")
    return bool(distributed and isinstance(getattr(backend, "client", None), distributed.Client))


def _run_all(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [work(item) for item in items]
