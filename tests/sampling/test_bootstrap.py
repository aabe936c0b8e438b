import numpy as np
import pytest
from scipy import stats

from bagblend import kernels
from reference.bootstrap import counts_of

# Seeds are fixed, so this is the chance that a sound generator was unlucky when a test was written.
UNLIKELY = 1e-4


def is_uniform(codes, cells):
    counts = np.bincount(np.ravel(codes), minlength=cells)
    return len(counts) == cells and UNLIKELY < stats.chisquare(counts).pvalue < 1 - UNLIKELY


@pytest.mark.parametrize("n_rows", [2, 7, 1000, 65_537])
def test_draws_are_uniform(n_rows):
    assert is_uniform(kernels.bootstrap_indices(n_rows, 50, size=20_000, random_state=0), n_rows)


def test_draws_are_uniform_where_multiplying_without_rejecting_is_biased():
    # 2**32 / n_rows is 8 / 3: without rejection, every third row would get 2 chances, not 3.
    draws = kernels.bootstrap_indices(3 * 2**29, 10, size=30_000, random_state=0)
    assert is_uniform(draws % 3, 3)
    assert is_uniform(draws // 2**24, 96)


@pytest.mark.parametrize("lag", [1, 2, 8, 16, 2048])
def test_draws_within_a_bag_are_independent(lag):
    draws = kernels.bootstrap_indices(10, 1, size=400_000, random_state=1)[0]
    assert is_uniform(10 * draws[:-lag] + draws[lag:], 100)


def test_neighbouring_members_are_independent():
    draws = kernels.bootstrap_indices(10, 40_000, size=3, random_state=2)
    assert is_uniform(10 * draws[::2] + draws[1::2], 100)


def test_neighbouring_seeds_share_no_bag():
    bags = [kernels.bootstrap_indices(10**9, 50, size=20, random_state=seed) for seed in range(50)]
    draws = np.concatenate(bags).ravel()
    assert len(np.unique(draws)) > len(draws) - 10


def test_a_bag_depends_on_the_seed_and_its_number_alone():
    few = kernels.bootstrap_indices(500, 3, random_state=5)
    np.testing.assert_array_equal(kernels.bootstrap_indices(500, 300, random_state=5)[:3], few)


@pytest.mark.parametrize(("n_rows", "size"), [(1, 1), (3, 5000), (1000, 7), (5000, None)])
def test_counts_are_the_same_bags_as_indices(n_rows, size):
    indices = kernels.bootstrap_indices(n_rows, 9, size=size, random_state=3)
    assert (indices.shape, indices.dtype) == ((9, size or n_rows), np.int32)
    counts = kernels.bootstrap_counts(n_rows, 9, size=size, random_state=3)
    np.testing.assert_array_equal(counts, counts_of(indices, n_rows))


@pytest.mark.parametrize("bad", [0, -1, 0.5, 2**31, 2**70])
@pytest.mark.parametrize("name", ["n_rows", "n_bags", "size"])
def test_impossible_sizes_are_refused(name, bad):
    with pytest.raises(ValueError, match=f"{name} must be an integer from 1"):
        kernels.bootstrap_indices(**{"n_rows": 5, "n_bags": 2, name: bad})


def test_a_table_beyond_any_memory_is_a_memory_error():
    with pytest.raises(MemoryError):
        kernels.bootstrap_indices(2**31 - 1, 2**31 - 1)
