import pytest
from distributed import Client, LocalCluster

from cluster.instruments import WORKERS


@pytest.fixture(scope="session")
def shared_client(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(shared_client):
    """A client of worker processes on loopback, which is Dask's scheduler for this test alone."""
    shared_client.wait_for_workers(WORKERS, timeout=120)
    with shared_client.as_current():
        yield shared_client
