"""What a cluster leaves behind: in the client's threads, and on workers after Ctrl-C."""

import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.tree import DecisionTreeClassifier

import bagblend as bb

OPEN_AND_CLOSE = """
import sys
from distributed import Client
if sys.argv[1] == "before":
    import bagblend
with Client(n_workers=1, host="127.0.0.1", dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as client:
    import bagblend
    print(client.submit(bagblend.build_info).result()["threads"])
print(bagblend.build_info()["threads"])
"""


@pytest.mark.parametrize("imported", ["before", "after"])
def test_a_local_cluster_limits_its_workers_threads_and_not_the_client_s(imported):
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    done = subprocess.run(
        [sys.executable, "-c", OPEN_AND_CLOSE, imported],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["1", str(bb._core.available_threads())], done.stderr


def running_tasks(client):
    return sum(client.run(lambda dask_worker: len(dask_worker.state.executing)).values())


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.mark.parametrize("member", [bb.PocketClassifier(10**6), DecisionTreeClassifier()])
def test_ctrl_c_stops_the_workers(client, member):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(5000, 20)), rng.integers(2, size=5000)
    hours_of_work = bb.BaggingClassifier(member, 10**6)

    def interrupt():
        wait_until(lambda: running_tasks(client))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt), parallel_config(backend="dask", client=client):
        hours_of_work.fit(X, y)
    assert wait_until(lambda: not running_tasks(client))
