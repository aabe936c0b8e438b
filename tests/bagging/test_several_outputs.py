"""Bags of native regressors whose target has several columns."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bagblend as bb

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(150, 3)), columns=list("abc"))
X["kind"] = RNG.choice(["red", "green"], size=150)
Y = np.column_stack([X.a + (X.kind == "red"), X.b**2, RNG.normal(size=150)])


def bag(n_estimators=30, **options):
    # Leaves that count repeats and columns drawn at each node both show a change of meaning.
    member = bb.TreeRegressor(min_samples_leaf=3, max_features=2)
    return bb.BaggingRegressor(member, n_estimators, random_state=0, **options)


def test_each_output_has_the_bits_of_its_own_bag():
    whole = bag(oob_score=True, max_features=3).fit(X, Y)
    alone = [bag(oob_score=True, max_features=3).fit(X, y) for y in Y.T]
    for read in (
        lambda model: model.predict(X),
        lambda model: model.predict_members(X),
        lambda model: model.oob_prediction_,
        lambda model: model.predict_interval(X).swapaxes(1, -1),
    ):
        assert_array_equal(read(whole), np.stack(list(map(read, alone)), axis=-1))
    importances = np.mean([model.feature_importances_ for model in alone], axis=0)
    assert_allclose(whole.feature_importances_, importances)


def test_a_member_predicts_every_output():
    whole = bag(max_features=3).fit(X, Y)
    columns = X.iloc[:, whole.estimators_features_[4]]
    assert_array_equal(whole.estimators_[4].predict(columns), whole.predict_members(X)[:, 4])


def test_growing_and_pickling_change_nothing():
    grown = pickle.loads(pickle.dumps(bag(10, warm_start=True).fit(X, Y)))
    grown.set_params(n_estimators=30, oob_score=True).fit(X, Y)
    assert_array_equal(grown.oob_prediction_, bag(oob_score=True).fit(X, Y).oob_prediction_)


def test_importances_add_over_the_outputs():
    def importance(y):
        return bb.diagnostics.oob_importance(bag(4).fit(X, y), X, y, n_repeats=2).mean

    assert_allclose(importance(Y), np.sum(list(map(importance, Y.T)), axis=0))


def test_the_progress_bar_counts_each_member_once(capsys):
    bag(verbose=1).fit(X, Y)
    assert "30/30" in capsys.readouterr().err.split("\r")[-1]


@pytest.mark.parametrize("y", [Y[:, 0], Y[:, :2]])
def test_warm_start_refuses_another_number_of_outputs(y):
    fitted = bag(2, warm_start=True).fit(X, Y)
    with pytest.raises(ValueError, match="number of outputs"):
        fitted.set_params(n_estimators=3).fit(X, y)


def test_saving_and_loading_change_nothing(tmp_path):
    fitted = bag(oob_score="neg_mean_absolute_error").fit(X, Y)
    fitted.save(tmp_path / "model.bag")
    loaded = bb.load(tmp_path / "model.bag")
    assert (loaded.oob_score, loaded.oob_score_) == (fitted.oob_score, fitted.oob_score_)
    assert_array_equal(loaded.predict(X), fitted.predict(X))
    assert_array_equal(loaded.oob_prediction_, fitted.oob_prediction_)
    assert_array_equal(loaded.predict_interval(X), fitted.predict_interval(X))


def test_learning_weights_needs_one_output():
    with pytest.raises(ValueError, match="for one output"):
        bag(2).fit(X[:100], Y[:100]).fit_weights(X[100:], Y[100:])
