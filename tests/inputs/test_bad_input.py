"""Bad input is refused with a message that names the cause."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import bagblend as bb

X = np.arange(12.0).reshape(-1, 1)
y = np.repeat([0, 1], 6)
df = pd.DataFrame({"size": X[:, 0], "hue": ["red", "blue"] * 6})
EMPTY = pd.arrays.SparseArray(np.zeros(300_000), fill_value=0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X[:0], y[:0]), "0 sample"),
        ((X[:, 0], y), "Reshape"),
        ((X, y[1:]), "12 rows and y has 11"),
        ((X, [np.nan, *y[1:]]), "NaN"),
        ((X, [np.nan] + ["a"] * 11), "NaN"),
        ((X, pd.array([None, *y[1:]], dtype="Int64")), "NaN"),
        ((X, [1] + ["a"] * 11), "mixes"),
        ((X, y + 0.5), "continuous"),
        ((df.assign(size=np.inf), y), "'size'.*infinit"),
        ((df.to_numpy(), y), "column 1 holds text"),
        ((X.astype(int) + 2**60, y), "cannot tell apart"),
        (([[2**70 + n] for n in range(12)], y), "cannot tell apart"),
        (([[2**60 + n, 0.5] for n in range(12)], y), "cannot tell apart"),
        ((df.assign(size=[Decimal(2**60 + n) for n in range(12)]), y), "cannot tell apart"),
        ((np.ma.masked_array(X.astype(int) + 2**60, X == 0), y), "cannot tell apart"),
        ((X, np.ma.masked_array(["a", "b"] * 6, y)), "missing value"),
        ((X, y, -np.ones(12)), "negative"),
        ((X, y, np.zeros(12)), "zero"),
        ((X, y, None, [1, 2]), "groups has shape"),
    ],
)
def test_bad_data(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        bb.BaggingClassifier().fit(*arguments)


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(dict.fromkeys(range(2000), EMPTY), copy=False),
        sparse.csr_array((300_000, 2000)),
    ],
)
def test_pockets_refuse_a_sparse_table_too_large_to_make_dense(table):
    with pytest.raises(ValueError, match="GiB"):
        bb.BaggingClassifier(bb.PocketClassifier()).fit(table, np.arange(300_000) % 2)


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_estimators": 0},
        {"n_estimators": 2**31},
        {"n_estimators": 2.5},
        {"max_samples": 0.0},
        {"max_samples": 2**31},
        {"max_samples": np.inf},
        {"max_features": 2},
        {"max_features": "sqrt"},
        {"sampling": "blocks"},
        {"voting": "soft", "estimator": bb.PocketClassifier()},
        {"oob_score": "auc"},
        {"oob_score": True, "bootstrap": False},
        {"n_jobs": 0},
        {"random_state": -1},
        {"estimator": bb.TreeClassifier},
        {"estimator__max_depth": -1},
        {"estimator__criterion": "error"},
        {"estimator__min_samples_leaf": 1.5},
    ],
)
def test_an_impossible_parameter_is_named(parameters):
    bag = bb.BaggingClassifier(bb.TreeClassifier()).set_params(**parameters)
    with pytest.raises(ValueError, match=next(iter(parameters)).split("__")[-1]):
        bag.fit(X, y)


@pytest.mark.parametrize(
    ("table", "cause"), [(df, "'hue' holds text"), (df[["size"]].shift(), "'size'.*missing")]
)
def test_the_pocket_names_the_column_that_it_cannot_use(table, cause):
    with pytest.raises(ValueError, match=cause):
        bb.PocketClassifier().fit(table, y)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (df[["hue", "size"]], "same order"),
        (df[["size"]], "hue"),
        (df.assign(size="big"), "'size' holds text"),
        (df.assign(hue=1), "'hue' holds values such as 1"),
    ],
)
def test_columns_must_match_those_of_training(table, cause):
    with pytest.raises(ValueError, match=cause):
        bb.BaggingClassifier().fit(df, y).predict(table)


def test_a_member_of_the_wrong_kind_is_refused():
    with pytest.raises(ValueError, match="Use BaggingRegressor"):
        bb.BaggingClassifier(bb.TreeRegressor()).fit(X, y)
    with pytest.raises(ValueError, match="Use BaggingClassifier"):
        bb.BaggingRegressor(bb.TreeClassifier()).fit(X, y)
