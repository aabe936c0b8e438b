"""Under its defaults a blender gives the right answer, for members and metrics of every kind."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.datasets import load_diabetes, make_classification, make_friedman1
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import f1_score, log_loss, mean_pinball_loss, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC, LinearSVC
from sklearn.utils import estimator_html_repr

from bagblend import BaggingClassifier, BlendingClassifier, BlendingRegressor
from bagblend.rules import Stack


def halves(X, y):
    half = len(y) // 2
    return X[:half], y[:half], X[half:], y[half:]


def rare_positives():
    return halves(*make_classification(4000, 8, weights=[0.95], class_sep=0.7, random_state=0))


@pytest.mark.parametrize("rule", ["stack", "linear"])
def test_a_member_that_is_flat_on_held_out_rows_is_not_blown_up(rule):
    X, y, X_test, y_test = halves(*load_diabetes(return_X_y=True, scaled=False))
    members = [("line", Ridge()), ("process", GaussianProcessRegressor())]
    blend = BlendingRegressor(members, rule, random_state=0).fit(X, y)
    assert blend.score(X_test, y_test) > Ridge().fit(X, y).score(X_test, y_test) - 0.03


def test_balanced_members_give_calibrated_probabilities():
    X, y, X_test, y_test = rare_positives()
    members = [
        ("line", LogisticRegression(class_weight="balanced")),
        ("trees", BaggingClassifier(n_estimators=20, sampling="balanced")),
    ]
    chances = BlendingClassifier(members, random_state=0).fit(X, y).predict_proba(X_test)[:, 1]
    assert chances.mean() == pytest.approx(y_test.mean(), abs=0.015)
    assert log_loss(y_test, chances) < 0.85 * log_loss(y_test, np.full(len(y_test), y.mean()))


def test_a_blend_of_quantiles_stays_that_quantile():
    X, y = make_friedman1(1200, 5, noise=2, random_state=0)
    X, y, X_test, y_test = halves(X, y + 500)
    booster = partial(GradientBoostingRegressor, loss="quantile", alpha=0.9, n_estimators=25)
    members = [("one", booster(max_depth=1)), ("two", booster(max_depth=2))]
    pinball = partial(mean_pinball_loss, alpha=0.9)
    blend = BlendingRegressor(members, cv=2, scoring=pinball, random_state=0).fit(X, y)
    assert np.mean(y_test <= blend.predict(X_test)) == pytest.approx(0.9, abs=0.04)
    best = min(pinball(y_test, own) for own in blend.predict_members(X_test).T)
    assert pinball(y_test, blend.predict(X_test)) <= best


def test_a_metric_with_its_own_threshold_moves_the_blend():
    X, y, X_test, y_test = rare_positives()
    plain, tuned = (
        BlendingClassifier([("line", LogisticRegression())], scoring=scoring, random_state=0)
        .fit(X, y)
        .predict(X_test)
        for scoring in (None, "f1")
    )
    assert f1_score(y_test, tuned) > f1_score(y_test, plain) + 0.05


@pytest.mark.parametrize("seed", range(6))
def test_on_a_few_rows_of_noise_the_blend_is_about_the_mean(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(400, 3)), rng.normal(0.3, size=40)
    members = [("line", Ridge()), ("near", KNeighborsRegressor()), ("mean", DummyRegressor())]
    blend = BlendingRegressor(members, random_state=0).fit(X[:40], y)
    assert blend.predict(X[40:]).mean() == pytest.approx(y.mean(), abs=0.15)
    assert blend.weights_.min() >= 0


@pytest.mark.parametrize("rule", ["linear", "uniform", "greedy"])
def test_decision_scores_keep_their_ranking(rule):
    X, y, X_test, y_test = halves(*make_classification(800, flip_y=0.2, random_state=0))
    blend = BlendingClassifier([("svm", SVC()), ("line", LinearSVC())], rule, random_state=0)
    blended = roc_auc_score(y_test, blend.fit(X, y).predict_proba(X_test)[:, 1])
    own = [roc_auc_score(y_test, member.decision_function(X_test)) for member in blend.estimators_]
    assert blended > min(own) - 0.005
    ranked = [roc_auc_score(y_test, blend.predict_members(X_test)[:, t, 1]) for t in (0, 1)]
    assert_allclose(ranked, own)


@pytest.mark.parametrize("member", [RidgeClassifier(), SVC(decision_function_shape="ovo")])
def test_scores_of_three_classes_favour_the_members_own_choice(member):
    X, y = make_classification(150, n_classes=3, n_informative=5, random_state=0)
    blend = BlendingClassifier([("member", member)], random_state=0).fit(X, y)
    assert (blend.predict_members(X)[:, 0].argmax(axis=1) == blend.estimators_[0].predict(X)).all()


@pytest.mark.parametrize("refit", [True, False])
def test_a_precomputed_kernel_equals_the_kernel_itself(refit):
    X, y = make_classification(120, 5, random_state=0)
    scores = [
        cross_val_score(
            BlendingClassifier([("svm", SVC(kernel=kernel))], refit=refit, random_state=0),
            table,
            y,
            cv=2,
            scoring="neg_log_loss",
        )
        for kernel, table in [("precomputed", X @ X.T), ("linear", X)]
    ]
    assert_allclose(*scores, rtol=1e-3)


def test_routing_lets_a_member_decline_or_rename_the_weights():
    X, y = make_friedman1(40, random_state=0)
    weights, other = np.arange(1.0, 41), np.arange(40.0, 0, -1)
    with sklearn.config_context(enable_metadata_routing=True):
        requests = {"takes": True, "declines": False, "renames": "other"}
        members = [(n, Ridge().set_fit_request(sample_weight=r)) for n, r in requests.items()]
        blend = BlendingRegressor(members).fit(X, y, sample_weight=weights, other=other)
        cross_val_score(
            BlendingRegressor(members).set_score_request(sample_weight=False),
            X,
            y,
            cv=2,
            params={"sample_weight": weights},
            error_score="raise",
        )
        with pytest.raises(UnsetMetadataPassedError):
            BlendingRegressor([("unset", Ridge())]).fit(X, y, sample_weight=weights)
    for member, expected in zip(blend.estimators_, [weights, None, other], strict=True):
        assert_allclose(member.coef_, Ridge().fit(X, y, expected).coef_)


@pytest.mark.parametrize("scoring", ["accuracy", "neg_max_error", lambda model, X, y: 0.0])
def test_a_metric_that_cannot_serve_is_refused_before_training(scoring):
    X, y = make_friedman1(20, random_state=0)
    with pytest.raises(ValueError, match="cannot score"):
        BlendingRegressor([("broken", Ridge(alpha=-1))], scoring=scoring).fit(X, y, np.ones(20))


def test_a_scorer_can_read_the_features():
    def costly_errors(model, X, y):
        return -np.mean(X["cost"] * np.abs(model.predict(X) - y))

    X, y = pd.DataFrame({"cost": np.arange(30.0)}), np.arange(30.0) % 7
    blend = BlendingRegressor([("line", Ridge())], "best", scoring=costly_errors).fit(X, y)
    expected = -np.mean(X["cost"] * np.abs(blend.oof_predictions_[:, 0] - y))
    assert_allclose([*blend.member_scores_, blend.blend_score()], expected)


@pytest.mark.parametrize("rule", ["conditional", Stack(passthrough=True)])
def test_a_pickle_holds_no_value_of_a_near_unique_column(rule):
    X = pd.DataFrame(
        {"mail": [f"user{row}@example.org" for row in range(60)], "hue": ["a", "b"] * 30}
    )
    blend = BlendingClassifier([("prior", DummyClassifier())], rule).fit(X, np.arange(60) % 2)
    saved = pickle.dumps(blend)
    assert b"example.org" not in saved
    assert np.isfinite(pickle.loads(saved).blend_score())
    assert blend.predict_proba(X).shape == (60, 2)


def test_any_name_shows_in_a_notebook():
    assert "lr (l2" in estimator_html_repr(BlendingClassifier([("lr (l2", LogisticRegression())]))
