"""The test cluster, and what is sent to its workers, which must be able to import it."""

import os
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import numpy as np
import pandas as pd
from distributed import Client, LocalCluster, WorkerPlugin

WORKERS = 2

_arrivals = Counter()


@contextmanager
def loopback_client(folder, **options):
    """Start worker processes on loopback, with no dashboard, and stop them afterwards."""
    with (
        LocalCluster(
            n_workers=WORKERS,
            host="127.0.0.1",
            dashboard_address=None,
            # The scheduler serves HTTP even so, and its usual port may be taken.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=folder,
            **options,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


class Tracer:
    """Counts, in each process, how often the object that holds it is unpickled."""

    def __init__(self):
        self.name = uuid4().hex

    def __setstate__(self, state):
        self.__dict__ = state
        _arrivals[self.name] += 1

    def __deepcopy__(self, memo):
        return self

    def arrivals(self, client):
        return list(client.run(_count, self.name).values())


def _count(name):
    return _arrivals[name]


class Crash(WorkerPlugin):
    """Ends ``victims`` workers, once each, as they start their ``nth`` task with this prefix."""

    name = "crash"

    def __init__(self, folder, prefix, nth, victims):
        self.folder, self.prefix, self.left, self.victims = Path(folder), prefix, nth, victims

    def setup(self, worker):
        self.index = worker.name

    def transition(self, key, start, finish, **kwargs):
        if finish == "executing" and self.prefix in str(key):
            self.left -= 1
            grave = self.folder / f"worker-{self.index}"
            if self.left == 0 and self.index < self.victims and not grave.exists():
                grave.touch()
                os._exit(1)


def table(n_rows=300, seed=0):
    """A frame with missing values and text, its text labels, and its targets."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=list("abcd"))
    target = (X.a + X.b * X.c).to_numpy()
    labels = np.array(["low", "mid", "top"])[np.digitize(target, [-0.5, 0.5])]
    X["hue"] = rng.choice(["red", "green", "blue"], n_rows)
    X.loc[::7, "d"] = np.nan
    return X, labels, target


def numbers(X):
    return X[["a", "b", "c"]]
