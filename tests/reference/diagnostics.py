"""The diagnostics by their definitions, from a table of every member's prediction."""

import math
from fractions import Fraction

import numpy as np

from bagblend import _core


def estimates(ensemble, X):
    """(rows, members, classes or outputs), with votes as one-hot rows."""
    outputs = ensemble.predict_members(X)
    if hasattr(ensemble, "classes_") and outputs.ndim == 2:
        return (outputs[..., None] == ensemble.classes_).astype(float)
    return np.atleast_3d(outputs)


def left_out(bag, n_rows):
    """(rows, members) flags."""
    return np.array([~np.isin(np.arange(n_rows), rows) for rows in bag.estimators_samples_]).T


def losses(ensemble, predicted, y):
    """0/1 or squared losses of (rows, members, classes or outputs)."""
    if hasattr(ensemble, "classes_"):
        return (ensemble.classes_[predicted.argmax(axis=2)] != y[:, None]).astype(float)
    return ((predicted - y.reshape(len(y), 1, -1)) ** 2).sum(axis=2)


def ambiguity(ensemble, X, y, shares, sample_weight=None):
    members = estimates(ensemble, X)
    classify = hasattr(ensemble, "classes_")
    truth = (y[:, None] == ensemble.classes_ if classify else y).reshape(len(y), 1, -1)
    whole = (ensemble.predict_proba if classify else ensemble.predict)(X).reshape(truth.shape)
    pairs = (members, truth), (members, whole), (whole, truth)
    rows = [(((one - other) ** 2).sum(axis=2) * shares).sum(axis=1) for one, other in pairs]
    return np.average(rows, axis=1, weights=sample_weight)


def oob_curve(bag, X, y, weights):
    flags = left_out(bag, len(y))
    sums = (estimates(bag, X) * flags[..., None]).cumsum(axis=1)
    voters = flags.cumsum(axis=1)
    scored = weights[:, None] * (voters > 0)
    errors = losses(bag, sums / np.maximum(voters, 1)[..., None], y)
    return (errors * scored).sum(axis=0) / scored.sum(axis=0), scored.sum(axis=0) / weights.sum()


def oob_importance(bag, X, y, weights, n_repeats, seed):
    """Only the random permutations come from the library."""
    rises = np.zeros((len(bag), X.shape[1]))
    for member, flags in enumerate(left_out(bag, len(y)).T):
        rows = np.flatnonzero(flags & (weights > 0))
        before = losses(bag, estimates(bag, X[rows]), y[rows])[:, member]
        for repeat, column in np.ndindex(n_repeats, X.shape[1]):
            donors = _core.importance_shuffle(len(rows), seed, member, repeat)
            shuffled = X[rows]
            shuffled[:, column] = shuffled[donors, column]
            after = losses(bag, estimates(bag, shuffled), y[rows])[:, member]
            rises[member, column] += np.average(after - before, weights=weights[rows]) / n_repeats
    return rises.mean(axis=0), rises.std(axis=0)


def jackknife_intervals(bag, y, X_new, level):
    flags = left_out(bag, len(y))
    scored = flags.any(axis=1)
    residuals = np.abs(y - bag.oob_prediction_)[scored]
    means = bag.predict_members(X_new) @ (flags[scored].T / flags[scored].sum(axis=1))
    covered = math.ceil(Fraction(str(level)) * (len(residuals) + 1))
    lower = np.partition(means - residuals, -covered)[:, -covered]
    return np.column_stack([lower, np.partition(means + residuals, covered - 1)[:, covered - 1]])
