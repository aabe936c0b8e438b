from contextlib import ExitStack

import dask
import pytest

from cluster.instruments import WORKERS, loopback_client


@pytest.fixture(scope="session")
def shared_client(tmp_path_factory):
    # These two move tasks and drop copies on a timer, so counts of either would vary by chance.
    steady = {
        "distributed.scheduler.work-stealing": False,
        "distributed.scheduler.active-memory-manager.start": False,
    }
    with ExitStack() as stack:
        with dask.config.set(steady):
            folder = tmp_path_factory.mktemp("workers")
            client = stack.enter_context(loopback_client(folder, threads_per_worker=2))
        yield client


@pytest.fixture
def client(shared_client):
    """The shared cluster, once any workers that an earlier test ended are back."""
    shared_client.wait_for_workers(WORKERS, timeout=120)
    return shared_client
