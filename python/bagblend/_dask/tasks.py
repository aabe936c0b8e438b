"""Runs tasks through the client of joblib's Dask backend.

The backend's own ``submit`` does not survive a worker's death: it scatters a large argument to one
worker and never sends it again, and it waits for ever on a task that Dask has given up. Here Dask
reruns a dead worker's tasks as usual, and the data is sent again if its last copy died too.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from itertools import cycle, repeat, zip_longest
from typing import Any
from uuid import uuid4

from distributed import as_completed, get_worker
from sklearn import config_context, get_config

from bagblend._execution import task_check

_MOST_SENDS = 4


def run_on_dask(backend: Any, work: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """Yield ``work(item)`` for each item, in order."""
    waiting = dict(enumerate(items))
    early: dict[int, Any] = {}
    turn = 0
    # Inside a task, this frees the worker's thread while we wait.
    with backend.retrieval_context():
        for sends in range(1, _MOST_SENDS + 1):
            try:
                for index, result in _send_and_run(backend, work, dict(waiting)):
                    del waiting[index]
                    early[index] = result
                    while turn in early:
                        yield early.pop(turn)
                        turn += 1
                return
            except CancelledError as error:
                if sends == _MOST_SENDS:
                    raise RuntimeError(
                        f"The cluster lost the training data {sends} times, as the workers that "
                        "held it died. Check their logs, and that each has memory for all of it."
                    ) from error


def _send_and_run(
    backend: Any, work: Callable[[Any], Any], items: Mapping[int, Any]
) -> Iterator[tuple[int, Any]]:
    """Yield each item's index and result as they finish."""
    client, config, call = backend.client, get_config(), uuid4().hex
    backend.effective_n_jobs(-1)  # Waits for a first worker.
    # The others fetch the data from one worker. A broadcast would fight Dask's memory manager,
    # which drops copies that no task needs yet.
    try:
        [shared] = client.scatter([work], hash=False)
    except OSError as error:
        raise CancelledError("The worker died while it received the data.") from error
    futures = {}
    try:
        for (index, item), options in zip(items.items(), _placements(backend), strict=False):
            key = f"bagblend-fit-{call}-{index}"
            futures[client.submit(_run, shared, item, config, key=key, **options)] = index
        for batch in as_completed(futures, loop=client.loop).batches():
            yield from zip(map(futures.__getitem__, batch), client.gather(batch), strict=True)
    finally:
        client.cancel([shared, *futures])


def _placements(backend: Any) -> Iterator[dict[str, Any]]:
    """Suggest the workers in turn, or Dask would start every task beside the data's first copy."""
    given = backend.submit_kwargs
    threads = backend.client.nthreads()
    if not threads or given.keys() & {"workers", "resources"}:
        return repeat(given)
    rounds = zip_longest(*([address] * count for address, count in threads.items()))
    return cycle(
        {**given, "workers": [address], "allow_other_workers": True}
        for addresses in rounds
        for address in addresses
        if address
    )


def _run(work: Callable[[Any], Any], item: Any, config: Mapping[str, Any]) -> Any:
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    # Dask cannot stop a task that has started. It only marks it, and waits.
    def stop_if_cancelled(done: int) -> None:
        if task.state == "cancelled":
            raise RuntimeError("The client has cancelled this fit.")

    token = task_check.set(stop_if_cancelled)
    try:
        with config_context(**config):
            return work(item)
    finally:
        task_check.reset(token)
