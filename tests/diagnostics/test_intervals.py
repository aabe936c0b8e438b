"""Prediction intervals are jackknife+-after-bootstrap, or a clear error."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_friedman1
from sklearn.linear_model import Ridge

import bagblend as bb
from reference.diagnostics import jackknife_intervals

X, Y = make_friedman1(4000, noise=1, random_state=0)
X_NEW = X[-21:]


def fit(y=Y[:200], fit_params=None, **params):
    bag = bb.BaggingRegressor(n_estimators=30, oob_score=True, random_state=0)
    return bag.set_params(**params).fit(X[: len(y)], y, **(fit_params or {}))


@pytest.mark.parametrize("level", [0.5, 0.55, 0.9, 0.99])
@pytest.mark.parametrize(
    ("y", "params"),
    [
        (Y[:99], {"estimator": Ridge()}),
        (Y[:1500], {"n_estimators": 12}),
        (Y[:700], {"n_estimators": 130, "bootstrap": False, "max_samples": 0.5}),
        (1.0 * (Y[:500] > 15), {"n_estimators": 64}),
    ],
)
def test_intervals_match_their_definition(y, params, level):
    bag = fit(y, **params)
    expected = jackknife_intervals(bag, y, X_NEW, level)
    assert_allclose(bag.predict_interval(X_NEW, level), expected, atol=1e-12)


def test_intervals_cover_their_share_of_fresh_rows():
    lower, upper = fit(Y[:1000], n_estimators=100).predict_interval(X[1000:]).T
    assert 0.88 <= np.mean((lower <= Y[1000:]) & (Y[1000:] <= upper)) <= 0.94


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


def test_each_output_has_its_own_interval():
    ends = fit(np.column_stack([Y, -2 * Y])[:200], estimator=Ridge()).predict_interval(X_NEW)
    alone = fit(estimator=Ridge()).predict_interval(X_NEW)
    assert_allclose(ends, np.stack([alone, -2 * alone[:, ::-1]], axis=1))


def test_rows_of_weight_zero_play_no_part():
    padded = fit(Y[:300], {"sample_weight": np.arange(300) < 200})
    assert_array_equal(padded.predict_interval(X_NEW), fit().predict_interval(X_NEW))


@pytest.mark.parametrize(
    ("make", "level", "message"),
    [
        (lambda: fit(oob_score=False), 0.9, "oob_score=True"),
        (lambda: fit(n_estimators=4), 0.9, "too few members"),
        (lambda: fit(Y[:8]), 0.9, "too few out-of-bag rows"),
        (lambda: fit(sampling=bb.Blocks(5)), 0.9, "blocks"),
        (lambda: fit(fit_params={"groups": np.arange(200) // 2}), 0.9, "groups"),
        (lambda: fit(fit_params={"sample_weight": 1 + np.arange(200) % 2}), 0.9, "unequal"),
        (lambda: fit().fit_weights(X[-99:], Y[-99:]), 0.9, "fit_weights"),
        *[(fit, level, "level must") for level in (0.1, 1, 90, np.nan, "high")],
    ],
)
def test_a_void_guarantee_is_an_error(make, level, message):
    bag = make()
    with pytest.raises(ValueError, match=message):
        bag.predict_interval(X_NEW, level)
