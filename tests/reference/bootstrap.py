"""Bootstrap samples in NumPy."""

import numpy as np


def bootstrap_indices(n_rows, n_bags, size=None, seed=0):
    """The baseline: NumPy's fastest way to draw the same kind of array."""
    shape = (n_bags, size or n_rows)
    return np.random.default_rng(seed).integers(n_rows, size=shape, dtype=np.int32)


def bootstrap_counts(n_rows, n_bags, size=None, seed=0):
    return counts_of(bootstrap_indices(n_rows, n_bags, size, seed), n_rows)


def counts_of(indices, n_rows):
    counts = np.empty((len(indices), n_rows), np.int32)
    for bag, rows in enumerate(indices):
        counts[bag] = np.bincount(rows, minlength=n_rows)
    return counts
