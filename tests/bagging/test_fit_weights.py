"""Weights learned for a bag's own members."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_diabetes, load_digits, load_iris, load_wine, make_classification
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import bagblend as bb
from bagblend.rules import Greedy, Linear, Probabilities, Votes

each_rule = pytest.mark.parametrize("rule", [Linear(False, True, l2=0.1), Greedy(n_steps=5)])


@each_rule
@pytest.mark.parametrize("voting", ["soft", "hard"])
@pytest.mark.parametrize("member", [bb.StumpClassifier(), DecisionTreeClassifier(max_depth=1)])
def test_a_weighted_classifier_equals_its_rule(member, voting, rule):
    X, y = load_wine(return_X_y=True)
    bag = bb.BaggingClassifier(member, 12, max_features=2, voting=voting, random_state=0)
    bag.fit(X[::2], y[::2]).fit_weights(X[1::2], y[1::2], rule)
    kind = Votes if voting == "hard" else Probabilities
    rule.fit(kind(bag.predict_members(X[1::2]), bag.classes_), y[1::2])
    bag = pickle.loads(pickle.dumps(bag))
    assert_allclose(bag.estimator_weights_, rule.weights_)
    assert_allclose(bag.intercept_, rule.intercept_)
    expected = rule.predict_proba(kind(bag.predict_members(X), bag.classes_))
    assert_allclose(bag.predict_proba(X), expected, atol=1e-9)
    assert_array_equal(bag.predict(X), bag.predict_proba(X).argmax(axis=1))


@each_rule
@pytest.mark.parametrize("member", [bb.StumpRegressor(), DecisionTreeRegressor(max_depth=1)])
def test_a_weighted_regressor_equals_its_rule(member, rule):
    X, y = load_diabetes(return_X_y=True)
    bag = bb.BaggingRegressor(member, 12, max_features=2, random_state=0)
    P = bag.fit(X[::2], y[::2]).fit_weights(X[1::2], y[1::2], rule).predict_members(X)
    assert_allclose(bag.predict(X), rule.fit(P[1::2], y[1::2]).predict(P))
    assert_allclose(bag.predict(X), P @ bag.estimator_weights_ + bag.intercept_)


def test_weights_make_weak_members_strong_and_a_refused_rule_loses_nothing():
    X, y = make_classification(3000, 30, n_clusters_per_class=1, weights=[0.65], random_state=0)
    bag = bb.BaggingClassifier(bb.StumpClassifier(), 200, max_features=1, random_state=0)
    uniform = bag.fit(X[:1000], y[:1000]).score(X[2000:], y[2000:])
    bag.fit_weights(X[1000:2000], y[1000:2000])
    with pytest.raises(ValueError, match="one fixed weight"):
        bag.fit_weights(X[2000:], y[2000:], "stack")
    assert bag.score(X[2000:], y[2000:]) > uniform + 0.1
    with pytest.warns(UserWarning, match="fit_weights again"):
        bag.set_params(warm_start=True, n_estimators=201).fit(X[:1000], y[:1000])
    assert np.ptp(bag.estimator_weights_) == 0


@pytest.mark.parametrize(
    "bag",
    [
        bb.BaggingClassifier(n_estimators=4),
        bb.BaggingRegressor(n_estimators=4),
        bb.BaggingClassifier(DecisionTreeClassifier(), 4),
    ],
)
def test_weights_are_not_learned_from_the_training_rows(bag):
    X, y = load_wine(return_X_y=True)
    bag.fit(X, y)
    for same in (X, X.tolist(), np.asfortranarray(X)):
        with pytest.raises(ValueError, match="rows that the bag was trained on"):
            bag.fit_weights(same, y)
    assert np.ptp(bag.estimator_weights_) == 0
    bag.fit_weights(X, y, bb.rules.Weighted([1, 0, 0, 0]))
    assert_array_equal(bag.estimator_weights_, [1, 0, 0, 0])
    odd = np.arange(len(y)) % 2
    bag.fit(X, y, odd).fit_weights(X, y, "best", sample_weight=1 - odd)
    assert np.count_nonzero(bag.estimator_weights_) == 1
    with pytest.raises(ValueError, match="rows that the bag was trained on"):
        bag.fit_weights(X, y)


@pytest.mark.parametrize("member", [bb.TreeClassifier(), bb.StumpClassifier()])
def test_a_class_that_the_validation_rows_lack_is_still_predicted(member):
    X, y = load_iris(return_X_y=True)
    bag = bb.BaggingClassifier(member, max_features=2, random_state=0).fit(X[::2], y[::2])
    bag.fit_weights(X[1:100:2], y[1:100:2])
    assert bag.score(X[101::2], y[101::2]) > 0.8


def test_few_validation_rows_do_not_spoil_a_strong_bag():
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    train, validate, test = np.split(order, [600, 640])
    bag = bb.BaggingClassifier(bb.TreeClassifier(max_features="sqrt"), 50, random_state=0)
    before = bag.fit(X[train], y[train]).score(X[test], y[test])
    assert set(y[validate]) == set(y)
    assert bag.fit_weights(X[validate], y[validate]).score(X[test], y[test]) > before - 0.015


def test_a_bag_clips_a_rare_class_as_its_rule_did():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 2))
    y = (X[:, 0] + 0.3 * rng.normal(size=8000) > 2.8).astype(int)
    bag = bb.BaggingClassifier(n_estimators=5, random_state=0).fit(X[:4000], y[:4000])
    bag.fit_weights(X[4000:], y[4000:], bb.rules.Linear(fit_intercept=True, l2=0))
    assert bag.predict_proba(X[4000:])[:, 1].sum() == pytest.approx(y[4000:].sum(), rel=1e-4)
