import pytest

from cluster.instruments import WORKERS, loopback_client


@pytest.fixture(scope="session")
def shared_client(tmp_path_factory):
    with loopback_client(tmp_path_factory.mktemp("workers"), threads_per_worker=2) as client:
        # On a timer, it drops an idle worker's copies, which would make counts of them vary.
        client.amm.stop()
        yield client


@pytest.fixture
def client(shared_client):
    """The shared cluster, once any workers that an earlier test ended are back."""
    shared_client.wait_for_workers(WORKERS, timeout=120)
    return shared_client
