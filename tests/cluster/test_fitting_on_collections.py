"""A bag fitted on a Dask collection bags from uniform samples of all of it."""

import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Ridge

import bagblend as bb
from cluster.instruments import Crash, numbers, table

X, LABELS, TARGET = table(1200)
SORTED = X.assign(label=LABELS).sort_values("label", ignore_index=True)
COLUMNS = list(X.columns)


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="sync"):
        yield


def fit_sorted(bag, weights=None):
    rows = dd.from_pandas(SORTED, npartitions=6)
    return bag.fit(rows[COLUMNS], rows["label"], None if weights is None else weights(rows))


@pytest.mark.parametrize("sampling", ["uniform", "stratified", "balanced"])
def test_a_sample_of_everything_gives_the_local_bag(sampling):
    options = {"n_estimators": 7, "max_features": 3, "sampling": sampling, "random_state": 0}
    bag = fit_sorted(bb.BaggingClassifier(**options), lambda rows: rows.a.abs())
    local = bb.BaggingClassifier(**options).fit(SORTED[COLUMNS], SORTED.label, SORTED.a.abs())
    assert_array_equal(bag.predict_proba(X), local.predict_proba(X))
    assert_array_equal(bag.estimators_features_, local.estimators_features_)


@pytest.mark.parametrize("member", [Ridge(), bb.TreeRegressor()])
def test_arrays_in_any_chunks_give_the_local_bag_of_several_outputs(member):
    features, targets = numbers(X).to_numpy(), np.column_stack([TARGET, -TARGET])
    bag, local = (bb.BaggingRegressor(member, 5, max_features=2, random_state=0) for _ in range(2))
    bag.fit(da.from_array(features, (250, 2)), da.from_array(targets, (400, 1)))
    assert_array_equal(bag.predict(features), local.fit(features, targets).predict(features))


def test_samples_are_uniform_however_the_rows_are_sorted_and_split():
    position = np.arange(10_000.0)
    rows = da.from_array(position[:, None], ((100, 0, 7000, 2900), 1))
    bag = bb.BaggingRegressor(DummyRegressor(), 16, max_samples=2500, bootstrap=False)
    means = bag.set_params(random_state=0).fit(rows, position).predict_members([[0]])[0]
    error = position.std() * np.sqrt(0.75 / 2500)
    assert abs(means.mean() - position.mean()) < error
    assert 0.5 * error < means.std() < 1.5 * error


@pytest.mark.parametrize(("sampling", "share"), [("stratified", 0.05), ("balanced", 0.5)])
def test_classes_get_their_shares_and_rows_of_weight_zero_none(sampling, share):
    labels = np.repeat(["absent", "common", "rare"], [500, 1900, 100])
    bag = bb.BaggingClassifier(DummyClassifier(), 4, max_samples=100, sampling=sampling)
    bag.fit(da.zeros((2500, 1), chunks=500), labels, labels != "absent")
    assert bag.classes_.tolist() == ["common", "rare"]
    assert_allclose(bag.predict_members([[0]])[0, :, 1], share)


@pytest.mark.parametrize("dtype", ["string", "category"])
def test_categories_may_differ_between_partitions(dtype):
    codes = np.arange(3000) // 50
    frame = pd.DataFrame({"town": [f"t{code}" for code in codes], "y": codes % 2})
    rows = dd.from_pandas(frame, npartitions=6).astype({"town": dtype})
    bag = bb.BaggingClassifier(n_estimators=16, max_samples=200, random_state=0)
    assert bag.fit(rows[["town"]], rows.y).score(frame[["town"]], frame.y) == 1


def test_a_class_that_samples_lack_keeps_its_column():
    labels = np.repeat([0, 1, 2], [500, 499, 1])
    bag = bb.BaggingClassifier(n_estimators=3, max_samples=20, random_state=0)
    bag.fit(da.from_array(labels[:, None], 300), labels)
    assert bag.predict_proba([[0]]).tolist() == [[1, 0, 0]]


@pytest.mark.parametrize("n_estimators", [1, 60])
def test_the_table_is_read_twice_for_any_number_of_members(n_estimators):
    reads = []

    def read(index):
        reads.append(index)
        return SORTED[index * 300 : (index + 1) * 300]

    rows = dd.from_delayed([dask.delayed(read)(index) for index in range(4)], meta=SORTED[:0])
    bb.BaggingClassifier(None, n_estimators, max_samples=100).fit(rows[COLUMNS], rows.label)
    assert sorted(reads) == [0, 0, 1, 1, 2, 2, 3, 3]


def test_the_model_depends_on_no_worker(client, tmp_path):
    bag = bb.BaggingClassifier(n_estimators=40, max_samples=300, random_state=0)
    expected = fit_sorted(bag).predict_proba(X)
    with dask.config.set(scheduler=client):
        assert_array_equal(fit_sorted(bag).predict_proba(X), expected)
        client.register_plugin(Crash(tmp_path, "train", nth=2, victims=1))
        try:
            assert_array_equal(fit_sorted(bag).predict_proba(X), expected)
        finally:
            client.unregister_worker_plugin(Crash.name)
    assert (tmp_path / "worker-0").exists()


def test_the_bag_saves_and_says_why_it_has_no_training_rows(tmp_path):
    bag = bb.BaggingClassifier(n_estimators=5, max_samples=600, sampling="balanced")
    fit_sorted(bag.set_params(random_state=0)).save(tmp_path / "bag")
    for model in (bag, bb.load(tmp_path / "bag"), pickle.loads(pickle.dumps(bag))):
        assert_array_equal(model.predict_proba(X), bag.predict_proba(X))
        assert (model.max_samples, model.sampling) == (600, "balanced")
        with pytest.raises(AttributeError, match="samples of a Dask collection"):
            _ = model.estimators_samples_
        with pytest.raises(ValueError, match="samples of a Dask collection"):
            bb.diagnostics.oob_curve(model, X, LABELS)
        with pytest.raises(ValueError, match="trained on"):
            model.fit_weights(X, LABELS)
        with pytest.raises(ValueError, match="samples of a Dask collection"):
            model.set_params(warm_start=True, n_estimators=6).fit(X, LABELS)
    assert len(bag.set_params(warm_start=False).fit(X, LABELS).estimators_samples_) == 6


@pytest.mark.parametrize(
    ("options", "arguments", "cause"),
    [
        ({"oob_score": True}, {}, "oob_score cannot"),
        ({"warm_start": True}, {}, "warm_start cannot"),
        ({"sampling": bb.Blocks(5)}, {}, "Blocks cannot"),
        ({"max_features": 9}, {}, "max_features"),
        ({}, {"groups": np.arange(10)}, "groups cannot"),
        ({}, {"sample_weight": np.ones(7)}, "same partitions"),
    ],
)
def test_what_cannot_work_is_refused_before_any_row_is_read(options, arguments, cause):
    def fail(block):
        raise AssertionError("A block was read.")

    rows = da.ones((10, 2), chunks=5).map_blocks(fail, meta=np.ones((0, 2)))
    with pytest.raises(ValueError, match=cause):
        bb.BaggingRegressor(**options).fit(rows, rows[:, 0], **arguments)
