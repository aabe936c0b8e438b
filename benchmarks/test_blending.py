"""Learning a blend's weights, and whole blenders beside scikit-learn's stacking."""

from functools import cache

import numpy as np
import pytest
from scipy.optimize import nnls
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.linear_model import LogisticRegressionCV, Ridge
from sklearn.metrics import accuracy_score, log_loss, mean_squared_error, r2_score, roc_auc_score
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import bagblend as bb
import workloads
from racing import Runner
from reference import blends, predictions


@cache
def wide():
    return predictions.numbers(100_000, 200)


@cache
def wide_classes():
    return predictions.probabilities(100_000, 200, n_classes=2)


def weigher(name, call):
    P, y = wide()
    return Runner(name, call, score=lambda weights: r2_score(y, P @ weights))


@pytest.mark.parametrize("l2", ["auto", 0])
def test_non_negative_linear_blend(race, l2):
    P, y = wide()
    ours = weigher("bagblend", lambda: bb.rules.Linear(l2=l2).fit(P, y).weights_)
    race(ours, weigher("scipy.optimize.nnls", lambda: nnls(P, y)[0]), target=10)


def test_greedy_blend(race):
    P, y = wide()
    ours = weigher("bagblend", lambda: bb.rules.Greedy().fit(P, y).weights_)
    race(ours, weigher("NumPy loop", lambda: blends.greedy_squared_error(P, y)), target=10)


@pytest.mark.parametrize("scoring", ["neg_log_loss", "accuracy", "roc_auc"])
def test_greedy_blend_of_classes(race, scoring):
    P, y = wide_classes()
    chances = np.asfortranarray(P[:, :, 1])
    name, metric = {
        "neg_log_loss": ("NumPy", lambda p: np.log(np.where(y, p, 1 - p)).mean()),
        "accuracy": ("NumPy", lambda p: np.mean((p > 0.5) == y)),
        "roc_auc": ("scikit-learn", lambda p: roc_auc_score(y, p)),
    }[scoring]
    steps = 10 if scoring == "roc_auc" else 100
    race(
        Runner("bagblend", lambda: bb.rules.Greedy(scoring, steps).fit(P, y), units=steps),
        Runner(f"{name} loop", lambda: blends.greedy(chances[:, :40], metric, 2), units=2 / 5),
        unit="step",
    )


def test_linear_blend_of_classes(race):
    P, y = wide_classes()
    odds = np.log(P[:, :, 1] / P[:, :, 0])
    # Free weights, as the peer's are.
    rule = bb.rules.Linear(positive=False)
    race(
        Runner("bagblend", lambda: rule.fit(P, y), score=lambda r: r.score(P, y)),
        Runner(
            "LogisticRegressionCV",
            lambda: LogisticRegressionCV(scoring="neg_log_loss").fit(odds, y),
            score=lambda model: accuracy_score(y, model.predict(odds)),
        ),
    )


def test_overhead_beside_the_members_own_time(race):
    X, y = (part[:10_000] for part in workloads.workload_a()[:2])
    tree = DecisionTreeClassifier(max_depth=8, max_features=0.3, random_state=0)
    members = [
        ("tree", tree),
        ("shallow", clone(tree).set_params(max_depth=4)),
        ("bayes", GaussianNB()),
    ]

    def members_alone():
        for _, member in members:
            clone(member).fit(X, y)
            for trained, held_out in KFold(shuffle=True, random_state=0).split(X):
                clone(member).fit(X[trained], y[trained]).predict_proba(X[held_out])

    race(
        Runner("bagblend", lambda: bb.BlendingClassifier(members).fit(X, y)),
        Runner("the members alone", members_alone),
        Runner("scikit-learn", lambda: StackingClassifier(members).fit(X, y)),
        target={"the members alone": 1 / 1.05},
    )


def test_weighing_weak_stumps(race, real_data):
    X, y, X_test, y_test = workloads.as_numbers(real_data("spambase"))
    cut = 2 * len(y) // 3
    bag = bb.BaggingClassifier(bb.StumpClassifier(), 500, max_features=1, max_samples=100)
    bag.set_params(random_state=0)

    def accuracy(fitted):
        return fitted.score(X_test, y_test)

    def weighed():
        return bag.fit(X[:cut], y[:cut]).fit_weights(X[cut:], y[cut:])

    race(
        Runner("linear weights", weighed, score=accuracy),
        Runner("uniform weights", lambda: bag.fit(X, y), score=accuracy),
    )


@pytest.mark.parametrize("name", workloads.REAL_SETS)
def test_blend_of_real_data(race, real_data, name):
    """The score is the test loss: log loss, or for regression squared error over the variance."""
    X, y, X_test, y_test = workloads.as_numbers(real_data(name))
    forest = {"n_estimators": 30, "random_state": 0}
    if y.dtype.kind == "f":
        ours, stacking = bb.BlendingRegressor, StackingRegressor
        members = [
            ("line", make_pipeline(StandardScaler(), Ridge())),
            ("tree", DecisionTreeRegressor(min_samples_leaf=20, max_features=0.5, random_state=0)),
            ("forest", bb.BaggingRegressor(bb.TreeRegressor(max_features="sqrt"), **forest)),
        ]
    else:
        ours, stacking = bb.BlendingClassifier, StackingClassifier
        members = [
            ("line", LinearDiscriminantAnalysis()),
            ("bayes", GaussianNB()),
            ("forest", bb.BaggingClassifier(bb.TreeClassifier(max_features="sqrt"), **forest)),
        ]

    def loss(model):
        if y.dtype.kind == "f":
            return mean_squared_error(y_test, model.predict(X_test)) / y_test.var()
        return log_loss(y_test, model.predict_proba(X_test))

    race(
        Runner("bagblend", lambda: ours(members, random_state=0).fit(X, y), score=loss),
        Runner("scikit-learn's stacking", lambda: stacking(members).fit(X, y), score=loss),
        Runner(
            "best member, in hindsight",
            lambda: [clone(member).fit(X, y) for _, member in members],
            score=lambda fitted: min(map(loss, fitted)),
        ),
    )
