"""Bags from frames and Fortran arrays, with each option of the interface, and as files."""

import os
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_regression

import bagblend as bb
import peers
import workloads
from racing import Runner, fitting

# Our learner, the peers' settings for it, and how many members to train.
KINDS = {
    "stumps": (bb.StumpClassifier(), {"max_depth": 1}, 200),
    "forest": (bb.TreeClassifier(max_features="sqrt"), {"per_node": "sqrt"}, 40),
}
CONTAINERS = {"pandas": pd.DataFrame, "Fortran order": np.asfortranarray}
# Parameters of the bag, and of its fit.
SAMPLINGS = {
    "stratified": ({"sampling": "stratified"}, {}),
    "balanced": ({"sampling": "balanced"}, {}),
    "blocks": ({"sampling": bb.Blocks(50)}, {}),
    "groups": ({}, {"groups": np.arange(15_000) // 5}),
    "without replacement": ({"bootstrap": False, "max_samples": peers.DISTINCT_SHARE}, {}),
}
each_kind = pytest.mark.parametrize("kind", KINDS)


def makers(kind, X, oob_score=False):
    """By name, a function from a number of members to a model; ours first."""
    learner, settings, _ = KINDS[kind]
    theirs = peers.forests(X, oob_score=oob_score, **settings)
    # The boosting libraries have no out-of-bag score, and are far behind on full trees.
    if oob_score or kind == "forest":
        theirs = {name: make for name, make in theirs.items() if name.startswith("scikit-learn")}
    return {
        "bagblend": lambda n: bb.BaggingClassifier(learner, n, oob_score=oob_score, random_state=0),
        **theirs,
    }


def held_in(container):
    X, y, X_test, y_test = workloads.generated(15_000, 30)
    return workloads.Split(CONTAINERS[container](X), y, CONTAINERS[container](X_test), y_test)


def fitters(kind, data, **options):
    found = makers(kind, data.X_train, **options)
    return [fitting(name, make, KINDS[kind][2], data) for name, make in found.items()]


@each_kind
@pytest.mark.parametrize("container", CONTAINERS)
def test_fit_from(race, container, kind):
    race(*fitters(kind, held_in(container)), unit="member", target=2)


@each_kind
def test_fit_with_out_of_bag_score(race, kind):
    race(*fitters(kind, workloads.generated(15_000, 30), oob_score=True), unit="member", target=2)


@each_kind
@pytest.mark.parametrize("rows", [1, 15_000])
def test_predict_from_pandas(race, rows, kind):
    X, y, X_test, y_test = held_in("pandas")
    table, truth = X_test[:rows], y_test[:rows]
    fitted = {name: make(KINDS[kind][2]).fit(X, y) for name, make in makers(kind, X).items()}
    runners = [
        Runner(name, lambda m=model: m.predict(table), score=lambda found: np.mean(found == truth))
        for name, model in fitted.items()
    ]
    race(*runners, target=2)


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_fit_by_sampling(race, sampling):
    """Against a plain forest: the peers have no such sampling, and take as many rows."""
    data = workloads.generated(15_000, 30)
    options, fit_params = SAMPLINGS[sampling]
    learner, _, members = KINDS["forest"]
    ours = fitting(
        "bagblend",
        lambda n: bb.BaggingClassifier(learner, n, random_state=0, **options),
        members,
        data,
        **fit_params,
    )
    race(ours, *fitters("forest", data)[1:], unit="member", target=2)


@pytest.mark.parametrize("outputs", [2, 8, 32])
def test_fit_several_outputs(race, outputs):
    """Our bag grows a tree for each output, and the peer's one for all."""
    X, y = make_regression(20_000, 20, n_targets=outputs, noise=10, random_state=0)
    data = workloads.halves(X, y)
    theirs = peers.forests(X, regression=True)["scikit-learn"]
    race(
        fitting("bagblend", lambda n: bb.BaggingRegressor(None, n, random_state=0), 20, data),
        fitting("scikit-learn", theirs, 20, data),
        unit="member",
        target=2,
    )


@pytest.mark.parametrize("step", ["save", "load"])
def test_forest_file(race, tmp_path, step):
    """Against scikit-learn's pickle. A load includes one prediction, since ours prepares then."""
    X, y, X_test, _ = workloads.generated(15_000, 30)
    ours, theirs = (
        makers("forest", X)[name](100).fit(X, y) for name in ("bagblend", "scikit-learn")
    )
    bag_file, pickle_file = tmp_path / "forest.bag", tmp_path / "forest.pickle"

    def dump():
        with pickle_file.open("wb") as file:
            pickle.dump(theirs, file, protocol=5)
            # As ours does.
            os.fsync(file.fileno())

    ours.save(bag_file)
    dump()
    calls = {
        "save": [lambda: ours.save(bag_file), dump],
        "load": [
            lambda: bb.load(bag_file).predict(X_test[:1]),
            lambda: pickle.loads(pickle_file.read_bytes()).predict(X_test[:1]),
        ],
    }
    race(*map(Runner, ["bagblend", "scikit-learn"], calls[step]))
