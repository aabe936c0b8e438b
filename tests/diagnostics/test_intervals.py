"""Prediction intervals follow the noise and cover their share, or are a clear error."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_friedman1
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

import bagblend as bb
from reference.diagnostics import intervals

X, Y = make_friedman1(4000, noise=1, random_state=0)
X_NEW = X[-21:]
# The noise grows tenfold with the first column.
UNEVEN = 10 * X[:, 1] + (0.3 + 3 * X[:, 0]) * np.random.default_rng(0).normal(size=4000)


def fit(y=Y[:200], fit_params=None, **params):
    bag = bb.BaggingRegressor(n_estimators=30, oob_score=True, random_state=0)
    return bag.set_params(**params).fit(X[: len(y)], y, **(fit_params or {}))


def covered(bag, y, rows=slice(1500, None)):
    lower, upper = bag.predict_interval(X[rows]).T
    return (lower <= y[rows]) & (y[rows] <= upper)


@pytest.mark.parametrize(
    ("y", "params"),
    [
        (Y[:199], {"estimator": Ridge()}),
        (UNEVEN[:300], {"estimator": DecisionTreeRegressor()}),
        (UNEVEN[:1500], {}),
        (UNEVEN[:700], {"estimator": bb.StumpRegressor(), "n_estimators": 130}),
        (UNEVEN[:700].clip(0), {"bootstrap": False, "max_samples": 0.5}),
    ],
)
def test_intervals_match_their_definition(y, params):
    bag = fit(y, **{"n_estimators": 40} | params)
    for level in 0.2, 0.55, 0.9, 0.99:
        expected = intervals(bag, X[: len(y)], y, X[-300:], level)
        assert_allclose(bag.predict_interval(X[-300:], level), expected, atol=1e-9)


def test_intervals_cover_their_share_of_quiet_and_of_noisy_rows():
    hits = covered(fit(UNEVEN[:1500], n_estimators=100), UNEVEN)
    assert 0.88 <= hits.mean() <= 0.93
    assert hits[X[1500:, 0] > 0.7].mean() >= 0.83
    # One width for all rows does much worse there.
    assert covered(fit(UNEVEN[:1500], estimator=Ridge()), UNEVEN)[X[1500:, 0] > 0.7].mean() < 0.8


def test_coverage_holds_by_the_sample_weights():
    weights = np.where(X[:, 0] > 0.7, 4.0, 1.0)
    bag = fit(UNEVEN[:1500], {"sample_weight": weights[:1500]}, estimator=Ridge(), n_estimators=60)
    assert 0.88 <= np.average(covered(bag, UNEVEN), weights=weights[1500:]) <= 0.93


def test_near_copies_in_groups_do_not_narrow_the_intervals():
    groups = np.arange(1500) // 3
    bag = bb.BaggingRegressor(n_estimators=60, oob_score=True, random_state=0)
    assert 0.87 <= covered(bag.fit(X[groups], Y[groups], groups=groups), Y).mean() <= 0.94


def test_targets_that_are_never_negative_get_no_negative_end():
    y = UNEVEN[:500].clip(0)
    assert fit(y).predict_interval(X).min() == 0
    assert fit(y - 1e-6).predict_interval(X).min() < -0.1


@pytest.mark.parametrize("estimator", [None, Ridge()])
def test_learned_weights_leave_the_intervals_alone(estimator):
    bag = fit(estimator=estimator)
    before = bag.predict_interval(X_NEW)
    assert_array_equal(bag.fit_weights(X[-99:], Y[-99:]).predict_interval(X_NEW), before)


@pytest.mark.parametrize("estimator", [bb.StumpRegressor(), Ridge()])
def test_a_large_offset_costs_the_spread_no_digits(estimator):
    bag = fit(Y[:200] + 1e9, estimator=estimator)
    expected = bag.predict_members(X_NEW).std(axis=1, ddof=1)
    assert_allclose(bag._members.spread(X_NEW, None)[1], expected, rtol=1e-4)


@pytest.mark.parametrize("unit", [2.0**-600, 2.0**900])
def test_intervals_scale_with_the_unit(unit):
    scaled = fit(Y[:200] * unit).predict_interval(X_NEW)
    assert_allclose(scaled, fit().predict_interval(X_NEW) * unit)


def test_intervals_survive_saving_and_pickling(tmp_path):
    bag, other = fit(), fit(estimator=Ridge())
    bag.save(tmp_path / "bag")
    copies = [(model, pickle.loads(pickle.dumps(model))) for model in (bag, other)]
    for model, copy in [*copies, (bag, bb.load(tmp_path / "bag"))]:
        assert_array_equal(copy.predict_interval(X_NEW), model.predict_interval(X_NEW))


@pytest.mark.parametrize("estimator", [None, Ridge()])
def test_each_output_has_its_own_interval(estimator):
    outputs = Y[:200], UNEVEN[:200]
    ends = fit(np.column_stack(outputs), estimator=estimator).predict_interval(X_NEW)
    alone = [fit(y, estimator=estimator).predict_interval(X_NEW) for y in outputs]
    assert_allclose(ends, np.stack(alone, axis=1))


def test_rows_of_weight_zero_play_no_part():
    padded = fit(Y[:300], {"sample_weight": np.arange(300) < 200})
    assert_array_equal(padded.predict_interval(X_NEW), fit().predict_interval(X_NEW))


@pytest.mark.parametrize(
    ("make", "level", "message"),
    [
        (lambda: fit(oob_score=False), 0.9, "oob_score=True"),
        (lambda: fit(n_estimators=1), 0.9, "too few members"),
        (lambda: fit(Y[:18]), 0.9, "too few out-of-bag rows"),
        (lambda: fit(sampling=bb.Blocks(5)), 0.9, "blocks"),
        *[(fit, level, "level must") for level in (0, 1, 90, np.nan, "high")],
    ],
)
@pytest.mark.filterwarnings("ignore:oob_score_ is NaN")
def test_intervals_that_could_not_be_trusted_are_refused(make, level, message):
    bag = make()
    with pytest.raises(ValueError, match=message):
        bag.predict_interval(X_NEW, level)
