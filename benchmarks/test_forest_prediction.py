"""Predicting with 100 trees, beside other libraries' forests trained on the same rows."""

import pickle
from functools import cache

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics import accuracy_score, r2_score

import bagblend as bb
import peers
import workloads
from racing import Runner

TREES = 100


@cache
def data(name):
    if name == "A":
        return workloads.workload_a()
    if name == "regression":
        X, y = make_friedman1(120_000, 20, noise=1, random_state=0)
    elif name == "26 classes":
        X, y = make_classification(120_000, 16, n_informative=10, n_classes=26, random_state=0)
    else:
        X, y = make_classification(24_000, 2_000, n_informative=50, random_state=0)
    X, train = X.astype(np.float32), len(y) // 6
    return workloads.Split(X[:train], y[:train], X[train:], y[train:])


@cache
def forests(name, max_depth=None):
    """Fitted models by name, ours first."""
    X, y, _, _ = data(name)
    regression = name == "regression"
    bag, tree = (
        (bb.BaggingRegressor, bb.TreeRegressor)
        if regression
        else (bb.BaggingClassifier, bb.TreeClassifier)
    )
    ours = bag(tree(max_depth=max_depth, max_features="sqrt"), TREES, random_state=0)
    models = {"bagblend": ours.fit(X, y)}
    makers = peers.forests(X, regression=regression, max_depth=max_depth, per_node="sqrt")
    # The boosting libraries take minutes to grow full trees, and grow one for each class.
    if max_depth is None:
        makers = {peer: make for peer, make in makers.items() if peer.startswith("scikit-learn")}
    for peer, make in makers.items():
        is_shared = (peer, name, max_depth) == ("scikit-learn", "A", None)
        models[peer] = peers.forest_of_workload_a() if is_shared else make(TREES).fit(X, y)
    return models


def runners(models, method, X, y):
    def score(result):
        if y.dtype.kind == "f":
            return r2_score(y, result)
        return accuracy_score(y, result.argmax(axis=1) if result.ndim == 2 else result)

    return [
        Runner(who, lambda model=model: getattr(model, method)(X), score=score)
        for who, model in models.items()
    ]


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_forest_prediction(race, method):
    race(*runners(forests("A"), method, *data("A")[2:]), target=3)


@pytest.mark.parametrize(("dtype", "order"), [("float64", "C"), ("float32", "F")])
def test_forest_probabilities_in_other_layouts(race, dtype, order):
    _, _, X, y = data("A")
    race(*runners(forests("A"), "predict_proba", np.asarray(X, dtype, order), y), target=2)


def test_forest_prediction_of_100_rows(race):
    _, _, X, y = data("A")
    race(*runners(forests("A"), "predict", X[:100], y[:100]), target=2)


def test_forest_prediction_of_one_row(race):
    _, _, X, y = data("A")
    entrants = runners(forests("A"), "predict", X[:1], y[:1])
    score = entrants[0].score
    entrants += [Runner(name, call, score=score) for name, call in peers.onnx_forest(X[:1]).items()]
    race(*entrants, target={"scikit-learn-intelex": 10})


def test_forest_on_disk(note, benchmark, tmp_path):
    models, file = forests("A"), tmp_path / "forest.bag"
    benchmark.pedantic(models["bagblend"].save, (file,))
    ours, theirs = file.stat().st_size, len(pickle.dumps(models["scikit-learn"]))
    note(
        {
            "bagblend": f"{ours / 1e6:.1f} MB",
            "scikit-learn's pickle": f"{theirs / 1e6:.1f} MB",
            "times smaller (target 5×)": f"{theirs / ours:.2f}×",
        }
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("name", "max_depth"),
    [("A", 4), ("A", 8), ("regression", None), ("26 classes", None), ("wide", None)],
)
def test_other_forests(race, name, max_depth, dtype):
    _, _, X, y = data(name)
    method = "predict" if name == "regression" else "predict_proba"
    race(*runners(forests(name, max_depth), method, X.astype(dtype), y), target=2)
