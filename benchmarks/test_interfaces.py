"""The same bags from frames and Fortran arrays, and with out-of-bag scores."""

import numpy as np
import pandas as pd
import pytest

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
