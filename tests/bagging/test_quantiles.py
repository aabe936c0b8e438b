"""Quantiles from the targets kept in the leaves."""

import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import Ridge

import bagblend as bb
from bagblend import _core
from reference.quantiles import row_shares, weighted_quantiles

QUANTILES = [0.95, 0, 0.05, 0.5, 0.5, 0.333, 1]

rng = np.random.default_rng(0)
X, X_NEW = rng.random((2, 200, 4))
Y = 3 * X[:, 0] + X[:, 1] * rng.normal(size=200)
WEIGHTS = rng.exponential(size=200) * (rng.random(200) > 0.1)

LEARNERS = {
    "full depth": bb.TreeRegressor(),
    "leaves of 5": bb.TreeRegressor(min_samples_leaf=5, max_features=2),
    "random splits": bb.TreeRegressor(splitter="random", max_leaf_nodes=9),
    "clipped leaves": bb.TreeRegressor(monotonic_cst=[1, 1, -1, 1]),
    "pruned": bb.TreeRegressor(ccp_alpha=0.01),
    "no split": bb.TreeRegressor(min_samples_leaf=500),
    "stumps": bb.StumpRegressor(),
}


def make_bag(learner=LEARNERS["leaves of 5"], members=20, **options):
    return bb.BaggingRegressor(learner, members, keep_targets=True, random_state=0, **options)


def assert_equals_reference(bag, X=X, y=Y, rows=X_NEW, weights=1.0):
    expected = weighted_quantiles(y, row_shares(bag, X, rows, weights), QUANTILES)
    assert_array_equal(bag.predict_quantiles(rows, QUANTILES), expected)


def with_blend(bag, **blend):
    bag._model = bag._members.with_blend(_core.Blend(**blend))
    return bag


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("y", [Y, Y.round()], ids=["distinct", "tied"])
def test_quantiles_equal_the_reference(name, y):
    assert_equals_reference(make_bag(LEARNERS[name]).fit(X, y), y=y)


@pytest.mark.parametrize("name", ["leaves of 5", "stumps"])
@pytest.mark.parametrize("bootstrap", [True, False])
def test_sample_weights_count_once(name, bootstrap):
    bag = make_bag(LEARNERS[name], bootstrap=bootstrap, max_samples=0.7, max_features=3)
    assert_equals_reference(bag.fit(X, Y, WEIGHTS), weights=1.0 if bootstrap else WEIGHTS)


def test_gaps_follow_the_splits():
    train, rows = (np.where(part[::-1] < 0.2, np.nan, part) for part in (X, X_NEW))
    assert_equals_reference(make_bag().fit(train, Y), train, rows=rows)


def test_sparse_rows_give_the_same_quantiles():
    train, rows = (np.where(part < 0.7, 0, part) for part in (X, X_NEW))
    bag = make_bag().fit(sparse.csr_array(train), Y)
    assert_equals_reference(bag, train, rows=rows)
    assert_array_equal(
        bag.predict_quantiles(sparse.csr_array(rows), 0.3), bag.predict_quantiles(rows, 0.3)
    )


def test_a_lone_leaf_gives_numpys_inverted_cdf():
    bag = make_bag(LEARNERS["no split"], 7, bootstrap=False).fit(X[:128], Y[:128])
    quantiles = np.arange(257) / 256
    expected = np.quantile(Y[:128], quantiles, method="inverted_cdf")
    assert_array_equal(bag.predict_quantiles(X[:1], quantiles)[0], expected)


def test_a_float32_quantile_means_its_decimal():
    bag = make_bag(LEARNERS["full depth"]).fit(X, Y)
    assert_array_equal(bag.predict_quantiles(X, np.float32(0.05)), bag.predict_quantiles(X, 0.05))


def test_learned_weights_weigh_the_members():
    bag = make_bag().fit(X, Y).fit_weights(X_NEW, 3 * X_NEW[:, 0], "greedy")
    assert len(set(bag.estimator_weights_)) > 2
    assert_equals_reference(bag)


def test_many_categories_do_not_leak_targets_into_the_quantiles():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"name": pd.Categorical(rng.integers(1000, size=4000))})
    y = rng.normal(size=4000)
    bag = make_bag(bb.TreeRegressor(min_samples_leaf=50)).fit(frame[:2000], y[:2000])
    low, high = bag.predict_quantiles(frame[2000:], [0.05, 0.95]).T
    assert 0.875 < np.mean((low <= y[2000:]) & (y[2000:] <= high)) < 0.925
    grid = (np.arange(1000) + 0.5) / 1000
    means = bag.predict_quantiles(frame[-30:], grid).mean(axis=1)
    assert_allclose(means, bag.predict(frame[-30:]), atol=0.005)


def test_keeping_targets_changes_no_prediction():
    plain = make_bag().set_params(keep_targets=False).fit(X, Y)
    assert_array_equal(make_bag().fit(X, Y).predict(X_NEW), plain.predict(X_NEW))


def test_each_output_is_a_bag_of_its_own():
    outputs = np.column_stack([Y, -(Y**2)])
    bag = make_bag().fit(X, outputs)
    alone = [make_bag().fit(X, y).predict_quantiles(X_NEW, QUANTILES) for y in outputs.T]
    assert_array_equal(bag.predict_quantiles(X_NEW, QUANTILES), np.stack(alone, axis=1))
    assert_array_equal(bag.predict_quantiles(X_NEW, 0.95), np.stack(alone, axis=1)[..., 0])


def test_threads_and_batches_change_no_bit():
    rows = np.random.default_rng(2).random((5000, 4))
    one, four = (make_bag(n_jobs=n_jobs).fit(X, Y) for n_jobs in (1, 4))
    expected = one.predict_quantiles(rows, QUANTILES)
    assert_array_equal(four.predict_quantiles(rows, QUANTILES), expected)
    assert_array_equal(four.predict_quantiles(rows[-1:], QUANTILES), expected[-1:])


def test_a_warm_start_equals_one_fit():
    grown = make_bag(members=8, warm_start=True).fit(X, Y).set_params(n_estimators=20).fit(X, Y)
    assert_equals_reference(grown)
    with pytest.raises(ValueError, match="keep_targets changed"):
        grown.set_params(n_estimators=30, keep_targets=False).fit(X, Y)


@pytest.mark.parametrize("name", ["full depth", "leaves of 5", "stumps"])
def test_targets_survive_a_file_and_a_pickle(name, tmp_path):
    bag = make_bag(LEARNERS[name], bootstrap=False, max_samples=0.7).fit(X, Y, WEIGHTS)
    bag.save(tmp_path / "model")
    for copy in (bb.load(tmp_path / "model"), pickle.loads(pickle.dumps(bag))):
        assert copy.keep_targets
        assert_array_equal(
            copy.predict_quantiles(X_NEW, QUANTILES), bag.predict_quantiles(X_NEW, QUANTILES)
        )


@pytest.mark.parametrize("kind", [bb.RandomForestRegressor, bb.ExtraTreesRegressor])
def test_forests_keep_targets_too(kind, tmp_path):
    kind(10, min_samples_leaf=3, keep_targets=True, random_state=0).fit(X, Y).save(tmp_path / "f")
    assert_equals_reference(bb.load(tmp_path / "f"))


def test_pure_leaves_take_no_room():
    bag = make_bag(LEARNERS["full depth"])
    kept = len(pickle.dumps(bag.fit(X, Y)))
    assert kept < 1.01 * len(pickle.dumps(bag.set_params(keep_targets=False).fit(X, Y)))


@pytest.mark.parametrize("quantiles", [0.5, QUANTILES])
@pytest.mark.parametrize("y", [Y, np.column_stack([Y, -Y])], ids=["one output", "two"])
def test_collections_are_predicted_lazily(quantiles, y):
    bag = make_bag().fit(X, y)
    expected = bag.predict_quantiles(X_NEW, quantiles)
    lazy = bag.predict_quantiles(da.from_array(X_NEW, chunks=(70, 4)), quantiles)
    assert lazy.shape == expected.shape
    assert_array_equal(lazy.compute(), expected)
    frame = dd.from_pandas(pd.DataFrame(X_NEW), npartitions=3)
    assert_array_equal(bag.predict_quantiles(frame, quantiles=quantiles).compute(), expected)


def test_a_fit_on_a_collection_keeps_targets():
    bag = make_bag(max_samples=100).fit(da.from_array(X, (50, 4)), da.from_array(Y, 50))
    assert np.isin(bag.predict_quantiles(X_NEW, QUANTILES), Y).all()


@pytest.mark.parametrize("quantiles", [[], 95, [-0.1], [np.nan], "median", [[0.5]], None, True])
def test_bad_quantiles_are_refused(quantiles):
    with pytest.raises(ValueError, match=r"quantile.*such as"):
        make_bag(members=2).fit(X, Y).predict_quantiles(X, quantiles)


def test_a_bag_without_targets_says_how_to_get_them():
    for learner in (None, Ridge()):
        with pytest.raises(ValueError, match="keep_targets=True"):
            bb.BaggingRegressor(learner, 2).fit(X, Y).predict_quantiles(X, 0.5)
    with pytest.raises(ValueError, match="keep_targets needs TreeRegressor or StumpRegressor"):
        make_bag(Ridge()).fit(X, Y)
    with pytest.raises(ValueError, match="keep_targets must be True or False"):
        make_bag().set_params(keep_targets="no").fit(X, Y)


@pytest.mark.parametrize(
    "blend", [{"weights": [2, -1]}, {"weights": [1, 1], "intercept": [1]}, {"weights": [0, 0]}]
)
def test_a_blend_that_is_no_average_is_refused(blend):
    bag = with_blend(make_bag(members=2).fit(X, Y), link="sum", **blend)
    with pytest.raises(ValueError, match="greedy"):
        bag.predict_quantiles(X, 0.5)
