"""Bags and learners inside scikit-learn's own tools."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import bagblend as bb

X, y = load_breast_cancer(return_X_y=True)


def test_a_parallel_search_tunes_a_bag_in_a_pipeline():
    bag = bb.BaggingClassifier(bb.TreeClassifier(), 10, random_state=0)
    grid = {"baggingclassifier__estimator__max_depth": [1, 5]}
    search = GridSearchCV(make_pipeline(StandardScaler(), bag), grid, cv=3, n_jobs=-1).fit(X, y)
    assert search.best_estimator_[-1].estimators_[0].get_depth() > 1


def test_members_train_in_worker_processes():
    bag = bb.BaggingClassifier(DecisionTreeClassifier(max_depth=2), 4, random_state=0)
    expected = bag.fit(X, y).predict_proba(X)
    assert_array_equal(bag.set_params(n_jobs=-1).fit(X, y).predict_proba(X), expected)


@pytest.mark.parametrize(
    "model",
    [
        CalibratedClassifierCV(bb.BaggingClassifier(bb.PocketClassifier(), 5, random_state=0)),
        AdaBoostClassifier(bb.StumpClassifier(), random_state=0),
    ],
)
def test_calibration_and_boosting_build_on_them(model):
    assert model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.93


class Tagged(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, tag=None):
        self.tag_, self.classes_ = tag, np.unique(y)
        return self

    def predict_proba(self, X, flip=False):
        return np.tile([0.0, 1.0] if flip else [1.0, 0.0], (len(X), 1))


@config_context(enable_metadata_routing=True)
def test_routed_metadata_reaches_the_members_that_ask_for_it():
    member = Tagged().set_fit_request(tag="row").set_predict_proba_request(flip=True)
    model = make_pipeline(bb.BaggingClassifier(member, 3)).fit(X, y, row=np.arange(len(y)))
    assert_array_equal(model[0].estimators_[0].tag_, model[0].estimators_samples_[0])
    assert_array_equal(model.predict(X, flip=True), 1 - model.predict(X))


@pytest.mark.parametrize("wanted", [True, False])
@config_context(enable_metadata_routing=True)
def test_routed_weights_and_groups_reach_a_bag_that_wants_them(wanted):
    bag = bb.BaggingClassifier(n_estimators=3, random_state=0)
    bag.set_fit_request(sample_weight=wanted, groups=wanted).set_score_request(sample_weight=False)
    params = {"groups": np.arange(len(y)) // 10}
    if wanted:
        params["sample_weight"] = np.arange(len(y)) % 2
    result = cross_validate(bag, X, y, cv=GroupKFold(2), params=params, return_estimator=True)
    plan = result["estimator"][0]._members.plan
    assert (plan.weights is not None) == (plan.groups is not None) == wanted


def test_a_search_reaches_the_default_tree():
    X, y = np.arange(40.0).reshape(-1, 1), np.arange(40) // 5 % 2
    bag = bb.BaggingClassifier(n_estimators=5, random_state=0)
    search = GridSearchCV(bag, {"estimator__max_depth": [1]}, cv=2).fit(X, y)
    assert [tree.get_depth() for tree in search.best_estimator_] == [1] * 5
    assert bag.estimator is None
