"""Every node of a tree against the brute-force search."""

import numpy as np
import pytest

from bagblend import _core
from reference.tree import Split, best_splits, derive, row_sums

# Regression is 0 classes.
TASKS = [
    ("gini", 2),
    ("gini", 3),
    ("gini", 40),
    ("entropy", 2),
    ("entropy", 5),
    ("error", 3),
    ("squared_error", 0),
]
each_task = pytest.mark.parametrize(("criterion", "n_classes"), TASKS)


def awkward_data(n_rows, n_classes, *, signal=1.0, seed=0):
    """Smooth, few-valued, mostly zero, missing, duplicate, constant and sorted columns."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 10))
    X[:, 1] = rng.integers(-2, 3, n_rows) * rng.choice([-1.0, 1.0], n_rows)
    X[:, 2] *= rng.random(n_rows) < 0.2
    X[:, 3] = X[:, 3].round(1)
    X[:, 4].sort()
    y = signal * X[:, :6].sum(axis=1) + rng.normal(size=n_rows)
    X[(rng.random(n_rows) < 0.3) & (y < 1), 5] = np.nan
    X[:, 6] = X[:, 0]
    X[:, 7] = np.where(rng.random(n_rows) < 0.5, 7.0, np.nan)
    X[:, 8] = np.nan
    X[rng.random(n_rows) < 0.1, 1] = np.nan
    if n_classes:
        y = np.argsort(np.argsort(y)) * n_classes // n_rows
    return X, y


def check_every_node(
    X, y, criterion, *, weights=None, sampling=None, max_depth=None, min_leaf=1, max_features=None
):
    is_regression = criterion == "squared_error"
    data = _core.Dataset(X, weights=weights, **{"targets" if is_regression else "labels": y})
    learner = _core.tree(
        criterion=criterion,
        max_depth=max_depth,
        min_samples_split=2,
        min_samples_leaf=min_leaf,
        max_features=max_features,
    )
    if weights is None:
        bag = _core.fit_bag(data, learner, members=1, seed=3, sampling=sampling or _core.Sampling())
    else:
        bag = _core.fit_alone(data, learner, 3, 0)
    nodes = _core.describe_tree(bag, 0)
    counts = np.bincount(bag.plan.rows(0), minlength=len(X))
    mass = counts if weights is None else weights
    columns = bag.plan.columns(0).tolist()
    # Only whole numbers tie exactly; other sums are rounded.
    ties_are_exact = weights is None and np.array_equal(y, y.round())

    pending = [(nodes[0], np.flatnonzero(counts), derive(bag.plan.member_seed(0), 0))]
    while pending:
        node, rows, key = pending.pop()
        splits = []
        if np.ptp(y[rows]) > 0 and node.depth != max_depth:
            splits = best_splits(
                X[rows],
                row_sums(criterion, y[rows], mass[rows]),
                counts[rows],
                columns,
                key,
                criterion=criterion,
                min_leaf=min_leaf,
                n_drawn=max_features or len(columns),
                tolerance=mass[rows].sum() * (1e-15 if ties_are_exact else 1e-9),
            )
        if not splits:
            check_leaf(node, y[rows], mass[rows], is_regression)
            continue
        split = Split(node.column, node.threshold, node.missing_goes_left)
        left = split.goes_left(X[rows])
        if weights is not None and not np.isnan(X[rows, split.column]).any():
            assert split.missing_goes_left == (mass[rows[left]].sum() > mass[rows[~left]].sum())
            assert split[:2] in [other[:2] for other in splits]
        else:
            assert split in (splits[:1] if ties_are_exact else splits)
        pending.append((nodes[node.left], rows[left], derive(key, 0)))
        pending.append((nodes[node.right], rows[~left], derive(key, 1)))


def check_leaf(node, y, weights, is_regression):
    if is_regression:
        expected = {0: np.average(y, weights=weights)}
    else:
        expected = {label: weights[y == label].sum() / weights.sum() for label in np.unique(y)}
    assert dict(node.outputs) == pytest.approx(expected, rel=1e-12)


@each_task
@pytest.mark.parametrize("max_features", [None, 1, 3])
def test_a_full_tree_takes_the_best_split_of_the_columns_drawn(criterion, n_classes, max_features):
    check_every_node(*awkward_data(150, n_classes), criterion, max_features=max_features)


@each_task
@pytest.mark.parametrize(("signal", "max_features"), [(0.0, 4), (1.0, 6)])
def test_large_nodes_take_the_best_split(criterion, n_classes, signal, max_features):
    X, y = awkward_data(9000, n_classes, signal=signal)
    check_every_node(X.astype(np.float32), y, criterion, max_depth=3, max_features=max_features)


@each_task
@pytest.mark.parametrize("columns", [[5], [2, 3], [0, 1, 7]])
def test_nodes_that_span_few_ranks_take_the_best_split(criterion, n_classes, columns):
    X, y = awkward_data(2500, n_classes, signal=5.0)
    check_every_node(X[:, columns], y, criterion, max_depth=5)


@each_task
@pytest.mark.parametrize(("n_rows", "min_leaf"), [(200, 7), (6000, 900)])
def test_min_samples_leaf_counts_repeats(criterion, n_classes, n_rows, min_leaf):
    check_every_node(*awkward_data(n_rows, n_classes), criterion, min_leaf=min_leaf)


@each_task
@pytest.mark.parametrize(
    ("n_rows", "min_leaf"), [(100, 1), (100, 3), (5000, 1), (5000, 40), (5000, 400)]
)
def test_real_weights_may_span_many_orders(criterion, n_classes, n_rows, min_leaf):
    X, y = awkward_data(n_rows, n_classes)
    weights = np.exp(np.random.default_rng(1).normal(scale=3, size=n_rows)) * 1e-100
    max_depth = None if n_rows == 100 else 2
    check_every_node(X, y, criterion, weights=weights, min_leaf=min_leaf, max_depth=max_depth)


@each_task
@pytest.mark.parametrize(
    ("n_rows", "sampling"),
    [
        (40, {"size": 15_000}),
        (5000, {"size": 60}),
        (100, {"columns": 6, "columns_with_replacement": True}),
    ],
    ids=["counts past 255", "small bag", "column subset"],
)
def test_a_member_is_the_tree_of_its_bag(criterion, n_classes, n_rows, sampling):
    X, y = awkward_data(n_rows, n_classes)
    check_every_node(X, y, criterion, sampling=_core.Sampling(**sampling))


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
@pytest.mark.parametrize(("n_rows", "n_columns", "max_depth"), [(60, 37, None), (3000, 5, 5)])
def test_ties_follow_the_rules(criterion, n_rows, n_columns, max_depth):
    rng = np.random.default_rng(2)
    X = rng.choice([0, 1, 2, np.nan], size=(n_rows, n_columns))
    check_every_node(X, rng.integers(3, size=n_rows), criterion, max_depth=max_depth)


@each_task
@pytest.mark.parametrize(("weighted", "min_leaf"), [(False, 1), (False, 3), (True, 1), (True, 3)])
def test_sparse_columns_give_the_best_split(criterion, n_classes, weighted, min_leaf):
    """The common value is lowest, highest, in the middle or missing; two columns have none."""
    X, y = awkward_data(400, n_classes)
    rng = np.random.default_rng(1)
    others = X[:, [0, 1, 1, 1, 3, 5, 5, 7]]
    sparse = np.where(rng.random(others.shape) < 0.03, others, [0, 0, -9, 9, np.nan, 0, np.nan, 0])
    X = np.hstack([sparse, X[:, 7:9], X[:, 1:2]])
    weights = rng.exponential(size=len(y)) if weighted else None
    check_every_node(
        X, y, criterion, weights=weights, min_leaf=min_leaf, max_features=3, max_depth=8
    )


def test_a_large_node_of_very_many_classes_takes_the_best_split():
    X, y = awkward_data(7000, 600)
    check_every_node(X[:, 4:6], y, "gini", max_depth=1)


@pytest.mark.parametrize("outlier", [1e9, 1e150])
def test_an_outlier_does_not_blur_the_other_targets(outlier):
    X, y = awkward_data(150, 0)
    y[::40] = outlier
    check_every_node(X, y, "squared_error")
