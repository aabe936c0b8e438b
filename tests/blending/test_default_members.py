"""A blender that was given no members takes a raw table, and is honest about its score."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.neighbors import KNeighborsRegressor

import bagblend as bb

# Few rounds, where a test is not about accuracy.
QUICK = {"booster__model__max_iter": 5, "cv": 3, "random_state": 0}


def raw_table(n_rows, seed=0):
    """Return a frame with text, gaps, dates and an identifier, and a noisy target."""
    rng = np.random.default_rng(seed)
    town, size, day = (
        rng.integers(40, size=n_rows),
        rng.normal(size=n_rows),
        rng.integers(999, size=n_rows),
    )
    X = pd.DataFrame(
        {
            "town": [f"town {code}" for code in town],
            "size": np.where(rng.random(n_rows) < 0.1, np.nan, size),
            "day": pd.Timestamp("2020") + pd.to_timedelta(day, unit="D"),
            "email": [f"user{seed}.{row}@example.org" for row in range(n_rows)],
        }
    )
    return X, np.sin(7 * town) + size + (day > 500) + rng.normal(scale=0.5, size=n_rows)


def test_a_raw_table_is_learned_and_the_blends_score_foretells_the_test_score():
    (X, y), (X_test, y_test) = raw_table(1000), raw_table(3000, seed=1)
    blend = bb.BlendingRegressor(random_state=0).fit(X, y)
    error = mean_squared_error(y_test, blend.predict(X_test))
    assert error < 0.47  # The noise and the gaps leave 0.35, of a variance of 2.
    assert -blend.blend_score() == pytest.approx(error, rel=0.15)
    assert b"example.org" not in pickle.dumps(blend)


@pytest.mark.parametrize("group_size", [1, 5])
def test_on_random_labels_the_blend_scores_as_a_constant_does(group_size):
    gains = []
    for seed in range(3):
        groups = np.arange(200 * group_size) // group_size
        X, y = (
            raw_table(200, seed)[0].iloc[groups],
            np.random.default_rng(seed + 9).random(200)[groups] < 0.3,
        )
        blend = bb.BlendingClassifier(random_state=seed).fit(X, y, groups=groups)
        assert b"example.org" not in pickle.dumps(blend)
        assert isinstance(blend.named_estimators_.booster, list)
        gains.append(blend.blend_score() + log_loss(y, np.full(len(y), y.mean())))
    assert -0.03 < np.mean(gains) < 0.005


def test_the_seed_decides_the_blend_and_the_frames_library_does_not():
    X, y = raw_table(200)

    def probabilities(X, seed):
        blend = bb.BlendingClassifier().set_params(**QUICK | {"random_state": seed})
        return blend.fit(X, np.where(y > 0, "yes", "no")).predict_proba(X)

    assert_array_equal(probabilities(X, 0), probabilities(pl.from_pandas(X), 0))
    assert (probabilities(X, 0) != probabilities(X, 1)).any()


def test_the_default_members_can_be_listed_changed_and_extended():
    X, y = make_blobs(60, random_state=0)
    members = bb.BlendingRegressor.default_estimators()
    default = bb.BlendingRegressor(cv=2, random_state=0).fit(X, y)
    assert default.estimators is None
    longer = bb.BlendingRegressor([("near", KNeighborsRegressor()), *members], cv=2, random_state=0)
    assert_array_equal(longer.fit(X, y).predict_members(X)[:, 1:], default.predict_members(X))
    default.set_params(booster="drop", forest__n_estimators=7).fit(X, y)
    assert len(default.estimators_) == 2
    assert len(default.named_estimators_.forest) == 7


@pytest.mark.parametrize(("n_rows", "n_classes"), [(30, 2), (30, 10), (300, 100)])
def test_few_rows_and_many_classes_are_learned(n_rows, n_classes):
    X, y = make_blobs(2 * n_rows, 8, centers=n_classes, shuffle=False, random_state=0)
    blend = bb.BlendingClassifier(random_state=0)
    if n_classes == 100:
        blend.set_params(booster__model__max_iter=1)
    assert blend.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9


def test_a_class_of_one_row_and_columns_that_say_nothing_are_no_obstacle():
    X = pd.DataFrame({"same": 1.0, "empty": np.nan, "no text": [None] * 30})
    blend = bb.BlendingClassifier(random_state=0).fit(X, [0] * 20 + [1] * 9 + [2])
    assert_allclose(blend.predict_proba(X[:1])[0], [20 / 30, 9 / 30, 1 / 30], atol=0.1)


def test_wide_sparse_input_is_learned():
    y = np.arange(200) % 2
    noise = sparse.random_array((200, 2000), density=0.01, rng=0)
    X = sparse.hstack([noise, sparse.csr_array(y[:, np.newaxis])], format="csr")
    blend = bb.BlendingClassifier().set_params(**QUICK | {"booster__model__max_iter": 30})
    blend.fit(X[:150], y[:150])
    assert blend.score(X[150:], y[150:]) == 1
    right = blend.predict_members(X[150:]).argmax(axis=2) == y[150:, np.newaxis]
    assert right.mean(axis=0).min() > 0.85


def test_weights_count_whatever_their_unit_and_with_or_without_routing():
    X, y = np.arange(80.0)[:, np.newaxis] // 2, np.tile([0.0, 10.0], 40)
    weights, groups = np.tile([1.0, 3.0], 40), np.arange(80) // 2

    def members(weights, **changes):
        blend = bb.BlendingRegressor(cv=2, random_state=0).set_params(**changes)
        return blend.fit(X, y + X[:, 0], sample_weight=weights, groups=groups).predict_members(X)

    expected = members(weights)
    assert_allclose(expected[:, 1:].mean(axis=0), 7.5 + X.mean(), atol=1)
    assert_allclose(members(weights / 1024), expected)
    assert_allclose(members(weights / 1024, forest__n_estimators=100), expected)
    with sklearn.config_context(enable_metadata_routing=True):
        assert_allclose(members(weights)[:, 1:], expected[:, 1:])
