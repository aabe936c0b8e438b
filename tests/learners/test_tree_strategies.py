"""Each fast path of training gives the trees of the general search, on every instruction set."""

import os
import subprocess
import sys

import numpy as np
import pytest

import bagblend as bb
from bagblend import _core
from strategies import forcing

# Regression is 0 classes.
TASKS = [
    ("gini", 2),
    ("gini", 7),
    ("entropy", 2),
    ("entropy", 7),
    ("error", 2),
    ("error", 7),
    ("squared_error", 0),
]
TREE_STRATEGIES = [
    ["lane_search"],
    ["lane_search", "ranks_by_row"],
    ["histogram_search"],
    ["histogram_search", "ranks_by_row"],
    ["histogram_search", "few_columns"],
    ["sparse_search"],
    ["duplicate_columns"],
    ["member_ranks"],
]


def each_problem(test):
    test = pytest.mark.parametrize(("criterion", "n_classes"), TASKS)(test)
    test = pytest.mark.parametrize("weighted", [False, True], ids=["counts", "weights"])(test)
    return pytest.mark.parametrize("gaps", [False, True], ids=["whole", "gaps"])(test)


def make_problem(n_classes, weighted, gaps):
    """Smooth, few-valued and duplicate columns, beside enough sparse ones to be listed."""
    rng = np.random.default_rng(n_classes)
    X = rng.normal(size=(400, 21))
    X[:, 1] = X[:, 1].round()
    X[:, 8:] *= rng.random((400, 13)) < 0.02
    y = X[:, :3].sum(axis=1) + rng.normal(size=400)
    if gaps:
        X[:, :7][rng.random((400, 7)) < 0.15] = np.nan
        X[X[:, 8] == 0, 8] = np.nan
    X[:, 7] = 2 * X[:, 0]
    outcome = (
        {"labels": y.argsort().argsort() * n_classes // 400}
        if n_classes
        else {"targets": y.clip(0)}
    )
    return _core.Dataset(X, weights=rng.exponential(size=400) if weighted else None, **outcome)


def tree(criterion, **options):
    return _core.tree(criterion=criterion, **options)


def fit(data, learner, weighted, members):
    """Without replacement, the weights go on to the members."""
    sampling = _core.Sampling(fraction=0.8, with_replacement=not weighted)
    bag = _core.fit_bag(data, learner, members=members, seed=1, sampling=sampling, threads=1)
    nodes = [
        (node.column, node.threshold, node.missing_goes_left, node.outputs)
        for member in range(members)
        for node in _core.describe_tree(bag, member)
    ]
    return nodes, bag.feature_importances().tolist()


def check_strategies(data, learner, weighted, strategies, members=1):
    with forcing():
        plain = fit(data, learner, weighted, members)
    assert len(plain[0]) >= 3 * members
    assert fit(data, learner, weighted, members) == plain
    for names in strategies:
        with forcing(*names):
            assert fit(data, learner, weighted, members) == plain, names


@each_problem
def test_each_search_grows_the_plain_tree(criterion, n_classes, weighted, gaps):
    data = make_problem(n_classes, weighted, gaps)
    all_but_few = [names for names in TREE_STRATEGIES if "few_columns" not in names]
    check_strategies(data, tree(criterion), weighted, all_but_few)
    check_strategies(data, tree(criterion, max_features=3), weighted, TREE_STRATEGIES)


@each_problem
def test_each_search_holds_min_samples_leaf(criterion, n_classes, weighted, gaps):
    # Histograms cannot count rows that have real weights, unless the limit is first relaxed.
    relaxed = ["relaxed_search"] if weighted else []
    strategies = [["lane_search"], ["sparse_search"], ["histogram_search", *relaxed]]
    learner = tree(criterion, min_samples_leaf=5)
    check_strategies(make_problem(n_classes, weighted, gaps), learner, weighted, strategies)


@each_problem
def test_each_search_holds_the_other_limits(criterion, n_classes, weighted, gaps):
    data = make_problem(n_classes, weighted, gaps)
    common = [["lane_search"], ["sparse_search"]]
    distinct_rows = tree(criterion, min_samples_leaf=5, count_repeats=False)
    check_strategies(
        data, distinct_rows, weighted, [*common, ["histogram_search", "relaxed_search"]]
    )
    directions = [1, -1, 0] * 7 if n_classes <= 2 else []
    others = tree(criterion, min_weight_fraction_leaf=0.02, monotonic_cst=directions)
    check_strategies(data, others, weighted, [*common, ["histogram_search"]])


@each_problem
def test_lanes_grow_the_plain_extra_tree(criterion, n_classes, weighted, gaps):
    data = make_problem(n_classes, weighted, gaps)
    strategies = [["random_lanes"], ["random_lanes", "ranks_by_row"], ["sparse_search"]]
    for options in ({"max_features": 3}, {"min_samples_leaf": 5, "count_repeats": False}):
        learner = tree(criterion, random_thresholds=True, **options)
        check_strategies(data, learner, weighted, strategies)


@pytest.mark.parametrize("weighted", [False, True], ids=["counts", "weights"])
def test_the_searches_that_take_any_criterion_serve_poisson(weighted):
    data = make_problem(0, weighted, gaps=True)
    check_strategies(data, tree("poisson"), weighted, [["lane_search"], ["sparse_search"]])
    check_strategies(data, tree("poisson", random_thresholds=True), weighted, [["random_lanes"]])


@each_problem
def test_lanes_train_the_plain_stumps(criterion, n_classes, weighted, gaps):
    data, learner = make_problem(n_classes, weighted, gaps), _core.stump(criterion=criterion)
    check_strategies(data, learner, weighted, [["stump_lanes"]], members=40)


@pytest.mark.parametrize("instruction_set", ["baseline", "avx2"])
def test_narrower_instruction_sets_agree_too(instruction_set):
    sets = ["baseline", "avx2", "avx512"]
    if sets.index(instruction_set) >= sets.index(bb.build_info()["instruction_set"]):
        pytest.skip(f"{instruction_set} is not narrower than the set in use")
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "not narrower"]
    environment = {**os.environ, "BAGBLEND_ISA": instruction_set}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
