"""Rows that trained a model are refused as held-out rows, and honest rows are not."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bagblend as bb
from bagblend._bagging.held_out import is_training_data

X = np.random.default_rng(0).normal(size=(6000, 7))
y = (X[:, 0] + np.random.default_rng(1).normal(size=6000) > 0).astype(int)
A, a, B, b = X[:3000], y[:3000], X[3000:], y[3000:]


def bag(member=None):
    return bb.BaggingClassifier(member or bb.StumpClassifier(), 3, random_state=0)


@pytest.mark.parametrize(
    "convert",
    [np.asarray, np.float32, np.ndarray.tolist, pd.DataFrame, pl.DataFrame, sparse.csr_array],
)
@pytest.mark.parametrize("rows", [np.s_[:500], np.s_[::-7], np.s_[:100], np.s_[2500:4500]])
def test_part_of_the_training_rows_is_recognised(convert, rows):
    fitted, part = bag().fit(A, a), X[rows] if rows.step is None else A[rows]
    labels = y[rows] if rows.step is None else a[rows]
    assert is_training_data(fitted, convert(part), labels, None)
    assert not is_training_data(fitted, convert(B), b, None)


def test_rows_are_recognised_after_saving_and_in_mixed_frames(tmp_path):
    table = pd.DataFrame(
        {
            "x": X[:, 0],
            "c": np.where(X[:, 1] > 0, "up", None),
            "at": np.arange(6000).astype("M8[ms]"),
        }
    )
    labels = np.array(["no", "yes"])[y]
    fitted = bag().fit(table[:3000], labels[:3000])
    fitted.save(tmp_path / "bag")
    for model in (bb.load(tmp_path / "bag"), pickle.loads(pickle.dumps(fitted))):
        for part in (pl.from_pandas(table[:500]), table[:500].astype({"c": "category"})):
            with pytest.raises(ValueError, match="trained on"):
                model.fit_weights(part, labels[:500].tolist())
        model.fit_weights(table[3000:], labels[3000:], "best")


def test_a_grown_bag_knows_each_table_that_it_was_given():
    grown = bag().fit(A, a).set_params(warm_start=True, n_estimators=4).fit(B, b)
    assert is_training_data(grown, A[:500], a[:500], None)
    assert is_training_data(grown, B[:500], b[:500], None)


@pytest.mark.parametrize("levels", [2, 3, 4, 6, 10])
@pytest.mark.parametrize("n_new", [50, 1000, 3000])
def test_honest_rows_that_repeat_training_rows_pass(levels, n_new):
    for seed in range(5):
        table = np.random.default_rng(seed).integers(levels, size=(3000 + n_new, 5))
        labels = table[:, 0] % 2
        fitted = bb.StumpClassifier().fit(table[:3000], labels[:3000])
        assert not is_training_data(fitted, table[3000:], labels[3000:], None)
        assert is_training_data(fitted, table[2999::-1], labels[2999::-1], None)


@pytest.mark.parametrize(
    "member",
    [
        bb.TreeClassifier(),
        bag(GaussianNB()),
        bb.BlendingClassifier([("bayes", GaussianNB())], "uniform"),
        make_pipeline(StandardScaler(), bag()),
        GridSearchCV(make_pipeline(StandardScaler(), bag()), {}, cv=2),
    ],
    ids=lambda member: type(member).__name__,
)
@pytest.mark.parametrize("prefit", [False, True])
def test_a_fitted_member_is_refused_on_its_own_rows(member, prefit):
    fitted = pickle.loads(pickle.dumps(member.fit(A, a)))
    members = [("own", fitted if prefit else FrozenEstimator(fitted))]
    blender = bb.BlendingClassifier(members, "best", cv="prefit" if prefit else 2)
    with pytest.raises(ValueError, match="trained on"):
        blender.fit(A[:1000], a[:1000])
    blender.fit(B, b)
    assert is_training_data(blender, A, a, None)
