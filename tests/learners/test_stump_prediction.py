"""Stumps folded into step functions predict as they do one by one."""

import numpy as np
import pytest

from bagblend import _core
from reference.stump import goes_left


def fit(X, members, size, **answers):
    criterion = "gini" if "labels" in answers else "squared_error"
    return _core.fit_bag(
        _core.Dataset(X, **answers),
        _core.stump(criterion=criterion),
        members=members,
        seed=1,
        sampling=_core.Sampling(size=size),
    )


def one_by_one(bag, X, weights, vote=False):
    total = np.zeros((len(X), max(bag.n_classes, 1)))
    for member, weight in enumerate(weights):
        root, *children = _core.describe_tree(bag, member)
        leaves = np.zeros((2, total.shape[1]))
        for side, node in enumerate(children or [root, root]):
            for output, value in node.outputs:
                leaves[side, output] = value
        if vote:
            leaves = np.eye(total.shape[1])[leaves.argmax(axis=1)]
        mask = goes_left(X[:, root.column], root.threshold, root.missing_goes_left)
        total += weight * np.where(mask[:, None], leaves[0], leaves[1])
    return total


def features(rng, rows, columns):
    X = rng.normal(size=(rows, columns))
    X[rng.random(X.shape) < 0.1] = np.nan
    return X


def around_thresholds(bag, dtype):
    """Rows whose every value is a threshold rounded to ``dtype``, or a neighbour of one."""
    thresholds = np.array([_core.describe_tree(bag, t)[0].threshold for t in range(bag.size)])
    largest = np.finfo(dtype).max
    nearest = thresholds.clip(-largest, largest).astype(dtype)
    values = np.r_[nearest, np.nextafter(nearest, largest), np.nextafter(nearest, -largest)]
    return np.repeat(np.r_[values, dtype(np.nan)][:, None], bag.n_columns, axis=1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("members", [1, 8, 30, 56, 75, 1200])
def test_values_beside_a_threshold_take_the_right_side(members, dtype):
    rng = np.random.default_rng(members)
    bag = fit(features(rng, 500, 1), members, 20, targets=rng.normal(size=500))
    X = around_thresholds(bag, dtype)
    expected = one_by_one(bag, X, np.ones(members))[:, 0] / members
    np.testing.assert_allclose(bag.predict_values(X, 1), expected, atol=1e-13)


@pytest.mark.parametrize("unit", [1e-300, 1e-42, 1e38, 1e300])
def test_thresholds_outside_the_range_of_float32_are_compared_exactly(unit):
    rng = np.random.default_rng(0)
    bag = fit(features(rng, 100, 2) * unit, 40, 10, targets=rng.normal(size=100))
    with np.errstate(under="ignore"):
        X = around_thresholds(bag, np.float32)
    expected = one_by_one(bag, X, np.ones(40))[:, 0] / 40
    np.testing.assert_allclose(bag.predict_values(X, 1), expected, atol=1e-13)


@pytest.mark.parametrize("voting", ["soft", "hard"])
@pytest.mark.parametrize(("classes", "size"), [(2, 4), (3, 30), (11, 30), (1000, 3)])
def test_weighted_stumps_add_up_as_one_by_one(classes, size, voting):
    rng = np.random.default_rng(classes)
    bag = fit(features(rng, 3000, 5), 200, size, labels=np.arange(3000) % classes)
    weights = rng.random(200)
    bag = bag.with_blend(_core.Blend(voting=voting, weights=weights / weights.sum()))
    X = features(rng, 40, 5)
    expected = one_by_one(bag, X, weights / weights.sum(), vote=voting == "hard")
    np.testing.assert_allclose(bag.predict_probabilities(X, 1), expected, atol=1e-13)


def test_a_row_gets_the_same_bits_in_any_block_type_and_order():
    rng = np.random.default_rng(0)
    bag = fit(features(rng, 300, 6), 300, 20, targets=rng.normal(size=300))
    X = features(rng, 700, 6).astype(np.float32)
    whole = bag.predict_values(X, 1)
    np.testing.assert_array_equal(bag.predict_values(np.asfortranarray(X, float), 2), whole)
    np.testing.assert_array_equal([bag.predict_values(row[None], 1)[0] for row in X], whole)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_huge_leaf_does_not_disturb_rows_that_miss_it(sign):
    X = sign * np.arange(40.0)[:, None]
    y = np.r_[1e30, np.random.default_rng(0).random(39)]
    bag = fit(X, 100, 40, targets=y)
    expected = one_by_one(bag, X[10:], np.ones(100))[:, 0] / 100
    assert expected.max() < 1
    np.testing.assert_allclose(bag.predict_values(X[10:], 1), expected, rtol=1e-13)
