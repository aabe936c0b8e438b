"""Out-of-bag estimates and members' own answers, beside the passes that bound their cost."""

from functools import cache

import numpy as np
import pytest

import bagblend as bb
import workloads
from racing import Runner

# name: (learner, members, rows of workload A)
BAGS = {
    "forest": (bb.TreeClassifier(max_features="sqrt"), 100, 100_000),
    "forest of depth 6": (bb.TreeClassifier(max_features="sqrt", max_depth=6), 100, 100_000),
    "stumps": (bb.StumpClassifier(), 1000, 100_000),
    "pockets": (bb.PocketClassifier(), 200, 20_000),
}


@cache
def fitted(name):
    learner, members, rows = BAGS[name]
    X, y = (part[:rows] for part in workloads.workload_a()[:2])
    return bb.BaggingClassifier(learner, members, random_state=0).fit(X, y), X, y


@pytest.mark.parametrize("name", BAGS)
def test_out_of_bag_estimates(race, name):
    """What `oob_score=True` runs after the fit, beside one prediction of the same rows."""
    bag, X, y = fitted(name)

    def accuracy(shares):
        return np.mean(shares.argmax(axis=1) == y)

    race(
        Runner("bagblend", lambda: bag._members.out_of_bag(X, None), score=accuracy),
        Runner("predict_proba", lambda: bag.predict_proba(X), score=accuracy),
        target=1,
    )


@pytest.mark.parametrize("name", BAGS)
def test_member_prediction(race, name):
    """Beside a pass that only predicts, and one that only fills an array of the same size."""
    bag, X, _ = fitted(name)
    rows = X[:10_000]
    answers = bag.predict_members(rows)
    race(
        Runner("bagblend", lambda: bag.predict_members(rows)),
        Runner("predict_proba", lambda: bag.predict_proba(rows)),
        Runner("filling the result", lambda: np.ones_like(answers)),
    )
