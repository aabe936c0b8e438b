import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bagblend import _core
from bagblend.kernels import (
    plurality_vote,
    sign_vote,
    weighted_mean,
)
from reference import reductions as reference

SHAPES = [(1, 1), (70, 2), (41, 7), (37, 8), (35, 17), (21, 77), (2, 300)]
WEIGHTINGS = ["none", "equal", "whole", "tenths", "wild", "per row", "wild per row"]
REDUCTIONS = [sign_vote, plurality_vote, weighted_mean]

exactly = np.vectorize(Fraction, otypes=[object])


def draw_weights(rng, kind, shape):
    """Weights that make many ties and near ties."""
    if kind == "none":
        return None
    choices = {"equal": [0.1], "whole": [0.0, 1, 2, 3]}.get(kind, [0.0, 0.1, 0.2, 0.3])
    if "wild" in kind:
        choices = [5e-324, 1e-200, 1.0, 1 + 2.0**-52, 1e308]
    weights = rng.choice(choices, shape if "per row" in kind else shape[1])
    weights[..., 0] = choices[-1]
    return weights


def exact_weights(weights, shape):
    return exactly(np.ones(shape[1]) if weights is None else weights)


def layouts(array):
    """The same values in C order, in Fortran order, with gaps, and backwards in memory."""
    if array is None:
        return [None]
    spaced = np.repeat(array, 2, axis=-1)[..., ::2]
    return [array, np.asfortranarray(array), spaced, array[::-1].copy()[::-1]]


def assert_same_in_every_layout(reduction, array, weights, expected):
    for laid_out in layouts(array):
        for laid_out_weights in layouts(weights)[:3]:
            assert_array_equal(reduction(laid_out, laid_out_weights), expected)


@pytest.mark.parametrize("kind", WEIGHTINGS)
@pytest.mark.parametrize("shape", SHAPES)
def test_sign_vote_is_the_sign_of_the_exact_sum(shape, kind):
    rng = np.random.default_rng(0)
    votes, weights = rng.choice([-1, 1], shape), draw_weights(rng, kind, shape)
    expected = reference.sign_vote(votes.astype(object), exact_weights(weights, shape))
    for dtype in ["i1", "i2", "i4", "i8", "f2", "f4", "f8", ">f8"]:
        assert_same_in_every_layout(sign_vote, votes.astype(dtype), weights, expected)


@pytest.mark.parametrize("kind", WEIGHTINGS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "classes",
    [
        np.array([-1, 1], "i1"),
        np.array([-128, 0, 127], "i1"),
        np.array([5, 6, 7], "i4"),
        np.arange(7),
        np.array([-(2**63), 0, 2**63 - 2, 2**63 - 1]),
    ],
    ids=str,
)
def test_plurality_vote_is_the_first_label_with_the_most_exact_weight(classes, shape, kind):
    rng = np.random.default_rng(1)
    labels, weights = rng.choice(classes, shape), draw_weights(rng, kind, shape)
    expected = reference.plurality_vote(labels, exact_weights(weights, shape))
    assert_same_in_every_layout(plurality_vote, labels, weights, expected)


@pytest.mark.parametrize("kind", WEIGHTINGS)
@pytest.mark.parametrize("shape", [*SHAPES, (19, 11, 1), (19, 11, 3), (5, 43, 19), (67, 43)])
def test_weighted_mean_has_float64_accuracy_and_the_same_bits_in_every_layout(shape, kind):
    rng = np.random.default_rng(2)
    values, weights = rng.random(shape, np.float32), draw_weights(rng, kind, shape[:2])
    means = weighted_mean(values, weights)
    expected = reference.weighted_mean(exactly(values.astype(float)), exact_weights(weights, shape))
    assert_allclose(means, expected.astype(float), rtol=1e-14, strict=True)
    for dtype in ["f4", "f8"]:
        assert_same_in_every_layout(weighted_mean, values.astype(dtype), weights, means)


@pytest.mark.parametrize("weight_shape", [(41,), (50, 41)])
@pytest.mark.parametrize("n_classes", [3, 9])
def test_sums_and_totals_take_free_weights(n_classes, weight_shape):
    rng = np.random.default_rng(3)
    weights = rng.normal(size=weight_shape)
    values, codes = rng.normal(size=(50, 41, n_classes)), rng.integers(n_classes, size=(50, 41))
    sums = _core.weighted_sum(values, weights, 0)
    totals = _core.vote_totals(codes, n_classes, weights, 0)
    assert_allclose(sums, reference.weighted_sum(values, weights), atol=1e-12)
    assert_allclose(totals, reference.vote_totals(codes, range(n_classes), weights), atol=1e-12)
    assert_same_in_every_layout(lambda v, w: _core.weighted_sum(v, w, 0), values, weights, sums)
    assert_same_in_every_layout(
        lambda c, w: _core.vote_totals(c, n_classes, w, 0), codes, weights, totals
    )


@pytest.mark.parametrize("shape", [(70_001, 67), (300, 301), (40, 5_001)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_large_input_is_right_on_any_number_of_threads(reduction, order, shape):
    rng = np.random.default_rng(4)
    votes = np.asarray(rng.integers(2, size=shape, dtype="i1") * 2 - 1, order=order)
    weights = rng.random(shape[1])
    alone = reduction(votes, weights, n_jobs=1)
    assert_allclose(alone, getattr(reference, reduction.__name__)(votes, weights), atol=1e-12)
    assert_array_equal(reduction(votes, weights, n_jobs=3), alone)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("reduction", "dtype"), [(sign_vote, "i1"), (plurality_vote, "i4"), (weighted_mean, "f4")]
)
def test_neither_order_is_copied(reduction, dtype, order):
    array = np.ones((1000, 1000), dtype, order)
    tracemalloc.start()
    reduction(array)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < array.nbytes / 10


@pytest.mark.parametrize("unit", [1e-200, 1e300])
@pytest.mark.parametrize("weight", [1e-200, 1e300])
@pytest.mark.parametrize("weights", [[1, 3], [[1, 3]]])
def test_a_mean_works_in_any_units(weights, weight, unit):
    mean = weighted_mean([[unit, 5 * unit]], np.multiply(weights, weight))
    assert_allclose(mean, [4 * unit], rtol=1e-15)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([["no", "yes"]]),
        np.array([["no", "yes"]], np.dtypes.StringDType()),
        np.array([[b"no", b"yes"]]),
        np.array([["no", "yes"]], object),
        np.array([[False, True]]),
        np.array([[0.25, 0.5]]),
        np.array([[-1, 1]], "f4"),
        np.array([[1, 200]], "u1"),
        np.array([[1, 2**64 - 1]], "u8"),
        np.array([["2020-01-01", "2021-01-01"]], "datetime64[D]"),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_plurality_vote_answers_in_the_labels_own_type(labels):
    rows = labels[0][np.array([[1, 1, 1, 0], [1, 1, 0, 0]])]
    assert_array_equal(plurality_vote(rows), labels[0, ::-1], strict=True)


@pytest.mark.parametrize(
    "hold", [list, pd.DataFrame, lambda rows: pd.DataFrame(rows).convert_dtypes(), pl.DataFrame]
)
def test_lists_and_frames_work(hold):
    # The tables are symmetric, since Polars reads a list of lists as columns.
    assert_array_equal(sign_vote(hold([[1, -1], [-1, -1]]), pd.Series([2, 1])), [1, -1])
    assert_array_equal(weighted_mean(hold([[1, 2], [2, 4]]), hold([[1, 1], [1, 3]])), [1.5, 3.5])
    assert list(plurality_vote(hold([["b", "a"], ["a", "c"]]), [1, 2])) == ["a", "c"]


@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize(
    ("array", "weights", "message"),
    [
        (np.ones((0, 2)), None, "empty"),
        (np.ones((2, 0)), None, "empty"),
        ([1, 1], None, r"shape \(n_rows, n_members\)"),
        ([[1, 1], [1]], None, "ragged"),
        (np.ma.array([[1, 1]], mask=[[0, 1]]), None, "masked"),
        ([[1, np.nan]], [1, 0], "(?i)nan"),
        ([[1, -np.inf]], None, "inf"),
        ([[1, None]], None, "(?i)nan|missing"),
        ([[1, pd.NA]], None, "missing"),
        ([[1, "1"]], None, "text"),
        ([[1, 1]], [1], "1 entries"),
        ([[1, 1]], np.ones((2, 2)), r"shape \(2, 2\)"),
        ([[1, 1]], 1.0, "weights must have shape"),
        ([[1, 1]], ["1", "2"], "text"),
        ([[1, 1]], [1, -1], "member 1 is negative"),
        ([[1, 1]], [1, np.nan], "member 1 is NaN"),
        ([[1, 1]], [0, 0], "all zero"),
        ([[1, 1], [1, 1]], [[1, 1], [2, -1]], "member 1 in row 1 is negative"),
        ([[1, 1], [1, 1]], [[1, 1], [np.inf, 1]], "member 0 in row 1 is infinite"),
        ([[1, 1], [1, 1]], [[1, 1], [0, 0]], "all zero in row 1"),
    ],
)
def test_bad_input_is_refused_with_its_cause(reduction, array, weights, message):
    with pytest.raises(ValueError, match=message):
        reduction(array, weights)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("reduction", "dtype", "bad"),
    [
        (sign_vote, "i1", 0),
        (sign_vote, "i1", -128),
        (sign_vote, "i8", 2**32 + 1),
        (sign_vote, "f4", np.nan),
        (sign_vote, "f8", 1 - 2.0**-53),
        (weighted_mean, "f4", np.inf),
    ],
)
def test_one_bad_entry_is_found_wherever_it_is(reduction, dtype, bad, order):
    for row, member in np.ndindex(19, 67):
        array = np.ones((19, 67), dtype, order)
        array[row, member] = bad
        with pytest.raises(ValueError, match=f"member {member} in row {row} is"):
            reduction(array)


def test_sums_and_totals_refuse_what_they_cannot_hold():
    for code in [-1, 2]:
        with pytest.raises(ValueError, match=f"holds {code}.*from 0 to 1"):
            _core.vote_totals(np.array([[0, code]]), 2, None, 0)
    with pytest.raises(ValueError, match="overflows"):
        _core.weighted_sum(np.full((1, 2), 1e308), None, 0)
