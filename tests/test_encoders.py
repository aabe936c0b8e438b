"""The encoders that let other libraries' estimators take a raw table."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from bagblend.encoders import PiecewiseEncoder, TargetMeanEncoder

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"town": RNG.geometric(0.02, 400).astype(str), "job": RNG.integers(7, size=400).astype(str)}
).radd("v")
TABLE.loc[::17, "job"] = None
TARGET = RNG.normal(size=400)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@parametrize_with_checks([PiecewiseEncoder(), TargetMeanEncoder("numbers")])
def test_encoder_passes_scikit_learns_checks(estimator, check):
    check(estimator)


def test_counts_and_shrunk_means_are_those_of_a_group_by():
    weights = np.arange(400) % 2 + 0.5
    encoded = TargetMeanEncoder("numbers").fit(TABLE, TARGET, weights).transform(TABLE)
    residuals = weights * (TARGET - np.average(TARGET, weights=weights))
    frame, expected = TABLE.assign(w=weights, r=residuals), []
    for key in (["town"], ["job"], ["town", "job"]):
        groups = frame.groupby(key, dropna=False)
        expected += [
            groups.w.transform("size"),
            groups.r.transform("sum") / (groups.w.transform("sum") + 3),
        ]
    assert_allclose(encoded[:, 2:], np.column_stack(expected), atol=1e-6)


def test_a_new_value_has_no_count_and_the_overall_mean_but_a_gap_has_its_own():
    encoder = TargetMeanEncoder("numbers").fit(TABLE[["job"]], TABLE["job"].isna() * 100.0)
    new, gap = encoder.transform(pd.DataFrame({"job": ["new", None]}))
    assert new[1:].tolist() == [0, 0]
    assert gap[1] == 24
    assert gap[2] > 80


@pytest.mark.parametrize("group_size", [1, 8])
def test_no_training_column_betrays_random_labels(group_size):
    rng, groups = np.random.default_rng(0), np.arange(1500 * group_size) // group_size
    X = pd.DataFrame({"key": rng.integers(500, size=1500).astype(str)[groups]}).radd("v")
    y = rng.integers(2, size=1500)[groups]
    encoded = TargetMeanEncoder(random_state=0).fit_transform(X, y, 1 + 4 * y, groups)
    assert all(abs(roc_auc_score(y, column) - 0.5) < 0.05 for column in encoded.T)


def test_ramps_fit_a_curve_of_any_scale_and_a_level_for_gaps_and_each_category():
    x = np.r_[np.arange(81.0), [np.nan] * 9]
    kind = np.array(["p", "q", None])[np.arange(90) % 3]
    y = np.nan_to_num(abs(x - 20), nan=-7) + (kind == "q") * 5
    X = pd.DataFrame({"x": x * 1e12, "kind": kind})
    model = make_pipeline(PiecewiseEncoder(), LinearRegression(tol=1e-12)).fit(X, y)
    assert_allclose(model.predict(X), y, atol=1e-6)
    assert_allclose(model.predict(pd.DataFrame({"x": [1e300], "kind": "p"})), 60)


@pytest.mark.parametrize("encoder", [PiecewiseEncoder(), TargetMeanEncoder("numbers")])
def test_pandas_polars_and_pickled_encoders_agree(encoder):
    table = TABLE.assign(day=pd.date_range("2020", periods=400))
    expected = sparse.csr_array(encoder.fit(table, TARGET).transform(table)).toarray()
    found = pickle.loads(pickle.dumps(encoder)).transform(pl.from_pandas(table))
    assert_array_equal(sparse.csr_array(found).toarray(), expected)


@pytest.mark.parametrize("encoder", [PiecewiseEncoder(), TargetMeanEncoder("numbers")])
def test_infinity_is_refused_by_the_columns_name(encoder):
    with pytest.raises(ValueError, match="column 'ratio' holds infinity"):
        encoder.fit(TABLE.assign(ratio=np.inf), TARGET)


def test_a_wide_sparse_table_keeps_the_column_that_tells_the_labels():
    y = np.arange(400) % 2
    noise = sparse.random_array((400, 5000), density=0.02, rng=0)
    X = sparse.hstack([noise, sparse.csr_array(y[:, np.newaxis] * 1e-3)], format="csr")
    encoded = TargetMeanEncoder().fit_transform(X, y)
    assert encoded.shape == (400, 300)
    assert_array_equal(encoded[:, -1], y * 1e-3)
