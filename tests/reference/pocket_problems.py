"""Problems and short-hand calls that the pocket tests share."""

import numpy as np

from bagblend import _core


def problem(rows, columns, classes, noise=1.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    scores = X @ rng.normal(size=(columns, classes)) + noise * rng.normal(size=(rows, classes))
    y = scores.argmax(axis=1)
    if noise:
        y[:classes] = np.arange(classes)
    return X * rng.uniform(0.1, 10, columns) + rng.normal(size=columns), y


def fit(X, y, *, members=3, first_member=0, weights=None, sampling=None, threads=0, **options):
    options = {"max_updates": 200, "standardize": True, "fit_intercept": True} | options
    return _core.fit_bag(
        _core.Dataset(X, labels=y, weights=weights),
        _core.pocket(**options),
        members=members,
        first_member=first_member,
        seed=7,
        sampling=_core.Sampling(**(sampling or {})),
        threads=threads,
    )


def margins(bag, X):
    return np.array([_core.pocket_margins(bag, member, X, 0) for member in range(bag.size)])
