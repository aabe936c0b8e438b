"""Sparse input gives the model and the predictions of the dense table, and is never made dense."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import HashingVectorizer

import bagblend as bb
from strategies import forcing


def table(n_rows=500, seed=0):
    """Rare counts, signed and missing values, and a column each that is full, empty and a copy."""
    rng = np.random.default_rng(seed)
    X = rng.integers(1, 4, (n_rows, 60)) * (rng.random((n_rows, 60)) < np.geomspace(0.3, 0.01, 60))
    X = X.astype(float)
    X[:, 3:6] *= rng.normal(size=(n_rows, 3))
    X[:, 5:9][rng.random((n_rows, 4)) < 0.03] = np.nan
    X[:, 0], X[:, 1], X[:, 2] = rng.normal(size=n_rows), 0, X[:, 20]
    target = np.nan_to_num(X[:, 3:], nan=2) @ rng.normal(size=57) + X[:, 0] / 3
    return X, target + rng.normal(size=n_rows)


X, TARGET = table()
NEW = table(150, seed=1)[0]
TWO, FOUR = TARGET > 0, np.digitize(TARGET, [-2, 0, 2])

LEARNERS = [
    (bb.StumpClassifier("error"), FOUR),
    (bb.StumpRegressor(), TARGET),
    (bb.TreeClassifier(), TWO),
    (bb.TreeClassifier(max_features=2), FOUR),
    (bb.TreeClassifier("entropy", max_features="sqrt", min_samples_leaf=3), FOUR),
    (bb.TreeClassifier(splitter="random", max_features="sqrt"), TWO),
    (bb.TreeClassifier(max_leaf_nodes=30, class_weight="balanced"), FOUR),
    (bb.TreeClassifier(monotonic_cst=[1, 0, -1] + [0] * 57, ccp_alpha=0.002), TWO),
    (bb.TreeRegressor(), TARGET),
    (bb.TreeRegressor(max_features=0.2, min_samples_leaf=4), np.exp(3 * TARGET)),
    (bb.TreeRegressor(splitter="random", min_impurity_decrease=0.01), TARGET),
    (bb.TreeRegressor(max_leaf_nodes=40, min_weight_fraction_leaf=0.004), TWO),
    (bb.TreeRegressor("poisson", max_features=9), FOUR),
]


def bag_of(learner, **options):
    kind = bb.BaggingRegressor if "Regressor" in type(learner).__name__ else bb.BaggingClassifier
    return kind(learner, 3, random_state=0, **options)


def trees_of(bag):
    return [tree.to_text(None) for tree in bag.estimators_], bag.feature_importances_.tolist()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("learner", "y"), LEARNERS, ids=lambda value: str(value)[:70])
def test_the_trees_are_those_of_the_dense_table(learner, y, weighted):
    options = {"max_samples": 0.8, "bootstrap": False} if weighted else {}
    bag, weights = bag_of(learner, **options), np.arange(500) % 7 / 3 if weighted else None
    dense = trees_of(clone(bag).fit(X, y, weights))
    assert trees_of(bag.fit(sparse.csr_array(X), y, weights)) == dense


@pytest.mark.parametrize("strategies", [(), ("sparse_rows",), ("small_side",)], ids=str)
@pytest.mark.parametrize("index", [2, 3, 5, 8, 9])
def test_each_way_to_grow_gives_those_trees(index, strategies):
    learner, y = LEARNERS[index]
    bag = bag_of(learner, max_features=50, bootstrap_features=True)
    dense = trees_of(clone(bag).fit(X, y))
    with forcing(*strategies):
        bag.fit(sparse.csr_array(X), y)
    assert trees_of(bag) == dense


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "strategies", [(), ("forest_layout",), ("forest_layout", "row_masks")], ids=str
)
@pytest.mark.parametrize("index", [2, 4, 8])
def test_each_way_to_predict_gives_the_dense_answers(index, strategies, dtype):
    learner, y = LEARNERS[index]
    bag, rows = bag_of(learner).fit(X, y), NEW.astype(dtype)
    method = "predict_proba" if hasattr(bag, "classes_") else "predict"
    with forcing(*strategies):
        found = (
            getattr(bag, method)(sparse.csr_array(rows)),
            bag.predict_members(sparse.csr_array(rows)),
        )
    assert_array_equal(found[0], getattr(bag, method)(rows))
    assert_array_equal(found[1], bag.predict_members(rows))


def test_stumps_predict_and_diagnostics_agree_with_the_dense_table():
    for learner in (bb.StumpRegressor(), bb.TreeRegressor(max_depth=6)):
        bag = bb.BaggingRegressor(learner, 40, max_features=9, oob_score=True, random_state=0)
        dense, rows = clone(bag).fit(X, TARGET), sparse.csc_array(X)
        assert_array_equal(bag.fit(rows, TARGET).oob_prediction_, dense.oob_prediction_)
        assert_array_equal(bag.predict(sparse.csr_array(NEW)), dense.predict(NEW))
        for measure in (
            bb.diagnostics.oob_importance,
            bb.diagnostics.oob_curve,
            bb.diagnostics.ambiguity,
        ):
            assert_array_equal(measure(bag, rows, TARGET)[1], measure(dense, X, TARGET)[1])


def untidy(values):
    """Columns in falling order, each value in two halves, stored zeros and 64-bit indices."""
    n_rows, n_columns = values.shape
    indices = np.tile(np.arange(n_columns)[::-1].repeat(2), n_rows)
    starts = np.arange(n_rows + 1) * 2 * n_columns
    return sparse.csr_array((values[:, ::-1].repeat(2) / 2, indices, starts), shape=values.shape)


@pytest.mark.parametrize(
    "convert",
    [
        sparse.csc_matrix,
        sparse.coo_array,
        untidy,
        lambda values: sparse.lil_array(values.astype(np.int8)),
        lambda values: pd.DataFrame(values).astype(pd.SparseDtype(float, 0)),
    ],
)
def test_any_sparse_container_is_taken_and_left_unchanged(convert):
    counts, bag = X[:, 9:], bag_of(bb.TreeClassifier())
    rows = convert(counts)
    before = getattr(rows, "nnz", None)
    assert_array_equal(
        bag.fit(rows, TWO).predict_proba(rows), clone(bag).fit(counts, TWO).predict_proba(counts)
    )
    assert getattr(rows, "nnz", None) == before


def test_a_million_hashed_columns_are_an_ordinary_job():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=3000)
    words = rng.integers(300, size=(3000, 8))
    texts = [
        f"{['calm', 'urgent'][k]} " + " ".join(f"w{n}" for n in row)
        for k, row in zip(y, words, strict=True)
    ]
    features = HashingVectorizer().transform(texts)
    bag = bb.BaggingClassifier(n_estimators=3, oob_score=True, random_state=0)
    tracemalloc.start()
    bag.fit(features[:2500], y[:2500])
    score, peak = bag.score(features[2500:], y[2500:]), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (features.shape[1], score, bag.oob_score_) == (2**20, 1, 1)
    assert peak < 2**26


def test_a_matrix_with_no_values_gives_a_single_leaf():
    empty = sparse.csr_array((20, 5))
    tree = bb.TreeRegressor(max_features=1).fit(empty, np.arange(20.0))
    assert tree.predict(empty[:1]) == 9.5


def test_infinity_and_a_broken_matrix_are_refused():
    rows = sparse.csr_array(np.where(np.isnan(X), np.inf, X))
    with pytest.raises(ValueError, match=r"column 5 has .* infinite"):
        bb.TreeClassifier().fit(rows, TWO)
    rows = sparse.csr_array(X)
    rows.indices[-1] = 60
    with pytest.raises(ValueError, match="indices in row 499"):
        bb.TreeClassifier().fit(rows, TWO)
