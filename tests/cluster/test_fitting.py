import pickle
import subprocess
import sys

import numpy as np
import pytest
from joblib import ParallelBackendBase, parallel_config
from numpy.testing import assert_array_equal
from sklearn import clone, config_context
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import bagblend as bb
from cluster.instruments import WORKERS, Crash, Tracer, numbers, table

X, LABELS, TARGET = table()
WEIGHTS = np.arange(len(X)) % 4 / 3


def bag_of(estimator=None, n_estimators=21, **options):
    return bb.BaggingClassifier(estimator, n_estimators, random_state=0, **options)


def blend():
    members = [("tree", DecisionTreeClassifier()), ("bayes", GaussianNB()), ("bag", bag_of())]
    return bb.BlendingClassifier(members, cv=3, random_state=0)


ENSEMBLES = {
    "native": bag_of(),
    "other": bag_of(DecisionTreeClassifier(max_features=1), oob_score=True),
    "blend": blend(),
}


def bits(bag):
    return pickle.dumps(bag._model.bags)


def fit_on(client, model, *data, **named):
    with parallel_config(backend="dask", client=client):
        return clone(model).fit(*data, **named)


def assert_same_as_local(fitted, X, y):
    assert_array_equal(fitted.predict_members(X), clone(fitted).fit(X, y).predict_members(X))


@pytest.mark.parametrize(
    ("bag", "data"),
    [
        (bag_of(bb.TreeClassifier(max_features="sqrt"), oob_score=True), (X, LABELS, WEIGHTS)),
        (bag_of(bb.StumpClassifier(), 150, sampling="balanced", voting="hard"), (X, LABELS)),
        (
            bag_of(bb.PocketClassifier(20), max_features=2),
            (numbers(X).to_numpy()[::2], LABELS[::2]),
        ),
        (bag_of(n_estimators=1), (X, LABELS)),
        (bb.BaggingRegressor(random_state=0, verbose=1), (X, TARGET, None, np.arange(300) // 5)),
    ],
)
def test_a_native_bag_has_the_bits_of_the_local_fit(client, bag, data):
    assert bits(fit_on(client, bag, *data)) == bits(clone(bag).fit(*data))


def test_a_local_bag_grows_on_the_cluster(client):
    bag = bag_of(n_estimators=5, warm_start=True).fit(X, LABELS)
    with parallel_config(backend="dask", client=client):
        bag.set_params(n_estimators=21).fit(X, LABELS)
    assert bits(bag) == bits(bag_of().fit(X, LABELS))


@pytest.mark.parametrize("kind", ENSEMBLES)
def test_the_data_goes_once_to_each_worker_and_the_fit_is_the_local_one(client, kind):
    traced = numbers(X).copy()
    traced.attrs["tracer"] = tracer = Tracer()
    with parallel_config(backend="dask", client=client):
        fitted = clone(ENSEMBLES[kind]).fit(traced, LABELS)
        probabilities = fitted.predict_proba(traced)
    assert tracer.arrivals(client) == [1] * WORKERS
    assert_array_equal(probabilities, clone(fitted).fit(traced, LABELS).predict_proba(traced))


@pytest.mark.parametrize("kind", ENSEMBLES)
def test_one_job_stays_on_the_client(client, kind):
    traced = numbers(X).copy()
    traced.attrs["tracer"] = tracer = Tracer()
    fit_on(client, clone(ENSEMBLES[kind]).set_params(n_jobs=1), traced, LABELS)
    # The blend's bag has jobs of its own, so it still goes out.
    assert any(tracer.arrivals(client)) == (kind == "blend")


def test_a_worker_s_error_reaches_the_caller_and_leaves_no_model(client):
    bag = bag_of(GaussianNB())
    with parallel_config(backend="dask", client=client), pytest.raises(ValueError, match="NaN"):
        bag.fit(X[["a", "d"]], LABELS)
    assert not hasattr(bag, "classes_")


def test_workers_get_scikit_learn_s_settings(client):
    with config_context(enable_metadata_routing=True):
        ridge = Ridge().set_fit_request(sample_weight="importance")
        bag = bb.BaggingRegressor(ridge, 8, random_state=0)
        data = numbers(X), TARGET
        assert_array_equal(
            fit_on(client, bag, *data, importance=WEIGHTS).predict(numbers(X)),
            bag.fit(*data, importance=WEIGHTS).predict(numbers(X)),
        )


def test_several_outputs_are_the_same_on_the_cluster(client):
    bag, data = bb.BaggingRegressor(n_estimators=9, random_state=0), (X, np.c_[TARGET, TARGET**2])
    assert_array_equal(fit_on(client, bag, *data).predict(X), bag.fit(*data).predict(X))


def test_bags_inside_more_tasks_than_the_cluster_has_threads_finish(client):
    with parallel_config(backend="dask", client=client):
        scores = cross_val_score(bag_of(), X, LABELS, cv=6, error_score="raise")
    assert_array_equal(scores, cross_val_score(bag_of(), X, LABELS, cv=6))


@pytest.mark.parametrize("victims", [1, WORKERS])
def test_the_fit_is_the_same_when_workers_die_halfway(client, tmp_path, victims):
    """With every worker dies every copy of the data."""
    client.register_plugin(
        Crash(tmp_path, "bagblend-fit", nth=3 if victims == 1 else 1, victims=victims)
    )
    try:
        fitted = fit_on(client, bag_of(n_estimators=200), X, LABELS)
    finally:
        client.unregister_worker_plugin(Crash.name)
    assert len(list(tmp_path.iterdir())) == victims
    assert bits(fitted) == bits(clone(fitted).fit(X, LABELS))


class Elsewhere(ParallelBackendBase):
    """A backend of three workers that gets its tasks and gives its results as bytes."""

    default_n_jobs = -1
    sent = 0

    def effective_n_jobs(self, n_jobs):
        return 3

    def submit(self, func, callback=None):
        self.sent += 1
        result = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(func))()))
        callback(result)
        return result

    def retrieve_result(self, out, timeout=None):
        return out


@pytest.mark.parametrize("kind", ENSEMBLES)
def test_another_backend_gets_one_task_a_worker(kind):
    backend = Elsewhere()
    with parallel_config(backend=backend):
        fitted = clone(ENSEMBLES[kind]).fit(numbers(X), LABELS)
    assert backend.sent == 3
    assert_same_as_local(fitted, numbers(X), LABELS)


def test_local_use_does_not_import_dask():
    script = (
        "import sys, bagblend as bb; X = [[0], [1]]\n"
        "bb.BaggingClassifier().fit(X, [0, 1]).predict(X)\n"
        "assert not {'dask', 'distributed'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
