import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from bagblend.rules import Best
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


def test_a_fit_never_limits_the_blas_threads_of_the_process():
    seen = []

    def spy(y_true, y_pred):
        seen.append(threadpool_info())
        return np.abs(y_true - y_pred).mean()

    with threadpool_limits(2, user_api="blas"):
        Best(spy).fit(*numbers(20, 2))
        assert all(info == threadpool_info() for info in seen)
    assert seen
