"""``tree_``, ``apply`` and ``decision_path``, against scikit-learn's and a plain walk."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import tree as sklearn_tree

import bagblend as bb

rng = np.random.default_rng(0)
X = rng.normal(size=(300, 4)).astype(np.float32)
target = X[:, 0] + X[:, 1] ** 2 + rng.normal(size=300)
labels = np.digitize(target, [0, 2])
weights = rng.uniform(1, 2, 300)


def walk(arrays, row):
    path = [0]
    while arrays.children_left[node := path[-1]] != -1:
        value = row[arrays.feature[node]]
        left = (
            arrays.missing_go_to_left[node] if np.isnan(value) else value <= arrays.threshold[node]
        )
        path.append((arrays.children_left if left else arrays.children_right)[node])
    return path


@pytest.mark.parametrize(
    ("kind", "criterion", "y"),
    [
        ("Classifier", "gini", labels),
        ("Classifier", "entropy", labels),
        ("Regressor", "squared_error", target),
    ],
)
def test_the_arrays_equal_scikit_learns(kind, criterion, y):
    options = {"criterion": criterion, "max_depth": 4, "min_samples_leaf": 20}
    ours = getattr(bb, f"Tree{kind}")(**options).fit(X, y, weights)
    theirs = getattr(sklearn_tree, f"DecisionTree{kind}")(**options).fit(X, y, weights)
    for name in (
        *("children_left", "children_right", "feature", "threshold", "value", "impurity"),
        *("n_node_samples", "weighted_n_node_samples", "node_count", "n_leaves", "max_depth"),
        *("n_features", "n_outputs", "n_classes", "max_n_classes"),
    ):
        assert_allclose(
            getattr(ours.tree_, name), getattr(theirs.tree_, name), atol=1e-6, err_msg=name
        )
    assert_array_equal(ours.apply(X), theirs.apply(X), strict=True)
    assert_array_equal(ours.decision_path(X).toarray(), theirs.decision_path(X).toarray())
    assert sklearn_tree.export_graphviz(ours) == sklearn_tree.export_graphviz(theirs)


@pytest.mark.parametrize("model", [bb.TreeRegressor(), bb.StumpRegressor()])
@pytest.mark.parametrize("y", [target, np.ones(300)])
def test_paths_follow_the_arrays_with_gaps_too(model, y):
    gappy = np.where(np.random.default_rng(1).random(X.shape) < 0.2, np.nan, X)
    model.fit(gappy[::2], y[::2])
    expected = [walk(model.tree_, row) for row in gappy]
    assert model.decision_path(gappy).tolil().rows.tolist() == expected
    assert model.apply(gappy).tolist() == [path[-1] for path in expected]
    assert_array_equal(model.apply(sparse.csr_array(gappy)), model.apply(gappy))


def test_a_split_on_categories_shows_no_threshold_but_leads_to_the_right_leaf():
    frame = pd.DataFrame({"hue": np.array(["red", "green", "blue"])[labels]})
    model = bb.TreeRegressor().fit(frame, target)
    assert np.isnan(model.tree_.threshold[0])
    assert_array_equal(model.tree_.value[model.apply(frame), 0, 0], model.predict(frame))


def test_the_arrays_follow_a_new_fit():
    model = bb.TreeRegressor(max_depth=1)
    assert model.fit(X, target).tree_.node_count == 3
    assert model.set_params(max_depth=2).fit(X, target).tree_.node_count == 7
