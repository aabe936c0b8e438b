"""The kernels beside the best plain NumPy."""

from functools import cache

import numpy as np
import pytest

from bagblend import kernels
from racing import Runner
from reference import bootstrap
from reference import reductions as reference

SHAPE = (200_000, 1_000)


@cache
def weights(members):
    return np.random.default_rng(0).random(members)


def random_codes(classes, shape, order):
    drawn_shape = shape if order == "C" else shape[::-1]
    codes = np.random.default_rng(1).integers(classes, size=drawn_shape, dtype=np.int8)
    return codes if order == "C" else codes.T


def agreement_with(expected):
    """The share of rows on which a result matches the float64 reference."""
    return lambda result: np.isclose(result, expected, rtol=1e-12, atol=0).mean()


def test_bootstrap_indices(race):
    race(
        Runner("bagblend", lambda: kernels.bootstrap_indices(100_000, 1_000, random_state=0)),
        Runner("Generator.integers", lambda: bootstrap.bootstrap_indices(100_000, 1_000)),
        target=2.5,
    )


def test_bootstrap_counts(race):
    race(
        Runner("bagblend", lambda: kernels.bootstrap_counts(100_000, 300, random_state=0)),
        Runner("integers, bincount", lambda: bootstrap.bootstrap_counts(100_000, 300)),
    )


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("shape", "target"), [(SHAPE, 6), ((2_000_000, 25), None)], ids=str)
def test_weighted_sign_vote(race, shape, target, order):
    votes, alpha = 2 * random_codes(2, shape, order) - 1, weights(shape[1])
    narrow = alpha.astype(np.float32)
    score = agreement_with(reference.sign_vote(votes, alpha))
    race(
        Runner("bagblend", lambda: kernels.sign_vote(votes, alpha), score=score),
        Runner("einsum, float32", lambda: reference.sign_vote(votes, narrow), score=score),
        Runner("einsum, float64", lambda: reference.sign_vote(votes, alpha), score=score),
        target=target,
    )


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("classes", [3, 26])
def test_weighted_plurality_vote(race, classes, order):
    labels, alpha = random_codes(classes, (100_000, 200), order), weights(200)
    known = np.arange(classes, dtype=np.int8)
    score = agreement_with(reference.plurality_vote(labels, alpha, known))
    race(
        Runner("bagblend", lambda: kernels.plurality_vote(labels, alpha), score=score),
        Runner("einsum", lambda: reference.plurality_vote(labels, alpha, known), score=score),
    )


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("shape", "target"),
    [(SHAPE, 0.87), ((2_000_000, 5), None), ((100_000, 50, 3), None), ((20_000, 50, 26), None)],
    ids=str,
)
def test_weighted_mean(race, shape, target, order):
    values, alpha = random_codes(100, shape, order).astype(np.float32), weights(shape[1])
    narrow = alpha.astype(np.float32)
    score = agreement_with(reference.weighted_mean(values, alpha))
    race(
        Runner("bagblend", lambda: kernels.weighted_mean(values, alpha), score=score),
        Runner("BLAS, float32 sums", lambda: reference.weighted_mean(values, narrow), score=score),
        target=target,
    )
