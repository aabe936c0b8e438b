"""A bag's out-of-bag estimates stand in for its folds, where that is sound."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeRegressor

import bagblend as bb

X, y = make_classification(120, n_classes=3, n_informative=4, random_state=0)
FITS = []


class CountedBag(bb.BaggingRegressor):
    def fit(self, X, y, sample_weight=None, groups=None):
        FITS.append(len(X))
        return super().fit(X, y, sample_weight, groups)


def mean_of_members_that_left_out(bag, X):
    outputs = np.array([member.predict(X) for member in bag.estimators_])
    left_out = np.array([~np.isin(np.arange(len(X)), rows) for rows in bag.estimators_samples_])
    return (outputs * left_out).sum(axis=0) / left_out.sum(axis=0)


@pytest.mark.parametrize("tree", [bb.TreeRegressor(), DecisionTreeRegressor(max_depth=2)])
def test_a_bag_is_fitted_once_and_answers_by_the_members_that_left_each_row_out(tree):
    FITS.clear()
    weights = np.arange(120) % 6 > 0
    blend = bb.BlendingRegressor([("bag", CountedBag(tree, 50))], random_state=0)
    blend.fit(X, y, sample_weight=weights)
    assert FITS == [100]
    expected = mean_of_members_that_left_out(blend.estimators_[0], X[blend.oof_rows_])
    assert_allclose(blend.oof_predictions_[:, 0], expected)


@pytest.mark.parametrize(
    ("bag", "options", "sizes"),
    [
        (CountedBag(n_estimators=10), {}, [120] + [96] * 5),
        (CountedBag(n_estimators=25, max_samples=2.0), {}, [120] + [96] * 5),
        (CountedBag(bootstrap=False), {}, [120] + [96] * 5),
        (CountedBag(), {"cv": KFold(2)}, [120, 60, 60]),
        (CountedBag(), {"cv": 0.25}, [120, 90]),
        (CountedBag(), {"refit": False}, [96] * 5),
    ],
    ids=["few members", "seldom left out", "no row left out", "splitter", "hold-out", "no refit"],
)
def test_other_bags_and_settings_use_the_splits(bag, options, sizes):
    FITS.clear()
    blend = bb.BlendingRegressor([("bag", bag)], random_state=0, **options).fit(X, y)
    assert sizes == FITS
    assert np.isfinite(blend.oof_predictions_).all()


def test_out_of_bag_probabilities_and_votes_are_the_bags_own():
    labels, bag = np.array(["c", "a", "b"])[y], bb.BaggingClassifier(oob_score=True)
    soft = bb.BlendingClassifier([("bag", bag)], random_state=0).fit(X, labels)
    own = soft.estimators_[0].oob_decision_function_
    assert_array_equal(soft.oof_predictions_[:, 0], own)
    hard = soft.set_params(voting="hard").fit(X, labels)
    assert_array_equal(hard.oof_predictions_[:, 0], hard.classes_[own.argmax(axis=1)])


@pytest.mark.parametrize("sampling", ["uniform", "stratified"])
def test_near_copies_in_a_group_do_not_inform_each_other(sampling):
    rng, groups = np.random.default_rng(0), np.arange(800) // 8
    X = rng.normal(size=(100, 4))[groups] + rng.normal(scale=0.01, size=(800, 4))
    y = rng.integers(2, size=100)[groups]
    y[0] = 1 - y[0]  # A group of both classes, which a stratified bag cannot draw whole.
    members = [("bag", bb.BaggingClassifier(n_estimators=60, sampling=sampling))]
    blend = bb.BlendingClassifier(members, scoring="accuracy", random_state=0)
    assert blend.fit(X, y, groups=groups).member_scores_[0] < 0.65
