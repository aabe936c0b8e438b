"""Votes and means in plain NumPy.

Sums run in the weights' type, so weights made of `Fraction` objects give exact answers.
"""

import numpy as np


def weighted_sum(values, weights=None):
    if weights is None:
        return values.sum(axis=1)
    if weights.ndim == 1 and values.dtype == weights.dtype:
        if values.ndim == 2:
            return values @ weights
        if values.flags.c_contiguous:
            return weights @ values
    return np.einsum("rm...,m->r..." if weights.ndim == 1 else "rm...,rm->r...", values, weights)


def weighted_mean(values, weights=None):
    mass = values.shape[1] if weights is None else weights.sum(axis=-1)
    return (weighted_sum(values, weights).T / mass).T


def sign_vote(votes, weights=None):
    return np.where(weighted_sum(votes, weights) > 0, np.int8(1), np.int8(-1))


def vote_totals(labels, classes, weights=None):
    return np.stack([weighted_sum(labels == label, weights) for label in classes], axis=1)


def plurality_vote(labels, weights=None, classes=None):
    classes = np.unique(labels) if classes is None else classes
    return classes[vote_totals(labels, classes, weights).argmax(axis=1)]
