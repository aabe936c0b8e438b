import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from bagblend.rules import Linear
from bagblend.rules._gram import grams_by_fold
from reference.predictions import numbers


@pytest.mark.parametrize("layout", ["C", "F", "reversed"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(1, 1), (97, 22), (300, 23), (15_000, 49)])
def test_gram_matrices_equal_numpys_for_any_thread_count(shape, dtype, layout):
    rng = np.random.default_rng(0)
    values = rng.normal(size=shape).astype(dtype)
    values = values[::-1] if layout == "reversed" else np.asarray(values, order=layout)
    basis, lines = rng.normal(size=(shape[0], 2)), rng.normal(size=(2, shape[1]))
    weights, folds = rng.random(shape[0]), rng.integers(3, size=shape[0])
    one, three = (
        grams_by_fold(values, weights, folds, 3, threads, scale=0.5, basis=basis, lines=lines)
        for threads in (1, 3)
    )
    rows = np.hstack([0.5 * values - basis @ lines, basis])
    expected = [rows.T * (weights * (folds == fold)) @ rows for fold in range(3)]
    assert_allclose(one, expected, atol=1e-9)
    assert_array_equal(one, three)


def test_blas_threads_change_no_bit_and_are_left_as_they_were():
    P, y = numbers(600, 300)
    weights = []
    for threads in (1, 2):
        with threadpool_limits(threads, user_api="blas"):
            before = threadpool_info()
            weights.append(Linear(False, l2=0.1).fit(P, y).weights_)
            assert threadpool_info() == before
    assert_array_equal(*weights)
