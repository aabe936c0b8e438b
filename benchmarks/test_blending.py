"""Rules on saved predictions, and whole blenders beside scikit-learn's stacking and voting.

The score of a blend of classes is its test log loss, for which lower is better.
"""

from functools import cache, partial

import numpy as np
import pytest
from scipy.optimize import minimize, nnls
from scipy.special import softmax
from scipy.stats import sem
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
)
from sklearn.linear_model import (
    ElasticNetCV,
    LogisticRegression,
    LogisticRegressionCV,
    Ridge,
    RidgeCV,
)
from sklearn.metrics import log_loss, mean_squared_error, r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import bagblend as bb
import tables
import workloads
from racing import Runner, fitting
from reference import blends, predictions
from workloads import Split, halves

RIDGE_PENALTIES = np.logspace(-1, 5, 7)


@cache
def wide():
    return predictions.numbers(100_000, 200)


@cache
def wide_classes():
    P, y = predictions.noisy_probabilities(120_000, 200, n_classes=2)
    return Split(P[:100_000], y[:100_000], P[100_000:], y[100_000:])


def weigher(name, call):
    P, y = wide()
    return Runner(name, call, score=lambda weights: r2_score(y, P @ weights))


def regressing(name, model, data):
    return fitting(name, lambda _: model, 1, data)


def classifying(name, model, data, columns=lambda P: P):
    """Fits `model` to the `columns` of the predictions, and scores it by log loss."""
    return Runner(
        name,
        lambda: model.fit(columns(data.X_train), data.y_train),
        score=lambda _: log_loss(data.y_test, model.predict_proba(columns(data.X_test))),
    )


def stacked(P):
    """The columns that a stack gets."""
    return P[:, :, 1] if P.shape[2:] == (2,) else P.reshape(len(P), -1)


def logistic(**options):
    return LogisticRegressionCV(scoring="neg_log_loss", **options)


@pytest.mark.parametrize("l2", ["auto", 0])
def test_non_negative_linear_blend(race, l2):
    P, y = wide()
    ours = weigher("bagblend", lambda: bb.rules.Linear(l2=l2).fit(P, y).weights_)
    race(ours, weigher("scipy.optimize.nnls", lambda: nnls(P, y)[0]), target=10)


@pytest.mark.parametrize("weights", ["non-negative", "free"])
def test_linear_blend_of_more_members_than_rows(race, weights):
    data = halves(*predictions.numbers(1000, 2000))
    peers = {"RidgeCV": RidgeCV(RIDGE_PENALTIES)}
    if weights == "non-negative":
        peers = {
            "ElasticNetCV": ElasticNetCV(alphas=10, positive=True),
            "grid search of Ridge": GridSearchCV(Ridge(positive=True), {"alpha": RIDGE_PENALTIES}),
        }
    ours = regressing("bagblend", bb.rules.Linear(positive=weights != "free"), data)
    race(ours, *(regressing(name, peer, data) for name, peer in peers.items()))


def test_linear_blend_of_classes(race):
    def odds(P):
        return np.log(P[:, :, 1] / P[:, :, 0])

    data = wide_classes()
    # Free weights, as the peer's are.
    race(
        classifying("bagblend", bb.rules.Linear(positive=False), data),
        classifying("LogisticRegressionCV", logistic(fit_intercept=False), data, odds),
    )


def test_linear_blend_of_many_classes(race):
    """No library fits one weight a member to many classes, so the peer is SciPy's minimiser."""
    P, y, P_test, y_test = halves(*predictions.noisy_probabilities(40_000, 20, n_classes=26))
    l2, uniform = 1e-4, np.full(20, 1 / 20)

    def with_scipy():
        evidence = np.log(P.clip(1e-3)).transpose(2, 0, 1).reshape(-1, len(uniform))
        truth = y, np.arange(len(y))

        def objective(weights):
            misses = softmax((evidence @ weights).reshape(-1, len(y)), axis=0)
            loss, shift = -np.log(misses[truth]).mean(), weights - uniform
            misses[truth] -= 1
            return loss + l2 * shift @ shift, misses.ravel() @ evidence / len(y) + 2 * l2 * shift

        return minimize(objective, uniform, jac=True, bounds=[(0, None)] * len(uniform)).x

    def loss(weights):
        return log_loss(y_test, softmax(weights @ np.log(P_test.clip(1e-3)), axis=1))

    race(
        Runner("bagblend", lambda: bb.rules.Linear(l2=l2).fit(P, y).weights_, score=loss),
        Runner("SciPy's L-BFGS-B", with_scipy, score=loss),
    )


def test_best_member(race):
    P, y = wide()

    def with_numpy():
        errors = P - y[:, np.newaxis]
        return np.arange(P.shape[1]) == np.einsum("ij,ij->j", errors, errors).argmin()

    ours = weigher("bagblend", lambda: bb.rules.Best().fit(P, y).weights_)
    race(ours, weigher("NumPy", with_numpy))


def test_best_member_for_classes(race):
    P, y = wide_classes()[:2]
    race(
        Runner("bagblend", lambda: bb.rules.Best().fit(P, y)),
        Runner("NumPy", lambda: np.log(P[np.arange(len(y)), :, y]).sum(axis=0).argmax()),
    )


def test_greedy_blend(race):
    P, y = wide()
    ours = weigher("bagblend", lambda: bb.rules.Greedy().fit(P, y).weights_)
    race(ours, weigher("NumPy loop", lambda: blends.greedy_squared_error(P, y)), target=10)


@pytest.mark.parametrize("scoring", ["neg_log_loss", "accuracy", "roc_auc"])
def test_greedy_blend_of_classes(race, scoring):
    P, y = wide_classes()[:2]
    chances = np.asfortranarray(P[:, :40, 1])
    name, metric = {
        "neg_log_loss": ("NumPy", lambda p: np.log(np.where(y, p, 1 - p)).mean()),
        "accuracy": ("NumPy", lambda p: np.mean((p > 0.5) == y)),
        "roc_auc": ("scikit-learn", lambda p: roc_auc_score(y, p)),
    }[scoring]
    steps = 10 if scoring == "roc_auc" else 100
    race(
        Runner("bagblend", lambda: bb.rules.Greedy(scoring, steps).fit(P, y), units=steps),
        Runner(f"{name} loop", lambda: blends.greedy(chances, metric, 2), units=2 / 5),
        unit="step",
    )


def test_conditional_blend(race):
    """Each member's error grows with a feature. The peers get the predictions and the features."""
    P, y = predictions.numbers(40_000, 5)
    rng = np.random.default_rng(1)
    X = rng.normal(size=(len(y), 10))
    P += rng.normal(size=P.shape) * np.exp(X[:, :5])
    data = halves(np.hstack([P, X]), y)
    (P, P_test), (X, X_test) = np.split(P, 2), np.split(X, 2)
    network = MLPRegressor(hidden_layer_sizes=32, learning_rate_init=0.01, early_stopping=True)
    race(
        Runner(
            "bagblend",
            lambda: bb.rules.Conditional().fit(P, data.y_train, X),
            score=lambda rule: rule.score(P_test, data.y_test, X_test),
        ),
        regressing("gradient boosting", HistGradientBoostingRegressor(random_state=0), data),
        regressing("a small network", network.set_params(random_state=0), data),
    )


def test_stack_of_numbers(race):
    data = halves(*predictions.numbers(100_000, 100))
    peer = make_pipeline(StandardScaler(), RidgeCV(RIDGE_PENALTIES))
    race(regressing("bagblend", bb.rules.Stack(), data), regressing("RidgeCV", peer, data))


@pytest.mark.parametrize("n_classes", [2, 10])
def test_stack_of_classes(race, n_classes):
    data = halves(*predictions.noisy_probabilities(200_000 // n_classes, 20, n_classes))
    peer = logistic(solver="newton-cholesky" if n_classes == 2 else "lbfgs")
    race(
        classifying("bagblend", bb.rules.Stack(), data),
        classifying("LogisticRegressionCV", peer, data, stacked),
    )


def quick_members():
    tree = DecisionTreeClassifier(max_depth=8, max_features=0.3, random_state=0)
    shallow = clone(tree).set_params(max_depth=4)
    return [("tree", tree), ("shallow", shallow), ("bayes", GaussianNB())]


def test_overhead_beside_the_members_own_time(race):
    X, y = (part[:10_000] for part in workloads.workload_a()[:2])
    members = quick_members()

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


@pytest.mark.parametrize("rows", [100_000, 1])
@pytest.mark.parametrize("rule", ["uniform", "linear"])
def test_blend_prediction(race, rule, rows):
    X, y, X_test, _ = workloads.workload_a()
    X, y, X_test, members = X[:3000], y[:3000], X_test[:rows], quick_members()
    ours = bb.BlendingClassifier(members, rule, random_state=0).fit(X, y)
    peer = StackingClassifier(members)
    if rule == "uniform":
        peer = VotingClassifier(members, voting="soft")
    peer.fit(X, y)
    race(
        Runner("bagblend", lambda: ours.predict_proba(X_test)),
        Runner(type(peer).__name__, lambda: peer.predict_proba(X_test)),
        Runner("the members alone", lambda: [m.predict_proba(X_test) for m in peer.estimators_]),
    )


def test_weighing_weak_stumps(race, note, real_data):
    X, y, X_test, y_test = workloads.as_numbers(real_data("spambase"))
    cut = 2 * len(y) // 3
    bag = bb.BaggingClassifier(bb.StumpClassifier(), 500, max_features=1, max_samples=100)
    bag.set_params(random_state=0).fit(X[:cut], y[:cut])
    figures = {"accuracy, uniform": bag.score(X_test, y_test)}
    data = Split(X[cut:], y[cut:], X_test, y_test)

    def chances(X):
        return bag.predict_members(X)[:, :, 1]

    peer = logistic()
    race(
        Runner(
            "bagblend",
            lambda: bag.fit_weights(X[cut:], y[cut:]),
            score=lambda _: log_loss(y_test, bag.predict_proba(X_test)),
        ),
        classifying("LogisticRegressionCV", peer, data, chances),
    )
    figures["accuracy, weighed"] = bag.score(X_test, y_test)
    note({name: f"{figure:.4f}" for name, figure in figures.items()})


def blender_and_stacking(y):
    """Unfitted, on the same members and folds."""
    forest = {"n_estimators": 30, "random_state": 0}
    if y.dtype.kind == "f":
        ours, stacking, splitter = bb.BlendingRegressor, StackingRegressor, KFold
        members = [
            ("line", make_pipeline(StandardScaler(), Ridge())),
            ("tree", DecisionTreeRegressor(min_samples_leaf=20, max_features=0.5, random_state=0)),
            ("forest", bb.BaggingRegressor(bb.TreeRegressor(max_features="sqrt"), **forest)),
        ]
    else:
        ours, stacking, splitter = bb.BlendingClassifier, StackingClassifier, StratifiedKFold
        members = [
            ("line", LinearDiscriminantAnalysis()),
            ("bayes", GaussianNB()),
            ("forest", bb.BaggingClassifier(bb.TreeClassifier(max_features="sqrt"), **forest)),
        ]
    folds = splitter(shuffle=True, random_state=0)
    return ours(members, cv=folds), stacking(members, cv=folds)


def loss_on(X, y, model):
    """Log loss, clipped at 0.001, or for regression the squared error over the variance."""
    if y.dtype.kind == "f":
        return mean_squared_error(y, model.predict(X)) / y.var()
    return -np.log(model.predict_proba(X)[np.arange(len(y)), y].clip(1e-3)).mean()


@pytest.mark.parametrize("name", workloads.REAL_SETS)
def test_blend_of_real_data(race, real_data, name):
    X, y, X_test, y_test = workloads.as_numbers(real_data(name))
    ours, stacking = blender_and_stacking(y)
    loss = partial(loss_on, X_test, y_test)
    race(
        Runner("bagblend", lambda: ours.fit(X, y), score=loss),
        Runner(type(stacking).__name__, lambda: stacking.fit(X, y), score=loss),
    )


@pytest.mark.parametrize("name", [*workloads.REAL_SETS, *tables.TABLES])
def test_loss_against_stacking(benchmark, note, request, real_data, name):
    """The test loss over scikit-learn's stacking's: mean and standard error of 5 random splits.

    The target for the default rule is at most 1.01. The members are trained once per split.
    """
    if name in workloads.REAL_SETS:
        data = real_data(name)
    else:
        table = tables.read_table(request.config.getoption("--data"), name)
        data = Split(table.X, table.y, table.X_test, table.y_test)
    data = workloads.as_numbers(data)
    features, targets = np.vstack(data[0::2]), np.concatenate(data[1::2])
    if name in tables.TABLES and not table.classifies:
        targets = np.concatenate([table.y, table.y_test]).astype(float)
    blend = blender_and_stacking(targets)[0]

    def ratios(seed):
        X, X_test, y, y_test = train_test_split(features, targets, random_state=seed)
        P, P_test = blend.fit(X, y).oof_predictions_, blend.predict_members(X_test)
        # Stacking's own final estimators, on the columns that it gives them.
        final = RidgeCV() if P.ndim == 2 else LogisticRegression()
        peer = loss_on(stacked(P_test), y_test, final.fit(stacked(P), y))
        rules = blend.rule_, bb.rules.Stack().fit(P, y)
        return [loss_on(P_test, y_test, rule) / peer for rule in rules]

    found = benchmark.pedantic(lambda: np.array([ratios(seed) for seed in range(5)]))
    rows = zip(["default", "stack"], found.mean(axis=0), sem(found), strict=True)
    note({rule: f"{mean:.3f} ± {error:.3f}" for rule, mean, error in rows})


def test_blend_of_native_bags(race):
    X, y, X_test, y_test = (part[:20_000] for part in workloads.workload_a())
    members = [
        ("forest", bb.BaggingClassifier(bb.TreeClassifier(max_features="sqrt"))),
        ("smooth", bb.BaggingClassifier(bb.TreeClassifier(max_features=0.3, min_samples_leaf=20))),
        ("pockets", bb.BaggingClassifier(bb.PocketClassifier())),
    ]
    ours, peer = bb.BlendingClassifier(members, random_state=0), StackingClassifier(members)
    loss = partial(loss_on, X_test, y_test)
    race(
        Runner("bagblend", lambda: ours.fit(X, y), score=loss),
        Runner("StackingClassifier", lambda: peer.fit(X, y), score=loss),
        target={"StackingClassifier": 4},
    )
