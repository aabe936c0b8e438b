"""The headline jobs called from C++, beside the same from Python: the ratio is Python's cost."""

import ctypes
from pathlib import Path

import numpy as np
import pytest

import cmake_projects
import peers
import probe
import workloads
from bagblend import kernels
from racing import Runner, fitting

ROOT = Path(__file__).parents[1]
PYTHON = "bagblend from Python"
# Members, and the rows of workload A that they train on.
BAGS = {"stumps": (1000, 100_000), "pockets": (200, 20_000), "forest": (100, 100_000)}
each_learner = pytest.mark.parametrize("learner", BAGS)


@pytest.fixture(scope="module")
def jobs():
    """cpp/jobs.cpp, built in a folder that later runs reuse."""
    folder = cmake_projects.build(
        ROOT / "benchmarks/cpp", ROOT / "build/benchmarks", "-DCMAKE_BUILD_TYPE=Release"
    )
    return ctypes.CDLL(folder / "libjobs.so")


def split_for(learner):
    X, y, X_test, y_test = workloads.workload_a()
    rows = BAGS[learner][1]
    return workloads.Split(X[:rows], y[:rows].astype(np.int32), X_test, y_test)


def fit(jobs, learner, data):
    X, y, _, _ = data
    jobs.fit(learner.encode(), BAGS[learner][0], X.ctypes, *X.shape, y.ctypes)


def predict(jobs, learner, X, repeats=1):
    classes = np.empty(len(X), np.int32)
    jobs.predict(learner.encode(), repeats, X.ctypes, *X.shape, classes.ctypes)
    return classes


@each_learner
def test_fit_from_cpp(race, jobs, learner):
    data, members = split_for(learner), BAGS[learner][0]

    def score(_):
        return np.mean(predict(jobs, learner, data.X_test) == data.y_test)

    race(
        Runner("bagblend", lambda: fit(jobs, learner, data), members, score),
        fitting(PYTHON, lambda count: probe.bag(learner, count), members, data),
        unit="member",
    )


@each_learner
@pytest.mark.parametrize("rows", [1, 100_000])
def test_predict_from_cpp(race, jobs, learner, rows):
    data = split_for(learner)
    fit(jobs, learner, data)
    bag = probe.bag(learner, BAGS[learner][0]).fit(data.X_train, data.y_train)
    X = data.X_test[:rows]
    # Repeats hide the cost of reaching C++ from here.
    repeats = 100 if rows == 1 else 1

    def score(classes):
        return np.mean(classes == data.y_test[:rows])

    runners = [
        Runner("bagblend", lambda: predict(jobs, learner, X, repeats), repeats, score),
        Runner(PYTHON, lambda: bag.predict(X), score=score),
    ]
    if (learner, rows) == ("forest", 1):
        runners += [Runner(name, call, score=score) for name, call in peers.onnx_forest(X).items()]
    race(*runners, target={"ONNX Runtime": 1})


def test_bootstrap_indices_from_cpp(race, jobs):
    race(
        Runner("bagblend", lambda: jobs.bootstrap_indices(100_000, 1000)),
        Runner(PYTHON, lambda: kernels.bootstrap_indices(100_000, 1000, random_state=0)),
    )


@pytest.mark.parametrize(("kernel", "dtype"), [("sign_vote", "int8"), ("weighted_mean", "float32")])
def test_reduction_from_cpp(race, jobs, kernel, dtype):
    rng = np.random.default_rng(0)
    values = (2 * rng.integers(2, size=(200_000, 1000), dtype=np.int8) - 1).astype(dtype)
    weights = rng.random(1000)
    from_cpp, from_python = getattr(jobs, kernel), getattr(kernels, kernel)
    race(
        Runner("bagblend", lambda: from_cpp(values.ctypes, *values.shape, weights.ctypes)),
        Runner(PYTHON, lambda: from_python(values, weights)),
    )
