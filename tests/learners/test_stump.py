"""Every stump is the best one for its bag, and is the tree of depth 1 from the same seed."""

import numpy as np
import pytest

from bagblend import _core
from reference.stump import PresortedStumps, goes_left, least_impurity, split_impurity

TASKS = [
    ("gini", 2),
    ("gini", 5),
    ("entropy", 2),
    ("entropy", 5),
    ("error", 2),
    ("error", 5),
    ("squared_error", 0),
]
SAMPLINGS = {
    "bootstrap": {},
    "twice the rows": {"fraction": 2.0},
    "counts over 255": {"fraction": 260.0},
    "few draws": {"fraction": 0.15},
    "without replacement": {"fraction": 0.5, "with_replacement": False},
    "column subsets": {"columns": 2},
    "repeated columns": {"columns": 3, "columns_with_replacement": True},
}


def awkward_problem(seed, rows, classes):
    """Smooth, few-valued, mostly zero, constant, duplicate and missing columns, in some order."""
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=rows)
    X = hidden[:, None] * rng.choice([0, 0.3, 1], size=8) + rng.normal(size=(rows, 8))
    X[:, 1] = X[:, 1].round()
    X[X[:, 2] < 0.5, 2] = 0
    X[:, 3] = 7
    X[rng.random(rows) < 0.2, 4] = np.nan
    X[hidden + 2 * rng.normal(size=rows) > 1.5, 5] = np.nan
    X[:, 5] = X[:, 5].round(1)
    X[:, 6] = X[:, rng.integers(6)] * rng.choice([-1, 1])
    X[:, 7] = np.where(rng.random(rows) < rng.choice([0.02, 0.5, 1]), np.nan, 1)
    X = X[:, rng.permutation(8)].astype(rng.choice([np.float32, np.float64]))
    if classes == 0:
        return X, hidden.round(rng.choice([0, 9]))
    y = np.digitize(hidden, np.sort(rng.normal(size=classes - 1)))
    y[:classes] = np.arange(classes)
    return X, y


def fit(X, y, learner, members=70, seed=0, weights=None, threads=1, **sampling):
    answers = {"targets": y} if y.dtype.kind == "f" else {"labels": y}
    return _core.fit_bag(
        _core.Dataset(X, weights=weights, **answers),
        learner,
        members=members,
        seed=seed,
        sampling=_core.Sampling(**sampling),
        threads=threads,
    )


def fit_stumps(X, y, criterion, **options):
    return fit(X, y, _core.stump(criterion=criterion), **options)


def layout(bag):
    return [
        [
            (n.column, n.threshold, n.missing_goes_left, n.outputs)
            for n in _core.describe_tree(bag, t)
        ]
        for t in range(bag.size)
    ]


def assert_equal_to_trees(X, y, criterion, **options):
    tree = _core.tree(
        criterion=criterion, max_depth=1, min_samples_split=2, min_samples_leaf=1, max_features=None
    )
    stumps, trees = fit_stumps(X, y, criterion, **options), fit(X, y, tree, **options)
    assert layout(stumps) == layout(trees)
    np.testing.assert_array_equal(stumps.feature_importances(), trees.feature_importances())


def assert_optimal(bag, X, y, criterion, members, weights=1.0):
    for member in members:
        counts = np.bincount(bag.plan.rows(member), minlength=len(y)) * weights
        root = _core.describe_tree(bag, member)[0]
        mask = goes_left(X[:, root.column], root.threshold, root.missing_goes_left)
        least = least_impurity(X[:, bag.plan.columns(member)], y, counts, criterion)
        found = split_impurity(mask, y, counts, criterion)
        assert found == pytest.approx(least, rel=1e-11, abs=0)


@pytest.mark.parametrize("sampling", SAMPLINGS)
@pytest.mark.parametrize(("criterion", "classes"), TASKS)
def test_impurity_is_the_brute_force_optimum_of_the_bag(criterion, classes, sampling):
    X, y = awkward_problem(list(SAMPLINGS).index(sampling), 90, classes)
    bag = fit_stumps(X, y, criterion, **SAMPLINGS[sampling])
    assert_optimal(bag, X, y, criterion, range(0, bag.size, 11))


@pytest.mark.parametrize(("criterion", "classes"), TASKS)
def test_real_weights_are_honoured(criterion, classes):
    X, y = awkward_problem(3, 60, classes)
    weights = np.random.default_rng(0).integers(1, 64, size=60) / 16
    bag = fit_stumps(X, y, criterion, weights=weights, fraction=0.7, with_replacement=False)
    assert_optimal(bag, X, y, criterion, range(3), weights)


@pytest.mark.parametrize("sampling", SAMPLINGS)
@pytest.mark.parametrize(("criterion", "classes"), TASKS)
def test_a_stump_is_the_tree_of_depth_one(criterion, classes, sampling):
    for seed, rows in enumerate([6, 7, 20, 65, 130, 300, 1000, 3000]):
        X, y = awkward_problem(seed, rows, classes)
        assert_equal_to_trees(X, y, criterion, seed=seed, **SAMPLINGS[sampling])


@pytest.mark.parametrize(("criterion", "classes"), [*TASKS, ("gini", 60), ("entropy", 60)])
def test_noise_gives_the_same_stumps_as_trees(criterion, classes):
    X, y = awkward_problem(1, 5000, classes)
    assert_equal_to_trees(X, np.random.default_rng(0).permutation(y), criterion)


@pytest.mark.parametrize(
    ("criterion", "classes"), [("gini", 2), ("error", 5), ("squared_error", 0)]
)
def test_many_rows_give_the_same_stumps_as_trees(criterion, classes):
    X, y = awkward_problem(2, 270_000, classes)
    assert_equal_to_trees(X, y, criterion, members=5)


@pytest.mark.parametrize(("criterion", "classes"), TASKS)
def test_counts_over_65535_give_the_same_stumps_as_trees(criterion, classes):
    X, y = awkward_problem(4, 400, classes)
    weights = np.r_[3000.0, 30.0, np.ones(398)]
    assert_equal_to_trees(X, y, criterion, members=10, weights=weights, size=100_000)


@pytest.mark.parametrize(
    "distort",
    [
        lambda y: y + 1e9,
        lambda y: y * 1e-200,
        lambda y: y * 1e300,
        lambda y: np.r_[1e18, y[1:]],
        lambda y: np.r_[1.0, np.zeros(len(y) - 1)],
        lambda y: np.exp(8 * y),
    ],
    ids=["offset", "tiny", "huge", "outlier", "nearly constant", "heavy tail"],
)
def test_extreme_targets_give_the_same_stumps_as_trees(distort):
    X, y = awkward_problem(5, 500, 0)
    assert_equal_to_trees(X, distort(y), "squared_error", threads=2)


def close_rivals(rows, classes):
    """Columns that differ in a few rows, so that rounding could change which of them wins."""
    X, y = awkward_problem(8, rows, classes)
    rng = np.random.default_rng(0)
    rivals = np.tile(X, 4)
    return np.where(rng.random(rivals.shape) < 4 / rows, rng.permutation(rivals), rivals), y


WEIGHTS = {
    "ordinary": lambda rng, rows: rng.exponential(size=rows),
    "nearly equal": lambda rng, rows: 1 + 1e-6 * rng.random(rows),
    "wild": lambda rng, rows: np.exp(rng.normal(scale=40, size=rows)),
    "denormal": lambda rng, rows: rng.integers(1, 99, size=rows) * 5e-324,
    "one heavy row": lambda rng, rows: np.r_[1e7, rng.random(rows - 1)],
}


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize(("criterion", "classes"), TASKS)
def test_real_weights_give_the_same_stumps_as_trees(criterion, classes, weights):
    X, y = close_rivals(400, classes)
    weights = WEIGHTS[weights](np.random.default_rng(1), len(y))
    for sampling in (
        {"fraction": 0.6, "with_replacement": False},
        {"scheme": "blocks", "block_length": 7, "columns": 20},
    ):
        assert_equal_to_trees(X, y, criterion, members=40, weights=weights, **sampling)


@pytest.mark.parametrize(("criterion", "classes"), TASKS)
def test_real_weights_on_noise_give_the_same_stumps_as_trees(criterion, classes):
    """Rivals differ only in rows so light that the lanes round their weights up or down a lot."""
    rng = np.random.default_rng(2)
    X, y = awkward_problem(1, 600, classes)
    is_light = rng.random(600) < 0.3
    X = np.where(is_light[:, None], rng.normal(size=(600, 16)), np.tile(X[:, :2], 8))
    weights = rng.exponential(np.where(is_light, 1e-4, 1))
    sampling = {"fraction": 0.6, "with_replacement": False}
    assert_equal_to_trees(X, rng.permutation(y), criterion, weights=weights, **sampling)


def test_weighted_counts_over_255_give_the_same_stumps_as_trees():
    X, y = close_rivals(100, 2)
    weights = np.random.default_rng(1).exponential(size=100)
    sampling = {"scheme": "blocks", "block_length": 7, "size": 30_000}
    assert_equal_to_trees(X, y, "gini", members=40, weights=weights, **sampling)


@pytest.mark.parametrize("outliers", [[1e4], [1e9], [-1e12], [1e18], [1e300, -1e40, 1e9]])
def test_bags_that_miss_outliers_give_the_same_stumps_as_trees(outliers):
    X, y = close_rivals(400, 0)
    y[: len(outliers)] = outliers
    assert_equal_to_trees(X, y, "squared_error", members=128)


def test_stumps_on_few_columns_do_not_depend_on_the_other_members():
    X, y = close_rivals(400, 2)
    few, many = (layout(fit_stumps(X, y, "gini", members=n, columns=2)) for n in (3, 200))
    assert few == many[:3]


@pytest.mark.parametrize("distort", [lambda y: y + 1e9, lambda y: np.r_[1e18, y[1:]]])
def test_offsets_and_outliers_cost_no_accuracy(distort):
    X, y = awkward_problem(5, 90, 0)
    y = distort(y)
    assert_optimal(fit_stumps(X, y, "squared_error"), X, y, "squared_error", range(8))


def test_constant_columns_give_a_single_leaf():
    bag = fit_stumps(np.ones((8, 2)), np.array([0, 1, 1, 1] * 2), "gini", with_replacement=False)
    assert [nodes[0][3] for nodes in layout(bag)] == [[(0, 0.25), (1, 0.75)]] * bag.size


def test_missing_against_present_is_a_split():
    y = np.array([0] * 6 + [1] * 6)
    X = np.where(y == 0, 7.0, np.nan)[:, None]
    np.testing.assert_array_equal(fit_stumps(X, y, "gini").predict_classes(X, 1), y)


@pytest.mark.parametrize(("criterion", "classes"), TASKS)
def test_threads_and_batches_change_no_stump(criterion, classes):
    X, y = awkward_problem(6, 2000, classes)
    many = layout(fit_stumps(X, y, criterion, members=200, threads=3))
    assert many == layout(fit_stumps(X, y, criterion, members=200, threads=1))
    assert many[:7] == layout(fit_stumps(X, y, criterion, members=7, threads=2))


def test_the_numpy_baseline_finds_the_optimum():
    X, y = awkward_problem(7, 200, 2)
    X = np.nan_to_num(X)
    counts = np.bincount(np.random.default_rng(0).integers(200, size=200), minlength=200)
    column, threshold, *_ = PresortedStumps(1, random_state=0).fit(X, y).stumps_[0]
    found = split_impurity(X[:, column] <= threshold, y, counts, "gini")
    assert found == pytest.approx(least_impurity(X, y, counts, "gini"))
