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


def losses(ensemble, predicted, y, scoring=None):
    """Squared, 0/1 or absolute losses of (rows, members, classes or outputs)."""
    if scoring == "accuracy":
        return (ensemble.classes_[predicted.argmax(axis=2)] != y[:, None]).astype(float)
    truth = y[:, None] == ensemble.classes_ if hasattr(ensemble, "classes_") else y
    misses = predicted - truth.reshape(len(y), 1, -1)
    return (np.abs(misses) if scoring == "neg_mean_absolute_error" else misses**2).sum(axis=2)


def ambiguity(ensemble, X, y, shares, sample_weight=None):
    members = estimates(ensemble, X)
    classify = hasattr(ensemble, "classes_")
    truth = (y[:, None] == ensemble.classes_ if classify else y).reshape(len(y), 1, -1)
    whole = (ensemble.predict_proba if classify else ensemble.predict)(X).reshape(truth.shape)
    pairs = (members, truth), (members, whole), (whole, truth)
    rows = [(((one - other) ** 2).sum(axis=2) * shares).sum(axis=1) for one, other in pairs]
    return np.average(rows, axis=1, weights=sample_weight)


def oob_curve(bag, X, y, weights, scoring=None):
    flags = left_out(bag, len(y))
    sums = (estimates(bag, X) * flags[..., None]).cumsum(axis=1)
    voters = flags.cumsum(axis=1)
    scored = weights[:, None] * (voters > 0)
    errors = losses(bag, sums / np.maximum(voters, 1)[..., None], y, scoring)
    return (errors * scored).sum(axis=0) / scored.sum(axis=0), scored.sum(axis=0) / weights.sum()


def oob_importance(bag, X, y, weights, n_repeats, seed, scoring=None):
    """Only the random permutations come from the library."""
    rises = np.zeros((len(bag), X.shape[1]))
    for member, flags in enumerate(left_out(bag, len(y)).T):
        rows = np.flatnonzero(flags & (weights > 0))
        before = losses(bag, estimates(bag, X[rows]), y[rows], scoring)[:, member]
        for repeat, column in np.ndindex(n_repeats, X.shape[1]):
            donors = _core.importance_shuffle(len(rows), seed, member, repeat)
            shuffled = X[rows]
            shuffled[:, column] = shuffled[donors, column]
            after = losses(bag, estimates(bag, shuffled), y[rows], scoring)[:, member]
            rises[member, column] += np.average(after - before, weights=weights[rows]) / n_repeats
    shares = np.abs(bag.estimator_weights_)
    mean = np.average(rises, axis=0, weights=shares)
    return mean, np.sqrt(np.average((rises - mean) ** 2, axis=0, weights=shares))


def intervals(bag, X, y, X_new, level):
    """For rows of equal weight, each left out by two members or more."""
    left = np.where(left_out(bag, len(y)), bag.predict_members(X), np.nan)
    residuals, deviations = y - np.nanmean(left, axis=1), np.nanstd(left, axis=1, ddof=1)

    def offsets(even, level, own):
        rank = math.floor((1 - Fraction(str(level))) / 2 * (len(y) + 1))
        scales = [even + (1 - even) * each / deviations.mean() for each in (deviations, own)]
        return np.outer(scales[1], np.sort(residuals / scales[0])[[rank - 1, -rank]])

    def interval_score(even):
        lower, upper = offsets(even, 0.9, deviations).T
        return np.mean(upper - lower + 20 * np.abs(residuals - residuals.clip(lower, upper)))

    new = bag.predict_members(X_new)
    even = min([1, 0.5, 0.25, 0.1, 0.05], key=interval_score)
    ends = new.mean(axis=1)[:, None] + offsets(even, level, new.std(axis=1, ddof=1))
    return ends.clip(0) if y.min() >= 0 else ends
