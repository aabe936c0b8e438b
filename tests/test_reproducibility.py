"""Results are bit-identical for any thread count and instruction set.

The instruction set is fixed when the core loads, so each one runs this file as a script.
"""

import hashlib
import json
import os
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from sklearn.datasets import make_classification

import bagblend as bb

INSTRUCTION_SETS = ["baseline", "avx2", "avx512"]
FOREST = bb.TreeClassifier(max_features="sqrt")

# name: (learner, members, classes or 0 for regression, the data's traits, the bag's options)
FITS = {
    "pockets": (bb.PocketClassifier(max_updates=200), 40, 2, "float32", {}),
    "pockets of five classes": (bb.PocketClassifier(max_updates=100), 10, 5, "", {}),
    "Gini stumps": (bb.StumpClassifier(), 150, 2, "float32", {"max_samples": 2.0}),
    "entropy stumps": (bb.StumpClassifier("entropy"), 70, 5, "gaps", {"max_features": 3}),
    "error stumps": (bb.StumpClassifier("error"), 70, 2, "ties weights", {"voting": "hard"}),
    "regression stumps": (bb.StumpRegressor(), 70, 0, "gaps", {}),
    "forest": (FOREST, 20, 2, "float32", {}),
    "forest of five classes": (FOREST, 8, 5, "gaps ties", {"sampling": "balanced"}),
    "one entropy tree": (bb.TreeClassifier("entropy"), 1, 5, "", {}),
    "regression trees": (bb.TreeRegressor(), 5, 0, "float32 gaps", {}),
    "weighted trees": (FOREST, 5, 2, "weights", {"bootstrap": False, "max_samples": 0.6}),
}


def make_data(classes, traits):
    rng = np.random.default_rng(classes)
    X, y = make_classification(
        8000, 12, n_informative=6, n_classes=classes or 2, flip_y=0.1, random_state=classes
    )
    if classes == 0:
        y = y + X[:, 0] * X[:, 1]
    if "ties" in traits:
        X = X.round()
    if "gaps" in traits:
        X[rng.random(X.shape) < 0.1] = np.nan
    weights = rng.exponential(size=len(y)) if "weights" in traits else None
    return X.astype(np.float32 if "float32" in traits else np.float64), y, weights


def results_of_fit(name, n_jobs):
    learner, members, classes, traits, options = FITS[name]
    X, y, weights = make_data(classes, traits)
    kind = bb.BaggingClassifier if classes else bb.BaggingRegressor
    bag = kind(learner, members, random_state=1, n_jobs=n_jobs, **options)
    bag.fit(X, y, sample_weight=weights)
    predict = bag.predict_proba if classes else bag.predict
    out_of_bag = bag._members.out_of_bag(X, n_jobs)
    return [bag.predict(X), predict(X), predict(X[:1]), bag.predict_members(X[:500]), out_of_bag]


def results_of_kernels(n_jobs):
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(9000, 203)), rng.random(203)
    kernels = bb.kernels
    return [
        kernels.bootstrap_indices(2**31 - 5 * 10**8, 30, size=10**5, random_state=0, n_jobs=n_jobs),
        kernels.bootstrap_counts(10**5, 30, random_state=0, n_jobs=n_jobs),
        kernels.sign_vote(np.sign(values).astype(np.int8), weights, n_jobs=n_jobs),
        kernels.plurality_vote(values.round().astype(int), weights, n_jobs=n_jobs),
        kernels.weighted_mean(values, weights, n_jobs=n_jobs),
        kernels.weighted_mean(np.asfortranarray(values, np.float32), weights, n_jobs=n_jobs),
    ]


def results_of_diagnostics(n_jobs):
    X, y, _ = make_data(0, "gaps")
    bag = bb.BaggingRegressor(bb.TreeRegressor(max_depth=5), 70, oob_score=True, random_state=1)
    bag.set_params(n_jobs=n_jobs).fit(X, y)
    return [
        np.array(bb.diagnostics.ambiguity(bag, X, y)),
        bb.diagnostics.oob_curve(bag, X, y).error,
        np.array(bb.diagnostics.oob_importance(bag, X, y)[:2]),
        bag.predict_interval(X[:101]),
    ]


@cache
def digests(n_jobs):
    results = {name: results_of_fit(name, n_jobs) for name in FITS}
    results["kernels"] = results_of_kernels(n_jobs)
    results["diagnostics"] = results_of_diagnostics(n_jobs)
    return {
        name: [hashlib.sha256(array.tobytes()).hexdigest() for array in arrays]
        for name, arrays in results.items()
    }


def run_on(instruction_set):
    environment = {**os.environ, "BAGBLEND_ISA": instruction_set}
    command = [sys.executable, __file__]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("n_jobs", [2, 7])
def test_any_thread_count_gives_the_same_bits(n_jobs):
    assert digests(n_jobs) == digests(1)


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
def test_any_instruction_set_gives_the_same_bits(instruction_set):
    done = run_on(instruction_set)
    if "this CPU goes up to" in done.stderr:
        pytest.skip(f"this CPU lacks {instruction_set}")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [instruction_set, digests(1)]


def test_an_unknown_instruction_set_is_refused():
    assert "BAGBLEND_ISA is 'mmx'" in run_on("mmx").stderr


if __name__ == "__main__":
    print(json.dumps([bb.build_info()["instruction_set"], digests(2)]))
