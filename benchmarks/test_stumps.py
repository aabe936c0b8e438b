"""Fitting and predicting with bagged stumps, beside other libraries' forests of depth 1."""

from functools import cache

import numpy as np
import pytest

import bagblend as bb
import peers
import workloads
from racing import Runner, fitting
from reference.stump import PresortedStumps


def bag(members, regression=False, criterion="gini", **options):
    if regression:
        return bb.BaggingRegressor(bb.StumpRegressor(), members, random_state=0, **options)
    return bb.BaggingClassifier(bb.StumpClassifier(criterion), members, random_state=0, **options)


def fitters(data, members, max_samples=None):
    regression = data.y_train.dtype.kind == "f"
    classes = 1 if regression else len(np.unique(data.y_train))
    makers = peers.forests(
        data.X_train, regression=regression, max_depth=1, max_samples=max_samples
    )
    # Peers with nothing to share between members take fewer; so do those that grow a tree a class.
    fewer = {"scikit-learn": max(4, 1_000_000 // data.X_train.size)}
    if classes > 2:
        fewer |= dict.fromkeys(["LightGBM", "XGBoost"], max(1, members // classes))
    return [
        fitting("bagblend", lambda n: bag(n, regression, max_samples=max_samples), members, data),
        *(
            fitting(name, make, min(members, fewer.get(name, members)), data)
            for name, make in makers.items()
        ),
    ]


def test_stump_fit(race):
    data = workloads.workload_a()
    numpy = fitting("presorted NumPy", PresortedStumps, 50, data)
    target = {"fastest": 15, numpy.name: 200}
    race(*fitters(data, 1000), numpy, unit="member", target=target)


@pytest.mark.parametrize("name", [name for name in workloads.VARIANTS if name != "A"])
def test_stump_fit_elsewhere(race, name):
    race(*fitters(workloads.VARIANTS[name](), 100), unit="member", target=2)


@pytest.mark.parametrize(("name", "members"), [("A", 1), ("A", 10), ("100 rows", 100_000)])
def test_stump_fit_of_few_and_many(race, name, members):
    ours, *_ = fitters(workloads.VARIANTS[name](), members)
    _, *others = fitters(workloads.VARIANTS[name](), min(members, 2000))
    race(ours, *others, unit="member", target=2)


@pytest.mark.parametrize("max_samples", [0.001, 0.02, 0.1])
def test_stump_fit_on_small_bags(race, max_samples):
    race(*fitters(workloads.workload_a(), 300, max_samples), unit="member", target=2)


def weighted_fitters(data, members, criterion="gini"):
    """Without replacement, the weights go on to the members."""
    regression = data.y_train.dtype.kind == "f"
    options = {"bootstrap": False, "max_samples": peers.DISTINCT_SHARE if members > 1 else None}
    makers = {
        "bagblend": lambda n: bag(n, regression, criterion, **options),
        **peers.forests(data.X_train, regression=regression, max_depth=1),
    }
    del makers["scikit-learn"]
    # Given weights, it takes as long a member as scikit-learn, however many there are.
    fewer = {"scikit-learn-intelex": min(members, 4)}
    weights = workloads.weights_for(data)
    return [
        fitting(name, make, fewer.get(name, members), data, sample_weight=weights)
        for name, make in makers.items()
    ]


@pytest.mark.parametrize("members", [1, 300])
@pytest.mark.parametrize("name", ["A", "regression"])
def test_stump_fit_with_weights(race, name, members):
    race(*weighted_fitters(workloads.VARIANTS[name](), members), unit="member", target=2)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_stump_fit_with_weights_on_noise(race, criterion):
    data = workloads.VARIANTS["noise labels"]()
    race(*weighted_fitters(data, 300, criterion), unit="member", target=2)


@pytest.mark.parametrize("outlier", [1e9, 1e18])
def test_stump_fit_with_an_outlier(race, outlier):
    data = workloads.VARIANTS["regression"]()
    data = data._replace(y_train=np.r_[outlier, data.y_train[1:]])
    race(*fitters(data, 300), unit="member", target=2)


@pytest.mark.parametrize("members", [10, 300])
def test_stump_fit_on_column_subsets(race, members):
    data = workloads.workload_a()
    makers = {"bagblend": lambda n: bag(n, max_features=2)}
    for name, make in peers.forests(data.X_train, max_depth=1).items():
        subset = {"max_features": 2} if "scikit" in name else {"colsample_bytree": 2 / 50}
        makers[name] = lambda n, make=make, subset=subset: make(n).set_params(**subset)
    runners = (fitting(name, make, members, data) for name, make in makers.items())
    race(*runners, unit="member", target=2)


@cache
def fitted(columns):
    """1,000 stumps that each choose among this many columns of workload A; ours first."""
    X, y, _, _ = workloads.workload_a()
    models = {"bagblend": bag(1000, max_features=columns)}
    if make := peers.forests(X, max_depth=1).get("XGBoost"):
        models["XGBoost"] = make(1000).set_params(colsample_bynode=columns / X.shape[1])
    return {name: model.fit(X, y) for name, model in models.items()}


@pytest.mark.parametrize(("rows", "target"), [(100_000, 10), (1, 2)])
@pytest.mark.parametrize("columns", [50, 1])
def test_stump_prediction(race, columns, rows, target):
    X, y = (part[:rows] for part in workloads.workload_a()[2:])
    runners = [
        Runner(name, lambda model=model: model.predict(X), score=lambda found: np.mean(found == y))
        for name, model in fitted(columns).items()
    ]
    race(*runners, target=target)
