"""What a tree remembers of its training rows, against sums over the rows that reach each node."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import bagblend as bb
from bagblend import _core

VERSION_1 = Path(__file__).parents[1] / "storage" / "version_1"


def statistics(bag, member):
    nodes = _core.node_statistics(bag, member)
    return np.array([(node.weight, node.rows, node.variance) for node in nodes])


def brute_force(nodes, X, y, weights):
    reaches = {0: weights > 0}
    for index, node in enumerate(nodes):
        rows = reaches[index]
        mean = np.average(y[rows], weights=weights[rows])
        variance = np.average((y[rows] - mean) ** 2, weights=weights[rows])
        yield weights[rows].sum(), rows.sum(), variance if y.dtype.kind == "f" else 0
        if node.left:
            x = X[:, node.column]
            goes_left = np.where(np.isnan(x), node.missing_goes_left, x <= node.threshold)
            reaches[node.left], reaches[node.right] = rows & goes_left, rows & ~goes_left


@pytest.mark.parametrize("draws", [600, 200_000])
@pytest.mark.parametrize("learner", ["stump", "tree"])
@pytest.mark.parametrize("task", ["classes", "regression"])
def test_each_node_knows_its_weight_rows_and_variance(task, learner, draws, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 4))
    y = X.sum(axis=1) + 1000
    X[rng.random(X.shape) < 0.2] = np.nan
    if task == "classes":
        y = np.digitize(y, [999, 1001])
        member = bb.StumpClassifier() if learner == "stump" else bb.TreeClassifier(max_depth=5)
        model = bb.BaggingClassifier(member)
    else:
        member = bb.StumpRegressor() if learner == "stump" else bb.TreeRegressor(max_depth=5)
        model = bb.BaggingRegressor(member)
    model.set_params(n_estimators=20, max_samples=draws, random_state=0).fit(X, y)
    model.save(tmp_path / "model.bag")
    [bag] = _core.load(str(tmp_path / "model.bag"))
    for member, sample in enumerate(model.estimators_samples_):
        counts = np.bincount(sample, minlength=len(X))
        expected = list(brute_force(_core.describe_tree(bag, member), X, y, counts))
        assert_allclose(statistics(bag, member), expected, rtol=1e-10, atol=1e-20)


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
@pytest.mark.parametrize("learner", [bb.TreeClassifier, bb.TreeRegressor, bb.StumpRegressor])
def test_node_weights_are_in_the_unit_of_the_sample_weights(learner, unit):
    rng = np.random.default_rng(1)
    X, weights = rng.normal(size=(200, 3)), unit * rng.exponential(size=200)
    y = rng.integers(3, size=200) if learner is bb.TreeClassifier else rng.normal(size=200)
    bag = learner().fit(X, y, sample_weight=weights)._bag
    expected = list(brute_force(_core.describe_tree(bag, 0), X, y, weights))
    assert_allclose(statistics(bag, 0), expected, rtol=1e-9, atol=1e-20)


@pytest.mark.parametrize("name", ["forest", "regression_trees", "weighted_stumps"])
def test_a_version_1_tree_saves_again_and_says_that_it_has_no_weights(name, tmp_path):
    [old] = _core.load(str(VERSION_1 / f"{name}.bag"))
    _core.save([old], str(tmp_path / "again.bag"))
    [new] = _core.load(str(tmp_path / "again.bag"))
    X = np.random.default_rng(2).normal(size=(100, len(old.feature_importances())))
    assert_array_equal(new.member_outputs(X, 1), old.member_outputs(X, 1))
    assert_array_equal(new.feature_importances(), old.feature_importances())
    for bag in (old, new):
        with pytest.raises(ValueError, match=r"no node weights.*Fit the model again"):
            _core.node_statistics(bag, 0)


@pytest.mark.parametrize("min_samples_leaf", [1, 5])
@pytest.mark.parametrize("task", ["classes", "regression"])
def test_a_forest_takes_under_a_quarter_of_scikit_learns_bytes_per_leaf(
    task, min_samples_leaf, tmp_path
):
    rng = np.random.default_rng(3)
    X, y = rng.normal(size=(4000, 40)), rng.normal(size=4000)
    options = {"min_samples_leaf": min_samples_leaf, "max_features": 3}
    if task == "classes":
        y = y > 0
        ours = bb.BaggingClassifier(bb.TreeClassifier(**options), n_estimators=5)
        theirs = RandomForestClassifier(5, **options)
    else:
        ours = bb.BaggingRegressor(bb.TreeRegressor(**options), n_estimators=5)
        theirs = RandomForestRegressor(5, **options)

    def leaves(model):
        model.set_params(random_state=0).fit(X, y)
        return sum(tree.get_n_leaves() for tree in model.estimators_)

    our_leaves, their_leaves = leaves(ours), leaves(theirs)
    ours.save(tmp_path / "model.bag")
    size = (tmp_path / "model.bag").stat().st_size
    assert size / our_leaves < len(pickle.dumps(theirs.estimators_)) / their_leaves / 4
