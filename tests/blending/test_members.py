"""Members and data as users bring them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from bagblend import BlendingClassifier, BlendingRegressor
from bagblend.rules import Stack

X = np.arange(12.0).reshape(-1, 1)
y = np.repeat([0, 1], 6)


def tree(labels, rows=slice(None)):
    return DecisionTreeClassifier().fit(X[rows], labels[rows])


def by_name(final):
    encoder = make_column_transformer((OneHotEncoder(), ["hue"]), remainder="passthrough")
    return make_pipeline(encoder, final)


@parametrize_with_checks(
    [
        BlendingClassifier([("tree", DecisionTreeClassifier(max_depth=3))]),
        BlendingRegressor([("line", Ridge(tol=1e-12)), ("stiff", Ridge(100, tol=1e-12))]),
    ]
)
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


def test_fitted_members_vote_in_their_own_labels():
    members = [("a", tree(y + 1)), ("b", tree(y + 1))]
    blend = BlendingClassifier(members, "uniform", cv="prefit", voting="hard").fit(X, y + 1)
    assert_array_equal(blend.predict(X), y + 1)
    assert_array_equal(blend.predict_members(X)[:, 0], y + 1)


@pytest.mark.parametrize("rows", [slice(None), slice(4, 8)])
def test_fitted_members_that_know_different_classes_are_aligned(rows):
    labels = np.repeat([0, 1, 2], 4)
    members = [("low", tree(labels, slice(8))), ("high", tree(labels, slice(4, None)))]
    blend = BlendingClassifier(members, "uniform", cv="prefit").fit(X[rows], labels[rows])
    assert blend.predict_proba([[11]]).tolist() == [[0, 0.5, 0.5]]


@pytest.mark.parametrize("rule", ["best", "uniform", "linear", "greedy", "conditional", "stack"])
@pytest.mark.parametrize("labels", [["a"] * 11 + ["b"], ["a"] * 6 + ["b"] * 5 + ["c"]])
def test_a_class_of_one_row_is_kept(rule, labels):
    members = [("line", LogisticRegression()), ("voter", RidgeClassifier())]
    blend = BlendingClassifier(members, rule, random_state=0).fit(X, labels)
    assert blend.predict_proba(X).shape == (12, len(set(labels)))
    assert blend.predict(X)[0] == "a"
    assert np.isfinite(blend.member_scores_).all() == (rule != "uniform")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    "rule",
    ["linear", "conditional", Stack(passthrough=True), Stack(by_name(LogisticRegression()), True)],
)
def test_frames_stay_frames(frame, rule):
    df = frame({"size": X[:, 0], "hue": ["red", "blue"] * 6})
    blend = BlendingClassifier([("named", by_name(LogisticRegression()))], rule, random_state=0)
    assert blend.fit(df, y).score(df, y) > 0.9


def test_documents_reach_a_text_pipeline():
    texts = np.array(["bad film", "good film"])[y].tolist()
    words = make_pipeline(CountVectorizer(), LogisticRegression())
    assert BlendingClassifier([("words", words)]).fit(texts, y).score(texts, y) == 1


@pytest.mark.parametrize("routing", [False, True])
def test_sample_weight_reaches_a_pipelines_last_step(routing):
    weights, groups = np.arange(1.0, 13) ** 3, np.arange(12) % 3
    with sklearn.config_context(enable_metadata_routing=routing):
        scaler, line = StandardScaler(), LinearRegression()
        if routing:
            scaler.set_fit_request(sample_weight=False)
            line.set_fit_request(sample_weight=True)
        blend = BlendingRegressor([("piped", make_pipeline(scaler, line))], cv=GroupKFold(3))
        blend.fit(X, y, sample_weight=weights, groups=groups)
    expected = LinearRegression().fit(X, y, weights).predict(X)
    assert_allclose(blend.predict_members(X)[:, 0], expected)


def test_rows_of_weight_zero_are_as_if_absent():
    blend = BlendingRegressor([("a", Ridge()), ("b", Ridge(50))], random_state=0)
    expected = blend.fit(X[2:], y[2:]).predict(X)
    assert_allclose(blend.fit(X, y + 99 * (X[:, 0] < 2), X[:, 0] >= 2).predict(X), expected)


def test_a_named_fit_parameter_reaches_only_its_member_row_by_row():
    weights = np.arange(1.0, 13)
    blend = BlendingRegressor([("a", Ridge()), ("b", Ridge())]).fit(X, y, a__sample_weight=weights)
    assert_allclose(blend.named_estimators_.a.coef_, Ridge().fit(X, y, weights).coef_)
    assert_allclose(blend.named_estimators_.b.coef_, Ridge().fit(X, y).coef_)


@pytest.mark.parametrize("wrap", [pd.Series, lambda values: values[:, None]])
def test_a_series_or_a_column_is_as_good_as_a_flat_array(wrap):
    class Wrapping(Ridge):
        def predict(self, X):
            return wrap(super().predict(X))

    wrapped, flat, piped = (
        BlendingRegressor([("a", member)], random_state=0).fit(X, y).predict(X)
        for member in (Wrapping(), Ridge(), make_pipeline(Ridge()))
    )
    assert_array_equal(wrapped, flat)
    assert_array_equal(piped, flat)


def test_a_search_reaches_members_and_rules():
    blend = BlendingRegressor([("tree", DecisionTreeRegressor()), ("line", Ridge())], cv=2)
    grid = {"tree__max_depth": [1], "line": [Ridge(7)], "rule__l2": [0.5]}
    best = GridSearchCV(blend, grid, cv=2).fit(X, y).best_estimator_
    assert (best.estimators_[0].max_depth, best.estimators_[1].alpha, best.rule_.l2_) == (1, 7, 0.5)
    assert blend.get_params()["line__alpha"] == 1


@pytest.mark.parametrize("cv", ["prefit", 2])
def test_frozen_members_survive_a_search(cv):
    fitted = tree(y)
    blend = BlendingClassifier([("frozen", FrozenEstimator(fitted))], cv=cv)
    search = GridSearchCV(blend, {"rule": ["best", "linear"]}, cv=2).fit(X, y)
    assert search.best_score_ == 1
    assert search.best_estimator_.estimators_[0].estimator is fitted


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_failing_member_is_named_and_the_last_fit_is_kept(n_jobs):
    blend = BlendingRegressor([("tree", DecisionTreeRegressor()), ("line", Ridge())], n_jobs=n_jobs)
    before = blend.fit(X, y).predict(X)
    with pytest.raises(ValueError, match="NaN") as caught:
        blend.fit(np.column_stack([X, np.full(12, np.nan)]), y)
    assert str(caught.value).startswith("Member 'line'")
    assert_array_equal(blend.predict(X), before)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"estimators": [Ridge()]}, "pairs"),
        ({"estimators": [("a", Ridge()), ("a", Ridge())]}, "Rename the member 'a'"),
        ({"estimators": [("cv", Ridge())]}, "Rename the member 'cv'"),
        ({"estimators": [("a", LogisticRegression())]}, "'a' is a classifier"),
        ({"rule": "mean"}, "rule must be one of"),
        ({"cv": 1}, "cv must be"),
        ({"cv": 13}, "at least 13 rows"),
        ({"cv": "prefit"}, "FrozenEstimator"),
        ({"scoring": "nonsense"}, "nonsense"),
    ],
)
def test_a_bad_parameter_is_named(params, message):
    blend = BlendingRegressor(**{"estimators": [("a", Ridge())], **params})
    with pytest.raises(ValueError, match=message):
        blend.fit(X, y)
    with pytest.raises(NotFittedError):
        blend.predict(X)
