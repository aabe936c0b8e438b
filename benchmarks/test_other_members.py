"""Bags of scikit-learn's estimators, beside its own bagging and beside the members' own time.

"members alone" is handed its samples ready-made, so a ratio of 0.95 is an overhead of 5%.
"""

from functools import cache

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import bagblend as bb
import workloads
from racing import Runner

ROWS = 20_000
MEMBERS = 10
ESTIMATORS = {
    "trees": DecisionTreeClassifier(max_features="sqrt", random_state=0),
    "logistic": LogisticRegression(),
}
TARGET = {"members alone": 0.95}


@pytest.fixture(autouse=True)
def one_thread():
    """Threads slow these small members down, which would hide our overhead."""
    with threadpool_limits(1):
        yield


def training_rows():
    X, y, _, _ = workloads.workload_a()
    return X[:ROWS], y[:ROWS]


def fit(kind, name):
    return kind(ESTIMATORS[name], MEMBERS, random_state=0).fit(*training_rows())


fitted = cache(fit)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_fit_other_members(race, name):
    X, y = training_rows()
    _, _, X_test, y_test = workloads.workload_a()
    drawn = fitted(bb.BaggingClassifier, name).estimators_samples_
    tallies = [np.unique(rows, return_counts=True) for rows in drawn]
    samples = [(X[rows], y[rows], counts) for rows, counts in tallies]

    def score(bag):
        return bag.score(X_test, y_test)

    race(
        Runner("bagblend", lambda: fit(bb.BaggingClassifier, name), MEMBERS, score),
        Runner("scikit-learn", lambda: fit(BaggingClassifier, name), MEMBERS, score),
        Runner(
            "members alone", lambda: [clone(ESTIMATORS[name]).fit(*s) for s in samples], MEMBERS
        ),
        unit="member",
        target=TARGET,
    )


@pytest.mark.parametrize("name", ESTIMATORS)
def test_predict_other_members(race, name):
    _, _, X, y = workloads.workload_a()
    ours, theirs = fitted(bb.BaggingClassifier, name), fitted(BaggingClassifier, name)

    def score(probabilities):
        return np.mean(probabilities.argmax(axis=1) == y)

    def members_alone():
        for member in ours.estimators_:
            member.predict_proba(X)

    def members_and_their_mean():
        total = np.zeros((len(X), 2))
        for member in ours.estimators_:
            total += member.predict_proba(X)
        return total / MEMBERS

    race(
        Runner("bagblend", lambda: ours.predict_proba(X), score=score),
        Runner("scikit-learn", lambda: theirs.predict_proba(X), score=score),
        Runner("members alone", members_alone),
        Runner("members and a NumPy mean", members_and_their_mean, score=score),
        target=TARGET | {"members and a NumPy mean": 0.95},
    )
