"""Fitting random forests and bagged trees of full depth, beside other libraries' forests."""

import math
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier

import bagblend as bb
import peers
import workloads
from racing import fitting

forest_and_bag = pytest.mark.parametrize("per_node", ["sqrt", None], ids=["forest", "bagged"])


def fitters(data, per_node, members, max_samples=None, every_peer=False):
    regression = data.y_train.dtype.kind == "f"
    bag = bb.BaggingRegressor if regression else bb.BaggingClassifier
    tree = (bb.TreeRegressor if regression else bb.TreeClassifier)(max_features=per_node)
    makers = peers.forests(
        data.X_train, regression=regression, per_node=per_node, max_samples=max_samples
    )
    # The slow peers take fewer members, so their scores are lower than a full forest's.
    rows, columns = data.X_train.shape
    values_per_level = rows * (max_samples or 1) * (math.isqrt(columns) if per_node else columns)
    few = min(members, max(2, round(3e6 / values_per_level)))
    # On larger data the others are far behind, as workload A shows, and would take most of the run.
    if "scikit-learn-intelex" in makers and values_per_level > 50_000 and not every_peer:
        makers = {"scikit-learn-intelex": makers["scikit-learn-intelex"]}
    return [
        fitting(
            "bagblend",
            lambda n: bag(tree, n, max_samples=max_samples, random_state=0),
            members,
            data,
        ),
        *(
            fitting(name, make, members if name == "scikit-learn-intelex" else few, data)
            for name, make in makers.items()
        ),
    ]


@pytest.mark.parametrize(
    ("per_node", "members"), [("sqrt", 100), (None, 30)], ids=["forest", "bagged"]
)
def test_tree_fit(race, per_node, members):
    runners = fitters(workloads.workload_a(), per_node, members, every_peer=True)
    race(*runners, unit="tree", target=3)


@forest_and_bag
@pytest.mark.parametrize("name", [name for name in workloads.VARIANTS if name != "A"])
def test_tree_fit_elsewhere(race, name, per_node):
    data = workloads.VARIANTS[name]()
    members = 100 if data.X_train.size < 100_000 else 10
    race(*fitters(data, per_node, members), unit="tree", target=2)


@forest_and_bag
@pytest.mark.parametrize("name", workloads.REAL_SETS)
def test_tree_fit_on_real_data(race, real_data, name, per_node):
    race(*fitters(workloads.as_numbers(real_data(name)), per_node, 100), unit="tree", target=2)


@pytest.mark.parametrize("max_samples", [0.001, 0.02, 0.1])
def test_tree_fit_on_small_bags(race, max_samples):
    race(*fitters(workloads.workload_a(), "sqrt", 100, max_samples), unit="tree", target=2)


def test_tree_fit_on_sparse_data(race):
    """10,000 x 2,000 in CSR form, with 1% of the values set."""
    rng = np.random.default_rng(0)
    X = sparse.random(20_000, 2000, density=0.01, format="csr", dtype=np.float32, random_state=rng)
    data = workloads.halves(X, (X @ rng.normal(size=2000) > 0).astype(int))
    tree = bb.TreeClassifier(max_features="sqrt")
    race(
        fitting("bagblend", lambda n: bb.BaggingClassifier(tree, n, random_state=0), 10, data),
        fitting(
            "scikit-learn", lambda n: RandomForestClassifier(n, n_jobs=-1, random_state=0), 10, data
        ),
        unit="tree",
        target=2,
    )


def test_tree_fit_with_weights(race):
    """Without replacement, the weights go on to the members."""
    data = workloads.workload_a()
    tree = bb.TreeClassifier(max_features="sqrt")
    options = {"bootstrap": False, "max_samples": peers.DISTINCT_SHARE, "random_state": 0}
    makers = {
        "bagblend": lambda n: bb.BaggingClassifier(tree, n, **options),
        **peers.forests(data.X_train, per_node="sqrt"),
    }
    weights = workloads.weights_for(data)
    runners = (
        fitting(name, make, 20, data, sample_weight=weights)
        for name, make in makers.items()
        if name not in ("LightGBM", "XGBoost")
    )
    race(*runners, unit="tree", target=2)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_tree_fit_alone(race, criterion):
    data = workloads.generated(20_000, 50)
    race(
        fitting("bagblend", lambda _: bb.TreeClassifier(criterion, random_state=0), 1, data),
        fitting(
            "scikit-learn",
            lambda _: DecisionTreeClassifier(criterion=criterion, random_state=0),
            1,
            data,
        ),
        unit="tree",
        target=2,
    )


def test_extra_trees_fit(race):
    data = workloads.workload_a()
    tree = bb.TreeClassifier(max_features="sqrt", splitter="random")
    makers = {
        "bagblend": lambda n: bb.BaggingClassifier(tree, n, bootstrap=False, random_state=0),
        "scikit-learn": lambda n: ExtraTreesClassifier(n, n_jobs=-1, random_state=0),
    }
    if find_spec("sklearnex"):
        kind = import_module("sklearnex.ensemble").ExtraTreesClassifier
        makers["scikit-learn-intelex"] = lambda n: kind(n, n_jobs=-1, random_state=0)
    race(*(fitting(name, make, 100, data) for name, make in makers.items()), unit="tree", target=5)


@pytest.mark.parametrize(
    "options",
    [
        {"class_weight": "balanced", "min_samples_leaf": 5},
        {"max_leaf_nodes": 200},
        {"min_impurity_decrease": 1e-4},
        {"min_weight_fraction_leaf": 1e-3},
        {"ccp_alpha": 1e-4},
        {"monotonic_cst": [1, -1] * 25},
        {"criterion": "poisson"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_tree_fit_with_options(race, options):
    data = workloads.generated(20_000, 50)
    bag, tree, peer = bb.BaggingClassifier, bb.TreeClassifier, RandomForestClassifier
    if options.get("criterion") == "poisson":
        bag, tree, peer = bb.BaggingRegressor, bb.TreeRegressor, RandomForestRegressor
        counts = np.random.default_rng(0).poisson
        data = data._replace(
            y_train=counts(1 + 3 * data.y_train) * 1.0, y_test=counts(1 + 3 * data.y_test) * 1.0
        )
    options = {"max_features": "sqrt", **options}
    race(
        fitting("bagblend", lambda n: bag(tree(**options), n, random_state=0), 10, data),
        fitting("scikit-learn", lambda n: peer(n, n_jobs=-1, random_state=0, **options), 10, data),
        unit="tree",
        target=2,
    )
