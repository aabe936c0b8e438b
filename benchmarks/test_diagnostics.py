"""Diagnostics and prediction intervals beside their peers."""

import numpy as np
import pytest
from mlxtend.evaluate import bias_variance_decomp
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import bagblend as bb
from racing import Runner
from workloads import halves, workload_a


def regression(n_rows):
    return halves(*make_friedman1(2 * n_rows, noise=1.0, random_state=0))


@pytest.mark.parametrize("loss", ["mse", "0-1_loss"])
def test_bias_variance(race, loss):
    """The score is the expected loss."""
    if loss == "mse":
        data, ours, theirs = regression(2000), bb.TreeRegressor(), DecisionTreeRegressor()
    else:
        data = [part[:2000] for part in workload_a()]
        ours, theirs = bb.TreeClassifier(), DecisionTreeClassifier()
    race(
        Runner(
            "bagblend",
            lambda: bb.diagnostics.bias_variance(ours, *data, random_state=0),
            units=200,
            score=lambda result: result[0],
        ),
        Runner(
            "mlxtend",
            lambda: bias_variance_decomp(theirs, *data, loss=loss, num_rounds=20, random_seed=0),
            units=20,
            score=lambda result: result[0],
        ),
        unit="round",
        target=20,
    )


def test_oob_importance(race):
    X, y = (part[:5000] for part in workload_a()[:2])
    bag = bb.BaggingClassifier(bb.TreeClassifier(max_features="sqrt"), 50, random_state=0).fit(X, y)
    forest = RandomForestClassifier(50, n_jobs=-1, random_state=0).fit(X, y)
    race(
        Runner("bagblend", lambda: bb.diagnostics.oob_importance(bag, X, y, n_repeats=1)),
        Runner("scikit-learn", lambda: permutation_importance(forest, X, y, n_repeats=1)),
        target=10,
    )


@pytest.mark.parametrize("learner", [bb.TreeRegressor, bb.StumpRegressor])
def test_predict_interval(race, learner):
    """The score is the coverage of 90% intervals. They may cost three predictions."""
    X, y, X_new, y_new = regression(20_000)
    bag = bb.BaggingRegressor(learner(), oob_score=True, random_state=0).fit(X, y)

    def coverage(ends):
        return np.mean((ends[:, 0] <= y_new) & (y_new <= ends[:, 1]))

    race(
        Runner("bagblend", lambda: bag.predict_interval(X_new), score=coverage),
        Runner("predict", lambda: bag.predict(X_new)),
        target=1 / 3,
    )
