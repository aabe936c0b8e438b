"""What a Dask cluster adds to each task, and a table that is larger than its memory."""

import os
import shutil

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.dummy import DummyRegressor

import bagblend as bb
from cluster.instruments import WORKERS, loopback_client
from racing import Runner

TASKS = 400
MEMORY_LIMIT = 500_000_000
FILES, ROWS_A_FILE, COLUMNS = 128, 150_000, 20


def rows(seed, n_rows):
    values = np.random.default_rng(seed).random((COLUMNS, n_rows)).T
    return pd.DataFrame(values, columns=[f"x{column}" for column in range(COLUMNS)])


FEW = rows(0, TASKS).to_numpy()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    with loopback_client(folder, threads_per_worker=1, memory_limit=MEMORY_LIMIT) as client:
        client.run(bb.build_info)  # Imports are not part of a task's cost.
        yield client


def race_fit(race, client, model, tasks, unit):
    def fit_on_cluster():
        with parallel_config(backend="dask", client=client):
            model.fit(FEW, FEW[:, 0])

    local = Runner("without a cluster", lambda: model.fit(FEW, FEW[:, 0]), tasks)
    race(Runner("on Dask", fit_on_cluster, tasks), local, unit=unit)


def test_overhead_of_a_fit(race, client):
    race_fit(race, client, bb.BaggingRegressor(bb.StumpRegressor(), 1), 1, "fit")


def test_overhead_of_a_training_task(race, client):
    members = [(f"m{index}", DummyRegressor()) for index in range(TASKS)]
    race_fit(race, client, bb.BlendingRegressor(members, "uniform"), TASKS, "task")


def test_overhead_of_a_partition(race, client):
    stump = bb.StumpRegressor().fit(FEW, FEW[:, 0])
    blocks = da.from_array(FEW, chunks=(1, COLUMNS))
    race(
        Runner("on Dask", lambda: stump.predict(blocks).compute(scheduler=client), TASKS),
        Runner("Dask's own row sums", lambda: blocks.sum(axis=1).compute(scheduler=client), TASKS),
        unit="partition",
    )


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


def test_a_parquet_table_larger_than_memory(benchmark, client, folder):
    train = rows(FILES, 20_000)
    forest = bb.BaggingRegressor(bb.TreeRegressor(max_depth=8), 20, random_state=0)
    forest.fit(train, train.x0 + train.x1 * train.x2)
    (folder / "in").mkdir()
    expected = []
    for part in range(FILES):
        frame = rows(part, ROWS_A_FILE)
        frame.to_parquet(folder / "in" / f"{part:03}.parquet", use_dictionary=False)
        expected.append(forest.predict(frame))
    processes = client.run(os.getpid)

    def predict():
        predictions = forest.predict(dd.read_parquet(folder / "in")).to_frame()
        predictions.to_parquet(folder / "out", compute=False).compute(scheduler=client)

    benchmark.pedantic(predict)

    found = dd.read_parquet(folder / "out")["predict"].compute(scheduler="sync")
    np.testing.assert_array_equal(found, np.concatenate(expected))
    assert client.run(os.getpid) == processes, "A worker ran out of memory and was restarted."
    size = FILES * ROWS_A_FILE * COLUMNS * 8
    benchmark.extra_info.update(bytes=size, times_all_memory=size / (WORKERS * MEMORY_LIMIT))


def labelled_rows(seed, n_rows, label):
    """Rows of one class, in which each file has towns of its own."""
    frame = rows(seed, n_rows)
    frame[["x0", "x1", "x2"]] += 0.2 * label
    towns = np.random.default_rng(seed + FILES).integers(4, size=n_rows) + seed * 2
    return frame.assign(town=pd.Series(towns).map("town {}".format), label=label)


def test_training_on_a_sorted_table_larger_than_memory(benchmark, client, folder):
    sample_rows, kept = 50_000, []
    for part in range(FILES):
        frame = labelled_rows(part, ROWS_A_FILE + 1000, label=2 * part // FILES)
        frame[1000:].to_parquet(folder / f"{part:03}.parquet", use_dictionary=["town"])
        kept.append(frame[:1000].copy())
    kept = pd.concat(kept).sample(frac=1, random_state=0)
    labels = kept.pop("label")
    member = bb.TreeClassifier(max_features="sqrt", min_samples_leaf=5)
    bag = bb.BaggingClassifier(member, 32, max_samples=sample_rows, random_state=0)
    local = clone(bag).fit(kept[:sample_rows], labels[:sample_rows])
    table = dd.read_parquet(folder)
    processes = client.run(os.getpid)

    with dask.config.set(scheduler=client):
        benchmark.pedantic(bag.fit, (table.drop(columns="label"), table["label"]))

    assert client.run(os.getpid) == processes, "A worker ran out of memory and was restarted."
    accuracy, one_sample = (m.score(kept[sample_rows:], labels[sample_rows:]) for m in (bag, local))
    benchmark.extra_info.update(accuracy=accuracy, accuracy_of_one_sample=one_sample)
    assert accuracy >= one_sample
