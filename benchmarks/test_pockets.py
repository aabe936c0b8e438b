"""Fitting and predicting with bagged pockets, beside plain NumPy."""

from functools import cache

import numpy as np
import pytest

import bagblend as bb
import workloads
from racing import Runner
from reference.pocket import count_votes, fit_batched, fit_textbook, points
from reference.pocket_problems import problem

UPDATES = 1000


def part_of_a(convert=lambda X: X):
    X, y, X_test, y_test = workloads.workload_a()
    return workloads.Split(convert(X[:20_000]), y[:20_000], convert(X_test), y_test)


def linear(rows, columns, classes=2, noise=0.5):
    X, y = problem(2 * rows, columns, classes, noise * columns**0.5)
    return workloads.halves(X.astype(np.float32), y)


# The data, and how many members keep a fit to about a third of a second.
DATA = {
    "A": (part_of_a, 200),
    "float64": (lambda: part_of_a(lambda X: X * np.float64(np.pi)), 200),
    "Fortran order": (lambda: part_of_a(np.asfortranarray), 200),
    "separable": (lambda: linear(20_000, 50, noise=0), 200),
    "100 rows": (lambda: linear(100, 10), 2000),
    "a million rows": (lambda: linear(1_000_000, 10), 8),
    "2 columns": (lambda: linear(20_000, 2), 400),
    "300 columns": (lambda: linear(10_000, 300), 50),
    "2,000 columns": (lambda: linear(5000, 2000), 12),
    "3 classes": (lambda: linear(10_000, 20, 3), 200),
    "26 classes": (lambda: linear(5000, 16, 26), 200),
}


def bag(members, max_updates=UPDATES, **options):
    pocket = bb.PocketClassifier(max_updates=max_updates)
    return bb.BaggingClassifier(pocket, members, random_state=0, **options)


def race_fit(race, data, members, target):
    X, y, X_test, y_test = data
    place = points(X, dtype=X.dtype)
    Z, classes, rng = place(X), y.max() + 1, np.random.default_rng(0)

    def textbook():
        rows = rng.integers(len(y), size=len(y))
        return fit_textbook(np.asfortranarray(Z[rows]), y[rows], classes, UPDATES, rng)

    def batched():
        counts = np.bincount(rng.integers(len(y), size=len(y)))
        rows = counts.nonzero()[0]
        return fit_batched(Z[rows], y[rows], counts[rows], classes, UPDATES, rng)

    # One member's accuracy, since NumPy fits just one.
    def score_ours(fitted):
        return fitted.estimators_[0].score(X_test, y_test)

    def score_numpy(planes):
        return np.mean(count_votes(planes[None], place(X_test)).argmax(axis=1) == y_test)

    race(
        Runner("bagblend", lambda: bag(members).fit(X, y), members, score_ours),
        Runner("NumPy, textbook", textbook, score=score_numpy),
        Runner("NumPy, batched", batched, score=score_numpy),
        unit="member",
        target=target,
    )


@pytest.mark.parametrize("name", DATA)
def test_fit_pockets(race, name):
    make, members = DATA[name]
    target = {"NumPy, textbook": 25, "NumPy, batched": 10} if name == "A" else 2
    race_fit(race, make(), members, target)


@pytest.mark.parametrize("name", ["spambase", "magic04", "letter", "dna"])
def test_fit_pockets_on_real_data(race, real_data, name):
    race_fit(race, workloads.as_numbers(real_data(name)), 100, 2)


def test_fit_pockets_on_two_threads(race):
    X, y, _, _ = part_of_a()
    race(
        Runner("two threads", lambda: bag(200, n_jobs=2).fit(X, y), 200),
        Runner("one thread", lambda: bag(200, n_jobs=1).fit(X, y), 200),
        unit="member",
        target=1.8,
    )


@cache
def fitted_bag(name, members):
    X, y, X_test, y_test = DATA[name][0]()
    fitted = bag(members, max_updates=200).fit(X[:2000], y[:2000])
    models = [np.column_stack([member.coef_, member.intercept_]) for member in fitted.estimators_]
    return fitted, np.array(models, dtype=X.dtype), X_test[:100_000], y_test[:100_000]


def race_prediction(race, name, members, method, target, rows=None):
    fitted, models, X, y = fitted_bag(name, members)
    X, y = X[:rows], y[:rows]
    Z = np.column_stack([X, np.ones(len(X), X.dtype)])

    def numpy():
        votes = count_votes(models, Z)
        return votes.argmax(axis=1) if method == "predict" else votes / members

    def score(answer):
        return np.mean((answer if method == "predict" else answer.argmax(axis=1)) == y)

    race(
        Runner("bagblend", lambda: getattr(fitted, method)(X), len(X), score),
        Runner("NumPy product, sign, sum", numpy, len(X), score),
        unit="row",
        target=target,
    )


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
@pytest.mark.parametrize("name", [name for name in DATA if name != "a million rows"])
def test_predict_with_1000_pockets(race, name, method):
    race_prediction(race, name, 1000, method, 3 if (name, method) == ("A", "predict") else 2)


@pytest.mark.parametrize("members", [25, 100])
def test_predict_with_fewer_pockets(race, members):
    race_prediction(race, "A", members, "predict", 2)


def test_predict_one_row_with_1000_pockets(race):
    race_prediction(race, "A", 1000, "predict", 2, rows=1)
