"""Bias and variance are those of refitting on bootstrap samples."""

import numpy as np
import pandas as pd
import pytest
from mlxtend.evaluate import bias_variance_decomp
from numpy.testing import assert_allclose
from scipy.stats import mode
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeRegressor

import bagblend as bb
from bagblend.diagnostics import bias_variance

X, Y = make_friedman1(200, noise=1, random_state=0)
FRAME = pd.DataFrame({"size": np.arange(12.0)})


@pytest.mark.parametrize(
    "estimator",
    [bb.StumpRegressor(), Ridge(), bb.StumpClassifier(), KNeighborsClassifier()],
    ids=repr,
)
def test_it_equals_refitting_on_each_sample(estimator):
    y = np.digitize(Y, [12, 17]) if is_classifier(estimator) else Y
    samples = bb.kernels.bootstrap_indices(120, 9, random_state=3)
    rounds = np.array([clone(estimator).fit(X[rows], y[rows]).predict(X[120:]) for rows in samples])
    main = mode(rounds).mode if is_classifier(estimator) else rounds.mean(axis=0)
    pairs = (rounds, y[120:]), (main, y[120:]), (rounds, main)
    expected = [np.mean(a != b if is_classifier(estimator) else (a - b) ** 2) for a, b in pairs]
    found = bias_variance(estimator, X[:120], y[:120], X[120:], y[120:], n_rounds=9, random_state=3)
    assert_allclose(found, expected)


def test_our_tree_agrees_with_mlxtend():
    data = X[:120], Y[:120], X[120:], Y[120:]
    tree = DecisionTreeRegressor(random_state=0)
    theirs = bias_variance_decomp(tree, *data, loss="mse", random_seed=0)
    assert_allclose(bias_variance(bb.TreeRegressor(), *data, random_state=0), theirs, rtol=0.08)


@pytest.mark.parametrize("estimator", [bb.TreeClassifier(), LogisticRegression()])
def test_the_names_of_labels_do_not_matter(estimator):
    codes = np.repeat([0, 1], 6)
    results = {
        bias_variance(estimator, FRAME, y, FRAME, y, n_rounds=8, random_state=0)
        for y in (codes, 2 * codes - 1, pd.Series(np.array(["no", "yes"])[codes]))
    }
    assert len(results) == 1


@pytest.mark.parametrize("estimator", [bb.TreeRegressor(), DecisionTreeRegressor()])
def test_a_constant_target_gives_zeros(estimator):
    y = np.full(12, 0.25)
    assert bias_variance(estimator, FRAME, y, FRAME, y, n_rounds=7) == (0, 0, 0)


def test_a_label_that_training_lacks_is_all_bias():
    found = bias_variance(bb.TreeClassifier(), FRAME, ["a"] * 12, FRAME, ["a"] * 9 + ["b"] * 3)
    assert found == (0.25, 0.25, 0)
