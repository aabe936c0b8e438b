"""The two-level protocol: who trains on which rows, and what the rule gets to see."""

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import model_selection as splitters
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import make_classification, make_friedman1
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagblend import (
    BaggingRegressor,
    BlendingClassifier,
    BlendingRegressor,
    StumpRegressor,
    TreeRegressor,
)
from bagblend.rules import Greedy, Linear, Stack, Weighted

LEARNING_RULES = ["best", "linear", "greedy", "conditional", "stack"]
LINE = [("line", LinearRegression()), ("mean", DummyRegressor())]
CALLS = []


class Spy(RegressorMixin, BaseEstimator):
    """Predicts 1 for a value of column 0 that it trained on, else 0."""

    def fit(self, X, y):
        CALLS.append("fit")
        self.seen_ = X[:, 0]
        return self

    def predict(self, X):
        CALLS.append("predict")
        return np.isin(X[:, 0], self.seen_).astype(float)


def noise(n_rows=600):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n_rows, 3)), rng.integers(2, size=n_rows)


@pytest.mark.parametrize("cv", [5, 0.5])
@pytest.mark.parametrize("rule", LEARNING_RULES)
def test_a_member_that_memorises_noise_gains_nothing(rule, cv):
    X, y = noise()
    members = [("nearest", KNeighborsClassifier(1)), ("prior", DummyClassifier())]
    blend = BlendingClassifier(members, rule, cv=cv, random_state=0).fit(X, y)
    # The refitted member knows every label, so any trust in it would show here.
    assert blend.predict_proba(X)[np.arange(len(y)), y].mean() < 0.58
    assert blend.member_scores_[0] < blend.member_scores_[1]


@pytest.mark.parametrize("cv", [3, 0.3, splitters.GroupKFold(2), splitters.GroupShuffleSplit(4)])
def test_the_rule_never_sees_a_prediction_for_a_group_trained_on(cv):
    groups = np.arange(60) % 10
    X = groups[:, None].astype(float)
    blend = BlendingRegressor([("spy", Spy())], cv=cv).fit(X, groups, groups=groups)
    assert len(blend.oof_predictions_) >= 18
    assert not blend.oof_predictions_.any()
    assert blend.predict_members(X).all()


@pytest.mark.parametrize(
    "cv",
    [
        splitters.TimeSeriesSplit(3),
        splitters.ShuffleSplit(4, test_size=0.3, random_state=0),
        splitters.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
        splitters.GroupKFold(3),
        splitters.LeaveOneOut(),
        0.25,
    ],
    ids=lambda cv: type(cv).__name__,
)
@pytest.mark.parametrize("refit", [True, False])
def test_any_splitter_recovers_a_line(cv, refit):
    X = np.arange(12.0).reshape(-1, 1)
    groups = np.arange(12) // 2 if isinstance(cv, splitters.GroupKFold) else None
    blend = BlendingRegressor(LINE, cv=cv, refit=refit).fit(X, 2 * X[:, 0], groups=groups)
    assert blend.predict([[20.0]]) == pytest.approx(40, abs=0.1)
    assert_allclose(blend.oof_predictions_[:, 0], 2 * blend.oof_rows_, atol=1e-9)


def test_a_split_that_trains_on_its_held_out_rows_is_refused():
    with pytest.raises(ValueError, match="disjoint"):
        BlendingRegressor(LINE, cv=[(np.arange(8), np.arange(7, 12))]).fit(*noise(12))


def test_rows_sorted_by_target_are_as_good_as_shuffled():
    X, y = make_friedman1(1500, noise=0.5, random_state=0)
    members = [*LINE, ("tree", DecisionTreeRegressor(max_depth=6))]
    shuffled, ordered = (
        BlendingRegressor(members, random_state=0).fit(X[rows], y[rows]).score(X[500:], y[500:])
        for rows in (np.arange(500), np.argsort(y[:500]))
    )
    assert ordered == pytest.approx(shuffled, abs=0.02)


@pytest.mark.parametrize("unit", [1e-200, 1e300])
@pytest.mark.parametrize("rule", LEARNING_RULES)
def test_the_targets_unit_changes_nothing(rule, unit):
    X, y = make_friedman1(60, random_state=0)
    members = [("tree", TreeRegressor(max_depth=3)), ("stump", StumpRegressor())]
    blend = BlendingRegressor(members, rule, random_state=0)
    assert_allclose(blend.fit(X, y * unit).predict(X) / unit, blend.fit(X, y).predict(X), 1e-2)


def test_a_hold_out_is_stratified_and_of_the_size_asked():
    y = np.repeat([0, 1, 2], [80, 16, 4])
    blend = BlendingClassifier([("prior", DummyClassifier())], cv=0.25).fit(y[:, None], y)
    assert np.bincount(y[blend.oof_rows_]).tolist() == [20, 4, 1]


def test_without_refitting_the_fold_models_are_averaged():
    X, y = make_friedman1(100, random_state=0)
    blend = BlendingRegressor([("tree", DecisionTreeRegressor())], cv=3, refit=False).fit(X, y)
    models = blend.named_estimators_.tree
    assert len(models) == 3
    assert_allclose(blend.predict_members(X)[:, 0], np.mean([m.predict(X) for m in models], 0))


def test_a_rule_that_learns_nothing_trains_once_and_skips_members_of_weight_zero():
    X, y = noise(20)
    CALLS.clear()
    blend = BlendingRegressor([("spy", Spy()), LINE[0]], Weighted([0, 1])).fit(X, y)
    assert_allclose(blend.predict(X), LinearRegression().fit(X, y).predict(X))
    assert CALLS == ["fit"]


@pytest.mark.parametrize("rule", [Linear(l2=-1), Greedy("nonsense"), Weighted([1, 2])], ids=repr)
def test_a_bad_rule_is_refused_before_any_member_trains(rule):
    CALLS.clear()
    with pytest.raises(ValueError, match=r"l2|nonsense|weights"):
        BlendingRegressor([("spy", Spy())], rule).fit(*noise(20))
    assert not CALLS


@pytest.mark.parametrize("rule", ["linear", "greedy"])
def test_any_n_jobs_gives_the_same_bits(rule):
    X, y = make_classification(300, n_classes=3, n_informative=5, random_state=0)
    members = [("tree", DecisionTreeClassifier(max_features=2)), ("line", LogisticRegression())]
    one, two = (
        BlendingClassifier(members, rule, n_jobs=n_jobs, random_state=0).fit(X, y).predict_proba(X)
        for n_jobs in (1, 2)
    )
    assert_array_equal(one, two)


def test_fits_go_to_the_users_joblib_backend_and_show_progress(capsys):
    CALLS.clear()
    with joblib.parallel_config(backend="threading"):
        BlendingRegressor([("spy", Spy())], n_jobs=2, verbose=1).fit(*noise(20))
    # Joblib's default processes would have left this list empty.
    assert CALLS.count("fit") == 6
    assert "6/6" in capsys.readouterr().err


def test_member_scores_are_scikit_learns_weighted_log_loss():
    (X, y), weights = noise(100), np.arange(1.0, 101)
    members = [("tree", DecisionTreeClassifier()), ("line", LogisticRegression())]
    blend = BlendingClassifier(members, random_state=0).fit(X, y, weights)
    expected = [-log_loss(y, blend.oof_predictions_[:, t], sample_weight=weights) for t in (0, 1)]
    assert_allclose(blend.member_scores_, expected)


def test_the_summary_scores_the_blend_on_rows_that_its_rule_did_not_see(capsys):
    X, y = noise()
    memoriser = Stack(KNeighborsClassifier(1), passthrough=True)
    blend = BlendingClassifier([("prior", DummyClassifier())], memoriser, scoring="accuracy")
    assert blend.fit(X, y).score(X, y) > 0.95
    assert blend.blend_score() < 0.58
    blend.set_params(rule="linear").fit(X, y).summary()
    assert [line.split() for line in capsys.readouterr().out.splitlines()] == [
        ["member", "accuracy", "weight"],
        ["prior", f"{blend.member_scores_[0]:.5g}", f"{blend.weights_[0]:.4f}"],
        ["blend", "(Linear)", f"{blend.blend_score():.5g}"],
    ]


@pytest.mark.parametrize("learner", [TreeRegressor(), DecisionTreeRegressor()])
@pytest.mark.parametrize(("cv", "frozen"), [("prefit", False), ("prefit", True), (3, True)])
def test_the_rows_that_trained_a_fitted_bag_are_refused(learner, cv, frozen):
    X, y = make_friedman1(120, random_state=0)
    bag = BaggingRegressor(learner, 3, random_state=0).fit(X[:60], y[:60])
    blend = BlendingRegressor([("bag", FrozenEstimator(bag) if frozen else bag)], cv=cv)
    with pytest.raises(ValueError, match="'bag': It was trained on these rows"):
        blend.fit(X[:60], y[:60])
    assert blend.fit(X[60:], y[60:]).weights_[0] > 0
    blend.set_params(rule="uniform").fit(X[:60], y[:60])
    assert_allclose(blend.predict(X), bag.predict(X))


def test_folds_that_hide_whole_classes_draw_a_warning():
    X, y = np.arange(30.0).reshape(-1, 1), np.arange(30) // 10
    blend = BlendingClassifier([("line", LogisticRegression())], cv=splitters.KFold(3))
    with pytest.warns(UserWarning, match="100% of the held-out rows") as caught:
        blend.fit(X, y)
    assert caught[0].filename == __file__
