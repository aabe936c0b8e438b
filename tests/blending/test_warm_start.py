"""A warm start trains only what changed, and ends where a fresh fit would."""

import pickle
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import ExtraTreeRegressor

import bagblend as bb

X, y = make_friedman1(80, random_state=0)
FITS = Counter()


class Tree(ExtraTreeRegressor):
    """Depends on its seed, and counts its fits by its depth."""

    def fit(self, X, y, sample_weight=None, check_input=True):
        FITS[self.max_depth] += 1
        return super().fit(X, y, sample_weight)


def trees(*depths):
    return [(f"depth {depth}", Tree(max_depth=depth)) for depth in depths]


def fitted(members=None, random_state=0, **params):
    blend = bb.BlendingRegressor(members or trees(1, 2), cv=3, random_state=random_state, **params)
    blend.fit(X, y).set_params(warm_start=True)
    FITS.clear()
    return blend


@pytest.mark.parametrize(
    ("change", "fits"),
    [
        ({}, {}),
        ({"estimators": trees(3, 2, 1)}, {3: 4}),
        ({"estimators": trees(2)}, {}),
        ({"depth 1": "drop"}, {}),
        ({"depth 1__max_depth": 5}, {5: 4}),
        ({"rule": "greedy"}, {}),
        ({"rule": "uniform"}, {}),
        ({"scoring": "neg_mean_absolute_error"}, {}),
        ({"refit": False}, {1: 3, 2: 3}),
    ],
    ids=str,
)
def test_only_what_changed_is_trained_and_the_result_equals_a_fresh_fit(change, fits):
    blend = pickle.loads(pickle.dumps(fitted())).set_params(**change).fit(X, y)
    assert fits == FITS
    fresh = clone(blend).fit(X, y)
    assert_array_equal(blend.predict(X), fresh.predict(X))
    assert_array_equal(blend.oof_predictions_, fresh.oof_predictions_)
    assert_array_equal(blend.blend_score(), fresh.blend_score())


def test_a_rule_that_learns_can_follow_one_that_does_not():
    blend = fitted(rule="uniform").set_params(rule="linear").fit(X, y)
    assert_array_equal(blend.predict(X), clone(blend).fit(X, y).predict(X))


@pytest.mark.parametrize("random_state", [None, np.random.default_rng(0)])
def test_bags_boosters_and_lambdas_are_kept_without_a_fixed_seed(random_state):
    members = [
        ("bag", bb.BaggingRegressor()),
        ("booster", HistGradientBoostingRegressor(max_iter=2, early_stopping=True)),
        ("lambda", make_pipeline(FunctionTransformer(lambda X: X**2), Tree(max_depth=1))),
    ]
    blend = fitted(members, random_state)
    bag, boosters, _ = blend.estimators_
    blend.set_params(estimators=members + trees(2)).fit(X, y)
    assert (blend.estimators_[0], blend.estimators_[1], FITS) == (bag, boosters, {2: 4})


def test_a_change_in_place_or_in_a_function_or_a_fit_parameter_is_noticed():
    piped = make_pipeline(FunctionTransformer(lambda X: X), Tree(max_depth=3))
    blend = fitted([*trees(1, 2), ("piped", piped)])
    blend.estimators[0][1].min_samples_leaf = 9
    piped[0].func = lambda X: -X
    blend.fit(X, y, **{"depth 2__check_input": True})
    assert FITS == {1: 4, 2: 4, 3: 4}


@pytest.mark.parametrize(
    ("params", "arguments"),
    [
        ({}, {"X": X + 1}),
        ({}, {"X": X[:, :5]}),
        ({}, {"X": X[::-1], "y": y[::-1]}),
        ({}, {"y": -y}),
        ({}, {"sample_weight": np.arange(80) + 1}),
        ({}, {"groups": np.arange(80) // 2}),
        ({"cv": 4}, {}),
        ({"cv": KFold(3)}, {}),
        ({"random_state": 1}, {}),
    ],
)
def test_other_data_or_splits_are_refused_and_the_blend_is_kept(params, arguments):
    blend = fitted()
    before = blend.predict(X)
    with pytest.raises(ValueError, match="warm_start=False"):
        blend.set_params(**params).fit(**{"X": X, "y": y} | arguments)
    assert not FITS
    assert_array_equal(blend.predict(X), before)
