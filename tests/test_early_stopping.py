"""A booster that is set to stop early gets rows to stop by, in blenders and in bags."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn
from catboost import CatBoostClassifier
from imblearn.pipeline import make_pipeline as make_resampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

import bagblend as bb

X, y = make_classification(240, 6, flip_y=0.5, random_state=0)
WEIGHTS = np.arange(240) % 3 + 1.0
CAP = 300
LIGHTGBM = {"n_estimators": CAP, "n_jobs": 1, "verbose": -1}
CATBOOST = {"depth": 3, "thread_count": 1, "verbose": False, "allow_writing_files": False}


def histogram(**params):
    defaults = {"max_iter": CAP, "early_stopping": True, "n_iter_no_change": 3, "random_state": 0}
    return HistGradientBoostingClassifier(**defaults | params)


BOOSTERS = {
    "scikit-learn": (histogram(), lambda model: model.n_iter_),
    "LightGBM": (
        lightgbm.LGBMClassifier(early_stopping_rounds=3, **LIGHTGBM),
        lambda model: model.best_iteration_,
    ),
    "XGBoost": (
        XGBClassifier(n_estimators=CAP, early_stopping_rounds=3, n_jobs=1),
        lambda model: model.best_iteration + 1,
    ),
    "CatBoost": (
        CatBoostClassifier(CAP, 0.3, early_stopping_rounds=3, **CATBOOST),
        lambda model: model.tree_count_,
    ),
}


class Recorder(HistGradientBoostingClassifier):
    def fit(self, X, y, sample_weight=None, *, X_val=None, y_val=None, sample_weight_val=None):
        self.given_ = X_val, y_val, sample_weight_val
        return super().fit(
            X, y, sample_weight, X_val=X_val, y_val=y_val, sample_weight_val=sample_weight_val
        )


def recorder():
    return Recorder(max_iter=2, early_stopping=True)


def booster_in(model):
    model = getattr(model, "estimator", model)
    return model[-1] if hasattr(model, "steps") else model


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("library", BOOSTERS)
def test_every_librarys_booster_stops_in_blenders_and_bags_and_prints_nothing(
    library, piped, capfd
):
    booster, rounds = BOOSTERS[library]
    member, labels = make_pipeline(PCA(3), booster) if piped else booster, np.array(["a", "b"])[y]
    blend = bb.BlendingClassifier([("booster", member)], cv=2, random_state=0)
    bag = bb.BaggingClassifier(member, 2, max_features=5, random_state=0)
    models = [*blend.fit(X, labels, WEIGHTS).estimators_[0], *bag.fit(X, labels).estimators_]
    assert len(models) == 4
    assert all(0 < rounds(booster_in(model)) < 60 for model in models)
    assert not capfd.readouterr().out


@pytest.mark.parametrize("rule", ["linear", "uniform"])
def test_the_member_is_the_mean_of_boosters_stopped_by_hand_on_each_split(rule):
    members = [("booster", make_pipeline(PCA(3), histogram()))]
    blend = bb.BlendingClassifier(members, rule, cv=KFold(3)).fit(X, y, WEIGHTS)
    expected = []
    for train, held in KFold(3).split(X):
        pca = PCA(3)
        booster = histogram().fit(
            pca.fit_transform(X[train]),
            y[train],
            WEIGHTS[train],
            X_val=pca.transform(X[held]),
            y_val=y[held],
            sample_weight_val=WEIGHTS[held],
        )
        expected.append(booster.predict_proba(pca.transform(X)))
    assert_allclose(blend.predict_members(X)[:, 0], np.mean(expected, axis=0))


def test_a_bags_member_gets_its_out_of_bag_rows_and_its_own_columns():
    bag = bb.BaggingClassifier(recorder(), 2, max_features=3, random_state=0).fit(X, y, WEIGHTS)
    for t, member in enumerate(bag.estimators_):
        rows = np.setdiff1d(np.arange(len(y)), bag.estimators_samples_[t])
        expected = X[rows][:, bag.estimators_features_[t]], y[rows], WEIGHTS[rows]
        for given, right in zip(member.given_, expected, strict=True):
            assert_array_equal(given, right)


def test_validation_rows_pass_nested_and_cached_steps_but_are_not_resampled(tmp_path):
    inner = make_pipeline(PCA(2), recorder(), memory=str(tmp_path))
    member = make_resampling_pipeline(RandomUnderSampler(), inner)
    blend = bb.BlendingClassifier([("booster", member)], cv=KFold(2)).fit(X, y)
    inner = blend.estimators_[0][0][-1]
    assert_allclose(inner[-1].given_[0], inner[0].transform(X[:120]))


def test_routed_weights_reach_a_booster_behind_a_pipeline():
    plain = bb.BlendingClassifier([("booster", make_pipeline(PCA(3), histogram()))], cv=KFold(2))
    expected = clone(plain).fit(X, y, WEIGHTS).predict_proba(X)
    with sklearn.config_context(enable_metadata_routing=True):
        plain.estimators[0][1][-1].set_fit_request(sample_weight=True)
        assert_allclose(plain.fit(X, y, WEIGHTS).predict_proba(X), expected)


def test_a_callback_asks_for_early_stopping_too():
    blend = bb.BlendingClassifier([("booster", lightgbm.LGBMClassifier(**LIGHTGBM))], cv=2)
    blend.fit(X, y, booster__callbacks=[lightgbm.early_stopping(3, verbose=False)])
    assert all(0 < model.best_iteration_ < 60 for model in blend.estimators_[0])


def test_catboosts_validation_rows_keep_their_text_columns():
    frame = pd.DataFrame({"number": X[:, 0], "text": np.array(["p", "q", "r"])[np.arange(240) % 3]})
    booster = CatBoostClassifier(CAP, 0.3, od_wait=3, cat_features=["text"], **CATBOOST)
    blend = bb.BlendingClassifier([("booster", booster)], cv=2, random_state=0).fit(frame, y)
    assert all(model.tree_count_ < 60 for model in blend.estimators_[0])


def test_a_validation_set_of_the_users_is_left_alone():
    blend = bb.BlendingClassifier([("booster", recorder())], cv=2)
    blend.fit(X[:200], y[:200], X_val=X[200:], y_val=y[200:])
    assert_array_equal(blend.estimators_[0].given_[0], X[200:])


def test_a_booster_that_is_not_set_to_stop_is_refitted_on_all_rows():
    blend = bb.BlendingClassifier([("booster", Recorder(max_iter=2))], cv=2).fit(X, y)
    assert blend.estimators_[0].given_ == (None, None, None)


@pytest.mark.parametrize("library", BOOSTERS)
def test_a_class_that_only_the_held_out_rows_have_is_no_obstacle(library):
    labels = np.r_[-1, y[1:]]
    blend = bb.BlendingClassifier([("booster", BOOSTERS[library][0])], cv=2, random_state=0)
    assert blend.fit(X, labels).predict_proba(X).shape == (240, 3)
