"""The serving layout of a forest against its plain trees, walked in NumPy."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bagblend import _core
from reference.forest import grow, walk_all


def predict(bag, X, threads=0):
    if bag.n_classes:
        return bag.predict_scores(X, threads)
    return bag.predict_values(X, threads)[:, None]


def assert_predicts_as_its_plain_trees(bag, X):
    values = walk_all(bag, X)
    assert_array_equal(bag.member_outputs(X, 0).reshape(values.shape), values)
    assert_allclose(predict(bag, X), values.mean(axis=1), rtol=1e-13, atol=1e-15)


FORESTS = {
    "two classes": (2, {}),
    "regression": (0, {}),
    "shallow regression": (0, {"max_depth": 3}),
    "just past the top levels": (2, {"max_depth": 7}),
    "nearly full": (0, {"max_depth": 10}),
    "mixed leaves": (3, {"min_samples_leaf": 5}),
    "many classes": (27, {}),
    "many classes, shallow": (27, {"max_depth": 4}),
    "many classes, mixed leaves": (300, {"min_samples_leaf": 3}),
    "a few columns each": (3, {"sampling": _core.Sampling(columns=2), "members": 3}),
    "some trees are one leaf": (2, {"sampling": _core.Sampling(size=4), "members": 40}),
}
CLASSIFIERS = [name for name, (classes, _) in FORESTS.items() if classes]


@cache
def forest(name):
    """A bag and new float32 rows for it, of which only the first hundred have missing values."""
    classes, options = FORESTS[name]
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2400, 9)).astype(np.float32)
    X[:, 1] = np.round(3 * X[:, 1])
    y = X[:, 0] + X[:, 1] / 3 + rng.normal(size=len(X))
    if classes:
        y = y.argsort().argsort() * classes // len(y)
    X[:1600][rng.random((1600, 9)) < 0.1] = np.nan
    return grow(X[:1500], y[:1500], **options), X[1500:]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", FORESTS)
def test_a_forest_predicts_as_its_plain_trees(name, dtype):
    bag, X = forest(name)
    assert_predicts_as_its_plain_trees(bag, X.astype(dtype))


@pytest.mark.parametrize("name", FORESTS)
def test_a_row_has_the_same_bits_in_any_block_type_order_and_thread_count(name):
    bag, X = forest(name)
    expected = predict(bag, X, 1)
    for held in [X, X.astype(np.float64), np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2]]:
        for first in [0, 100]:
            for count in [1, 3, 4, 15, 17, 63, 64, 65, 67, 131, 800]:
                rows = slice(first, first + count)
                assert_array_equal(predict(bag, held[rows], 1), expected[rows])
    assert_array_equal(predict(bag, np.tile(X, (11, 1)), 3), np.tile(expected, (11, 1)))


@pytest.mark.parametrize("voting", ["soft", "hard"])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_votes_and_log_probabilities_take_free_weights(name, voting):
    bag, X = forest(name)
    weights = np.random.default_rng(1).normal(size=bag.size)
    blended = bag.with_blend(_core.Blend(voting=voting, link="softmax", weights=weights))
    values = walk_all(bag, X)
    if voting == "hard":
        signals = np.arange(bag.n_classes) == values.argmax(axis=2, keepdims=True)
    else:
        signals = np.log(np.maximum(values / _core.PROBABILITY_FLOOR, 1))
    assert_allclose(predict(blended, X), np.einsum("rmk,m->rk", signals, weights), atol=1e-12)


@pytest.mark.parametrize(("name", "link"), [("mixed leaves", "softmax"), ("regression", "sum")])
def test_weights_that_overflow_are_refused_rather_than_giving_nan(name, link):
    bag, X = forest(name)
    blended = bag.with_blend(_core.Blend(link=link, weights=np.resize([1e308, -1e308], bag.size)))
    with pytest.raises(ValueError, match="overflows a double"):
        predict(blended, X)


@pytest.mark.parametrize("name", ["two classes", "shallow regression", "many classes, shallow"])
def test_members_answers_do_not_depend_on_the_size_of_the_table(name):
    classes, options = FORESTS[name]
    X = np.random.default_rng(4).normal(size=(2100, 3))
    y = np.arange(300) % classes if classes else X[:300, 0]
    bag = grow(X[:300], y, members=70, **options)
    values = walk_all(bag, X)
    assert_array_equal(bag.member_outputs(X, 0).reshape(values.shape), values)
    if classes:
        assert_array_equal(bag.member_votes(X, 0), values.argmax(axis=2))


@pytest.mark.parametrize("weights", [None, 0.9 ** np.arange(60), 1.1 ** np.arange(60)])
@pytest.mark.parametrize("voting", ["soft", "hard"])
@pytest.mark.parametrize("classes", [2, 5])
def test_stopping_early_never_changes_the_winner(classes, voting, weights):
    rng = np.random.default_rng(2)
    X = rng.normal(size=(6000, 4))
    y = np.digitize(X[:, 0] + rng.normal(size=len(X)) / 2, np.linspace(-1, 1, classes + 1)[1:-1])
    X[rng.random(X.shape) < 0.05] = np.nan
    bag = grow(X[:500], y[:500], members=60, min_samples_leaf=2)
    bag = bag.with_blend(_core.Blend(voting=voting, weights=weights))
    for rows in [X, X.astype(np.float32), np.nan_to_num(X)]:
        expected = bag.predict_probabilities(rows, 0).argmax(axis=1)
        assert_array_equal(bag.predict_classes(rows, 0), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("unit", "offset"),
    [(1, 0), (0.1, 0), (1, 1.7e9), (1e-46, 0), (1e-200, 0), (1e37, 0), (1e300, 0)],
)
def test_values_next_to_a_threshold_fall_on_the_right_side(unit, offset, dtype):
    steps = np.arange(-99.0, 101, 2)
    bag = grow((steps * unit + offset)[:, None], steps, members=3)
    nodes = [node for member in range(3) for node in _core.describe_tree(bag, member)]
    with np.errstate(over="ignore"):
        near = np.array([-0.0, 0.0] + [node.threshold for node in nodes if node.left], dtype)
    X = np.concatenate([near, np.nextafter(near, -np.inf), np.nextafter(near, np.inf)])
    assert_predicts_as_its_plain_trees(bag, X[np.isfinite(X), None])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_missing_is_told_from_the_largest_and_smallest_numbers(dtype):
    bag = grow(np.array([[7.0], [7], [np.nan], [np.nan], [8]] * 9), np.array([0, 0, 1, 1, 2] * 9))
    limits = np.finfo(dtype)
    X = np.array([[limits.min], [limits.max], [np.nan], [-np.nan]] * 8, dtype)
    assert_array_equal(bag.predict_classes(X, 0), [0, 2, 1, 1] * 8)


def test_a_chain_thousands_of_levels_deep_is_walked_to_its_end():
    X, y = np.arange(3000.0)[:, None], np.arange(3000) % 2
    bag = grow(X, y, members=2, sampling=_core.Sampling(with_replacement=False))
    assert max(node.depth for node in _core.describe_tree(bag, 0)) > 2000
    assert_array_equal(bag.predict_classes(X, 0), y)
    assert_array_equal(bag.member_votes(X, 0)[:, 0], y)


def test_float32_rows_work_where_links_outgrow_32_bits():
    # Over 2^12 columns in use and over 2^14 nodes in a tree take 33 bits.
    rng = np.random.default_rng(3)
    X = rng.integers(50, size=(8300, 4200), dtype=np.int8).astype(np.float32)
    every_row = _core.Sampling(with_replacement=False)
    bag = grow(X, rng.normal(size=len(X)), members=3, max_features=1, sampling=every_row)
    assert np.count_nonzero(bag.feature_importances()) > 2**12
    assert len(_core.describe_tree(bag, 0)) > 2**14
    assert_predicts_as_its_plain_trees(bag, X[:100] + np.float32(0.75))


def test_threads_can_share_a_forest_from_its_first_prediction():
    bag, X = forest("regression")
    for _ in range(20):
        fresh = bag.with_blend(_core.Blend(weights=np.ones(bag.size)))
        with ThreadPoolExecutor(4) as pool:
            for values in pool.map(predict, [fresh] * 4, [X, X.astype(np.float64)] * 2):
                assert_array_equal(values, predict(bag, X))
