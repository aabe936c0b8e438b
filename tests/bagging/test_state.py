"""Warm starts, failures, threads and processes."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeClassifier

import bagblend as bb

X, y = make_classification(200, 6, n_informative=4, n_classes=3, random_state=0)
both_kinds = pytest.mark.parametrize("member", [None, DecisionTreeClassifier(max_depth=3)])


@both_kinds
@pytest.mark.parametrize("sampling", ["uniform", "stratified"])
@pytest.mark.parametrize("seed", [lambda: 7, lambda: np.random.RandomState(7)])
def test_a_warm_start_equals_fitting_at_once(member, sampling, seed):
    options = {"sampling": sampling, "oob_score": True, "max_features": 0.5}
    grown = bb.BaggingClassifier(member, 3, warm_start=True, random_state=seed(), **options)
    grown.fit(X, y).set_params(n_estimators=5).fit(X, y)
    whole = bb.BaggingClassifier(member, 5, random_state=seed(), **options).fit(X, y)
    assert_array_equal(list(grown.estimators_samples_), list(whole.estimators_samples_))
    assert_array_equal(grown.predict_proba(X), whole.predict_proba(X))
    assert grown.oob_score_ == whole.oob_score_


@both_kinds
@pytest.mark.parametrize(
    ("change", "arguments", "cause"),
    [
        ({"n_estimators": 2}, (X, y), "cannot drop"),
        ({"random_state": 1}, (X, y), "random_state"),
        ({"max_samples": 50}, (X, y), "sampling plan"),
        ({"estimator": bb.StumpClassifier()}, (X, y), "estimator"),
        ({}, (X[:99], y[:99]), "sampling plan"),
        ({}, (X, y, np.arange(200)), "sampling plan"),
        ({}, (X, y + 1), "classes"),
        ({}, (X[:, :3], y), "features"),
        ({}, (X[::-1], y[::-1]), "oob_score"),
    ],
)
def test_a_refused_warm_start_loses_nothing(member, change, arguments, cause):
    bag = bb.BaggingClassifier(member, 4, warm_start=True, oob_score=True, random_state=0)
    before = bag.fit(X, y).predict_proba(X), bag.oob_score_
    with pytest.raises(ValueError, match=cause):
        bag.set_params(**{"n_estimators": 6} | change).fit(*arguments)
    assert_array_equal(bag.predict_proba(X), before[0])
    assert bag.oob_score_ == before[1]


@both_kinds
def test_parameters_take_effect_only_at_fit(member):
    bag = bb.BaggingClassifier(member, 4, oob_score=True, random_state=0).fit(X, y)
    before = bag.predict_proba(X)
    bag.set_params(n_estimators=8, voting="hard", max_features=1, oob_score=False)
    assert_array_equal(bag.predict_proba(X), before)
    assert not hasattr(bag.fit(X, y), "oob_score_")


@both_kinds
def test_a_failed_fit_leaves_the_bag_as_it_was(member):
    bag = bb.BaggingClassifier(member, 9, oob_score=lambda truth, predicted: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        bag.fit(X, y)
    with pytest.raises(NotFittedError):
        bag.predict(X)
    assert not hasattr(bag, "classes_")


@both_kinds
def test_ctrl_c_stops_a_fit_and_keeps_the_earlier_model(member):
    bag = bb.BaggingClassifier(member, 3).fit(X, y)
    before = bag.predict(X)
    large = np.random.default_rng(0).random((20_000, 10))
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            bag.set_params(n_estimators=5000).fit(large, np.arange(20_000) % 2)
    finally:
        timer.cancel()
    assert_array_equal(bag.predict(X), before)


@both_kinds
def test_n_jobs_changes_no_bit(member):
    bag = bb.BaggingClassifier(member, 40, oob_score=True, n_jobs=1, random_state=0).fit(X, y)
    with parallel_config(backend="threading"):
        other = clone(bag).set_params(n_jobs=3).fit(X, y)
    assert_array_equal(other.predict_proba(X), bag.predict_proba(X))
    assert_array_equal(other.oob_decision_function_, bag.oob_decision_function_)


@both_kinds
def test_many_threads_can_predict_from_one_bag(member):
    bag = bb.BaggingClassifier(member, 10).fit(X, y)
    with ThreadPoolExecutor(8) as pool:
        parts = list(pool.map(bag.predict_proba, np.split(X, 40)))
    assert_array_equal(np.concatenate(parts), bag.predict_proba(X))


def fit_on_two_threads():
    features, labels = make_classification(5000, random_state=0)
    bag = bb.BaggingClassifier(n_estimators=8, n_jobs=2, random_state=0)
    return bag.fit(features, labels).predict_proba(features)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning", "ignore:.*fork.*:RuntimeWarning")
def test_a_forked_child_can_fit_after_its_parent():
    expected = fit_on_two_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit_on_two_threads).get(60), expected)


@both_kinds
def test_verbose_shows_progress(member, capsys):
    bb.BaggingClassifier(member, 7, verbose=1).fit(X, y)
    assert "7/7" in capsys.readouterr().err


@pytest.mark.parametrize(("n_jobs", "threads"), [(None, 1), (-1, 1), (-5, 1), (3, 3)])
@pytest.mark.parametrize("limit", ["1", " 1,4"])
def test_threads_follow_the_limit_that_joblib_sets(n_jobs, threads, limit, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    assert bb._execution.native_threads(n_jobs) == threads
