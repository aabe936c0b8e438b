"""Meinshausen's quantiles, from a weight for every training row."""

import numpy as np


def row_shares(bag, X_train, X, weights=1.0):
    """(rows, training rows): each training row's share of the leaves that a row reaches."""
    shares = np.zeros((len(X), len(X_train)))
    members = zip(bag, bag.estimators_samples_, bag.estimators_features_, strict=True)
    for (tree, sample, columns), weight in zip(members, bag.estimator_weights_, strict=True):
        together = tree.apply(X[:, columns])[:, None] == tree.apply(X_train[:, columns])
        mass = together * np.bincount(sample, minlength=len(X_train)) * weights
        shares += weight * mass / mass.sum(axis=1, keepdims=True)
    return shares / shares.sum(axis=1, keepdims=True)


def weighted_quantiles(y, shares, quantiles):
    """(rows, quantiles): the smallest target of positive share that reaches each quantile."""
    order = np.argsort(y)
    shares = shares[:, order]
    reached = shares.cumsum(axis=1)[:, None] >= np.reshape(quantiles, (-1, 1)) - 1e-10
    return y[order][(reached & (shares[:, None] > 0)).argmax(axis=2)]
