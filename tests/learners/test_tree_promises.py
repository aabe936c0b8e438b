"""What a tree promises whatever its data looks like."""

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier

from bagblend import _core

X12 = np.arange(12.0).reshape(-1, 1)
Y12 = np.repeat([0, 1], 6)


def learner(criterion="gini", **changes):
    limits = {
        "max_depth": None,
        "min_samples_split": 2,
        "min_samples_leaf": 1,
        "max_features": None,
    }
    return _core.tree(criterion=criterion, **limits | changes)


def fit(X, y, criterion="gini", *, weights=None, seed=0, threads=0, **limits):
    outcome = {"targets" if criterion == "squared_error" else "labels": y}
    data = _core.Dataset(X, weights=weights, **outcome)
    return _core.fit_alone(data, learner(criterion, **limits), seed, threads)


def nodes(bag, member=0):
    return [
        (node.left, node.right, node.column, node.threshold, node.missing_goes_left, node.outputs)
        for node in _core.describe_tree(bag, member)
    ]


@pytest.mark.parametrize(
    "X",
    [
        X12 * 1e-9,
        X12 + 1.7e9,
        X12 * 5e-324,
        (X12 - 5.5) * 3e307,
        1 + X12 * np.finfo(float).eps,
        (1 + X12 * np.finfo(np.float32).eps).astype(np.float32),
        np.where(X12 < 6, 7.0, np.nan),
    ],
    ids=["tiny", "timestamps", "subnormal", "huge", "adjacent", "adjacent float32", "missing"],
)
def test_any_two_values_can_be_told_apart(X):
    bag = fit(X, Y12)
    assert len(nodes(bag)) == 3
    assert np.array_equal(bag.predict_classes(X, 1), Y12)


def test_the_two_zeros_are_one_value():
    assert len(nodes(fit(np.where(X12 < 6, -0.0, 0.0), Y12))) == 1


@pytest.mark.parametrize("weights", [None, np.linspace(0.1, 7, 12)], ids=["counts", "weights"])
@pytest.mark.parametrize(
    "y", [Y12 * 1e-9, Y12 + 1e9, Y12 * 5e-324, Y12 * 1e-200 + 1e-201, (2 * Y12 - 1) * 1.7e308]
)
def test_pure_leaves_hold_their_target_exactly_in_any_unit(y, weights):
    bag = fit(X12, y, "squared_error", weights=weights)
    assert [node[-1] for node in nodes(bag)[1:]] == [[(0, y[0])], [(0, y[-1])]]
    assert bag.feature_importances() == [1]


@pytest.mark.parametrize("unit", [2.0**-660, 2.0**990])
def test_the_unit_of_the_target_changes_no_split(unit):
    X, y = make_friedman1(3000, random_state=0)
    plain, scaled = fit(X, y, "squared_error"), fit(X, y * unit, "squared_error")
    assert [node[:-1] for node in nodes(plain)] == [node[:-1] for node in nodes(scaled)]
    assert np.array_equal(plain.feature_importances(), scaled.feature_importances())


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_even_the_lightest_rows_are_fitted(criterion):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, 3)), rng.integers(3, size=3000)
    bag = fit(X, y, criterion, weights=10.0 ** rng.uniform(-150, 150, 3000))
    predict = bag.predict_values if criterion == "squared_error" else bag.predict_classes
    assert np.array_equal(predict(X, 1), y)


@pytest.mark.parametrize("max_features", [None, 1])
def test_parity_is_fitted_though_no_first_split_gains(max_features):
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    X, y = np.hstack([bits, np.zeros((256, 20))]), bits.sum(axis=1) % 2
    assert np.array_equal(fit(X, y, max_features=max_features).predict_classes(X, 1), y)


def test_a_chain_thousands_of_levels_deep_is_grown():
    X, y = np.arange(6000.0).reshape(-1, 1), np.arange(6000) % 2
    bag = fit(X, y)
    assert max(node.depth for node in _core.describe_tree(bag, 0)) == 5999
    assert np.array_equal(bag.predict_classes(X, 1), y)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_a_whole_weight_equals_the_row_repeated(criterion):
    rng = np.random.default_rng(0)
    X, y, times = rng.random((60, 8)), rng.integers(3, size=60), rng.integers(1, 5, size=60)
    weighted = fit(X, y, criterion, weights=times)
    assert nodes(weighted) == nodes(fit(X.repeat(times, axis=0), y.repeat(times), criterion))


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_threads_that_share_the_ranking_grow_the_same_tree(criterion):
    X, y = make_classification(20_000, 9, n_informative=5, flip_y=0.1, random_state=0)
    alone, shared = (fit(X, y, criterion, threads=n, max_features=4) for n in (1, 5))
    assert nodes(alone) == nodes(shared)
    assert np.array_equal(alone.feature_importances(), shared.feature_importances())


def test_layout_and_element_type_change_nothing():
    X, y = make_classification(3000, 20, random_state=0)
    X = X.astype(np.float32)
    expected = nodes(fit(X, y))
    for same in (X.astype(float), np.asfortranarray(X), X.repeat(2, axis=1)[:, ::2]):
        assert nodes(fit(same, y)) == expected


def test_a_member_does_not_depend_on_how_many_are_trained():
    X, y = make_friedman1(2000, random_state=0)
    data, sampling = _core.Dataset(X, targets=y), _core.Sampling(size=100)
    few, many = (
        _core.fit_bag(data, learner("squared_error"), members=n, seed=1, sampling=sampling)
        for n in (2, 40)
    )
    assert nodes(few, 1) == nodes(many, 1)


@pytest.mark.parametrize(
    ("relative", "absolute"),
    [
        ({"min_samples_leaf": 0.0501}, {"min_samples_leaf": 11}),
        ({"min_samples_split": 0.25}, {"min_samples_split": 50}),
        ({"max_features": "sqrt"}, {"max_features": 6}),
        ({"max_features": "log2"}, {"max_features": 5}),
        ({"max_features": 0.26}, {"max_features": 10}),
    ],
)
def test_relative_limits_round_as_in_scikit_learn(relative, absolute):
    X, y = make_classification(200, 40, flip_y=0.5, random_state=0)
    assert nodes(fit(X, y, **relative)) == nodes(fit(X, y, **absolute)) != nodes(fit(X, y))


def test_a_node_below_min_samples_split_is_a_leaf():
    assert [len(nodes(fit(X12, Y12, min_samples_split=n))) for n in (12, 13, 2**62)] == [3, 1, 1]


@pytest.mark.parametrize(
    "bad",
    [
        {"max_depth": 0},
        {"min_samples_split": 1},
        {"min_samples_leaf": 0},
        {"min_samples_leaf": 1.5},
        {"max_features": float("nan")},
        {"max_features": "half"},
        {"criterion": "twoing"},
    ],
)
def test_a_bad_parameter_is_refused_by_name(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        learner(**bad)


def test_a_forest_matches_scikit_learn_in_accuracy_and_importances():
    X, y = make_classification(4000, 12, n_informative=5, random_state=0)
    data = _core.Dataset(X[:1000], labels=y[:1000])
    ours = _core.fit_bag(data, learner(max_features="sqrt"), members=100, seed=0)
    theirs = RandomForestClassifier(random_state=0).fit(X[:1000], y[:1000])
    accuracy = np.mean(ours.predict_classes(X[1000:], 0) == y[1000:])
    assert accuracy == pytest.approx(theirs.score(X[1000:], y[1000:]), abs=0.01)
    assert ours.feature_importances() == pytest.approx(theirs.feature_importances_, abs=0.03)
