"""How a call runs: its seed, its threads and its progress bar."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils import check_random_state
from tqdm import tqdm

from bagblend import _core

RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None
OnProgress: TypeAlias = Callable[[int], object] | None

#: Set while a cluster's worker runs one of our tasks: raises if the task has been cancelled.
task_check: ContextVar[OnProgress] = ContextVar("task_check", default=None)


def resolve_seed(random_state: RandomState) -> int:
    """Return a 64-bit seed. An integer is the seed itself, as it is in C++."""
    if isinstance(random_state, int | np.integer):
        if not 0 <= int(random_state) < 2**64:
            raise ValueError(f"random_state must be from 0 to 2**64 - 1, not {random_state}.")
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**63))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**63, dtype=np.uint64))
    raise ValueError(
        "random_state must be an integer, a NumPy RandomState or Generator, or None, "
        f"not {random_state!r}."
    )


def native_threads(n_jobs: int | None) -> int:
    """Return the core's ``threads`` argument, in which 0 means every core.

    None and -1 mean every core that the process may use, -2 all but one, and so on.
    """
    if n_jobs is None:
        n_jobs = -1
    elif not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0, not {n_jobs!r}.")
    if n_jobs > 0:
        return min(int(n_jobs), _core.MAX_COUNT)
    limit = _thread_limit()
    if limit.isdecimal() and int(limit) > 0:
        cores = min(int(limit), _core.available_threads())
    elif n_jobs == -1:
        return 0
    else:
        cores = _core.available_threads()
    return max(cores + 1 + int(n_jobs), 1)


def _thread_limit() -> str:
    """Return the share of the cores that joblib, Dask or the user has given this process."""
    # The variable may list a number for each level of nesting.
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return _LIMIT_AT_IMPORT if limit and _environment_is_for_dask_workers() else limit


def _environment_is_for_dask_workers() -> bool:
    """Dask hands its workers their settings by writing them, for good, into the client's own."""
    if "distributed.nanny" not in sys.modules or multiprocessing.parent_process() is not None:
        return False
    settings = sys.modules["dask"].config.get("distributed.nanny.pre-spawn-environ")
    return "OMP_NUM_THREADS" in settings and all(
        os.environ.get(name) == str(value) for name, value in settings.items() if value is not None
    )


_LIMIT_AT_IMPORT = ""
_LIMIT_AT_IMPORT = _thread_limit()


@contextmanager
def progress_bar(total: int, verbose: int, unit: str = "member") -> Iterator[OnProgress]:
    """Yield a function to call with the number done so far, or None if nobody is listening.

    On a cluster's worker there is no bar, and the function raises once the task is cancelled.
    """
    if not verbose or task_check.get() is not None:
        yield task_check.get()
        return
    with tqdm(total=total, unit=unit) as bar:
        yield lambda done: bar.update(done - bar.n)


def build_info() -> dict[str, Any]:
    """Describe the compiled core.

    Returns
    -------
    dict
        ``version``, ``compiler``, the ``instruction_set`` in use, and the number of ``threads``
        that ``n_jobs=None`` stands for.

    Examples
    --------
    >>> import bagblend as bb
    >>> sorted(bb.build_info())
    ['compiler', 'instruction_set', 'threads', 'version']
    """
    return {**_core.build_info(), "threads": native_threads(None) or _core.available_threads()}
