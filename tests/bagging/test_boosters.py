"""LightGBM, XGBoost and CatBoost as members."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor

import bagblend as bb

pytestmark = pytest.mark.filterwarnings(
    "ignore:X does not have valid feature names", "ignore:.*'eval_set' is deprecated"
)

rng = np.random.default_rng(0)
X = rng.normal(size=(400, 5))
X[:, 3] = rng.integers(4, size=400)
target = X[:, 1] + X[:, 4] + (X[:, 3] == 2) + rng.normal(size=400)
y = (target > 0).astype(int)
A, B = slice(200), slice(200, None)
LIGHT = {"n_estimators": 5, "verbose": -1, "n_jobs": 1}
CAT = {"iterations": 5, "verbose": 0, "thread_count": 1, "allow_writing_files": False}


def with_columns(bag):
    return zip(bag.estimators_, bag.estimators_features_, strict=True)


@pytest.mark.parametrize("columns", [{"max_features": 0.8}, {"bootstrap_features": True}])
@pytest.mark.parametrize(
    ("member", "keywords", "last_loss"),
    [
        (
            LGBMClassifier(**LIGHT),
            {"eval_set": [(X[B], y[B])]},
            lambda m: m.evals_result_["valid_0"]["binary_logloss"][-1],
        ),
        (
            LGBMClassifier(**LIGHT),
            {"eval_X": X[B], "eval_y": y[B]},
            lambda m: m.evals_result_["valid_0"]["binary_logloss"][-1],
        ),
        (
            XGBClassifier(n_estimators=5, n_jobs=1),
            {"eval_set": [(X[B], y[B])], "verbose": False},
            lambda m: m.evals_result()["validation_0"]["logloss"][-1],
        ),
        (
            CatBoostClassifier(**CAT, use_best_model=False),
            {"eval_set": (X[B], y[B])},
            lambda m: m.evals_result_["validation"]["Logloss"][-1],
        ),
    ],
)
def test_an_evaluation_set_has_the_members_columns(member, keywords, last_loss, columns):
    bag = bb.BaggingClassifier(member, 3, random_state=0, **columns).fit(X[A], y[A], **keywords)
    for fitted, own in with_columns(bag):
        expected = log_loss(y[B], fitted.predict_proba(X[B, own]))
        assert last_loss(fitted) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("chosen", [[3], ["d"]])
@pytest.mark.parametrize("wrap", [lambda member: member, make_pipeline])
def test_categorical_columns_follow_the_members_columns(chosen, wrap):
    frame = pd.DataFrame(X, columns=list("abcde"))
    bag = bb.BaggingRegressor(wrap(LGBMRegressor(**LIGHT)), 8, max_features=3, random_state=0)
    bag.fit(frame, target, categorical_feature=chosen)
    assert {3 in own for own in bag.estimators_features_} == {True, False}
    for fitted, own in with_columns(bag):
        booster = (fitted[-1] if wrap is make_pipeline else fitted).booster_
        columns = booster.dump_model()["feature_infos"]
        assert [name for name in columns if columns[name]["values"]] == ["d"] * (3 in own)


def test_catboost_takes_text_columns_by_position():
    frame = pd.DataFrame(X, columns=list("abcde")).astype({"d": str})
    member = CatBoostRegressor(**CAT, cat_features=[3])
    bag = bb.BaggingRegressor(member, 4, max_features=3, random_state=0).fit(frame, target)
    for fitted, own in with_columns(bag):
        assert own[fitted.get_cat_feature_indices()].tolist() == [3] * (3 in own)


@pytest.mark.parametrize(
    "member",
    [
        HistGradientBoostingRegressor(max_iter=5, monotonic_cst=[0, -1, 0, 0, 0]),
        make_pipeline(
            StandardScaler(), LGBMRegressor(**LIGHT, monotone_constraints=[0, -1, 0, 0, 0])
        ),
        XGBRegressor(n_estimators=5, n_jobs=1, monotone_constraints="(0,-1,0,0,0)"),
    ],
)
def test_a_constraint_stays_with_its_column(member):
    bag = bb.BaggingRegressor(member, 5, bootstrap_features=True, random_state=0).fit(X, target)
    rises = [bag.predict(X + np.eye(5)[column]) - bag.predict(X) for column in (1, 4)]
    assert rises[0].max() <= 1e-6 < 0.05 < rises[1].mean()


def test_a_column_transformer_picks_the_columns_that_it_was_given():
    member = make_pipeline(make_column_transformer(("passthrough", [1, 2, 4])), Ridge())
    bag = bb.BaggingRegressor(member, 6, max_features=4, random_state=0).fit(X, target)
    for fitted, own in with_columns(bag):
        assert_array_equal(fitted[0].transform(X[:, own]), X[:, np.intersect1d(own, [1, 2, 4])])


@pytest.mark.parametrize("labels", [np.array([-1, 1]), np.array(["no", "yes"])])
def test_xgboost_stops_early_whatever_the_labels(labels):
    def fit(labels):
        member = XGBClassifier(n_estimators=60, early_stopping_rounds=2, n_jobs=1)
        bag = bb.BaggingClassifier(member, 2, random_state=0)
        return bag.fit(X[A], labels[A], eval_set=[(X[B], labels[B])], verbose=False)

    numbered = fit(y)
    assert numbered[0].best_iteration < 30
    assert_array_equal(fit(labels[y]).predict_proba(X), numbered.predict_proba(X))


@pytest.mark.parametrize(
    ("member", "keywords"),
    [
        (LGBMClassifier(**LIGHT), {"eval_sample_weight": [np.ones(200)]}),
        (XGBClassifier(n_estimators=2, n_jobs=1), {"verbose": False}),
    ],
)
def test_an_evaluation_set_may_hold_a_class_that_a_sample_lacks(member, keywords):
    labels = np.where(np.arange(400) % 200 == 0, -1, y)
    bag = bb.BaggingClassifier(member, 6, random_state=0)
    bag.fit(X[A], labels[A], eval_set=[(X[B], labels[B])], **keywords)
    assert {len(fitted.classes_) for fitted in bag} == {2, 3}


@pytest.mark.parametrize(
    "member",
    [
        CatBoostRegressor(**CAT),
        CatBoostRegressor(**CAT, random_seed=1),
        CatBoostRegressor(**CAT, random_state=1),
        make_pipeline(CatBoostRegressor(**CAT)),
        LGBMRegressor(**LIGHT, subsample=0.5, subsample_freq=1, seed=1),
        LGBMRegressor(**LIGHT, subsample=0.5, subsample_freq=1, bagging_seed=1),
        XGBRegressor(n_estimators=5, n_jobs=1, subsample=0.5, seed=1),
    ],
)
def test_each_member_has_its_own_seed_whatever_its_name(member):
    bag = bb.BaggingRegressor(member, 2, bootstrap=False, random_state=0)
    first, second = bag.fit(X, target).predict_members(X).T
    assert not np.allclose(first, second)
    assert_allclose(bag.fit(X, target).predict_members(X)[:, 1], second)


def test_a_classifier_in_a_bag_of_regressors_is_refused():
    with pytest.raises(ValueError, match="is a classifier"):
        bb.BaggingRegressor(CatBoostClassifier(**CAT)).fit(X, y)
