"""Generated members' predictions, for tests and benchmarks of the rules."""

import numpy as np
from scipy.special import softmax


def numbers(n_rows=300, n_members=6, seed=0):
    """Return (rows, members) predictions with shared and own errors, and their target."""
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=n_rows)
    P = rng.standard_normal((n_rows, n_members))
    P *= rng.uniform(0.2, 1.0, n_members)
    P += rng.normal(size=(n_rows, 3)) @ rng.uniform(0, 0.4, (3, n_members))
    P += signal[:, np.newaxis]
    return P, signal + 0.3 * rng.normal(size=n_rows)


def probabilities(n_rows=300, n_members=5, n_classes=3, seed=0):
    """Return (rows, members, classes) probabilities of varying quality, and the labels."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_rows) % n_classes
    skill = rng.uniform(0.0, 1.5, (n_members, 1))
    scores = rng.standard_normal((n_rows, n_members, n_classes))
    scores += rng.normal(size=(n_rows, 1, n_classes)) + skill * np.eye(n_classes)[y, np.newaxis]
    return softmax(scores, axis=2), y


def noisy_probabilities(n_rows, n_members, n_classes):
    """The same for labels that no blend can separate, however many members it has."""
    rng = np.random.default_rng(0)
    truth = 1.5 * rng.normal(size=(n_rows, 1, n_classes))
    y = (truth[:, 0] + rng.gumbel(size=(n_rows, n_classes))).argmax(axis=1)
    scores = rng.standard_normal((n_rows, n_members, n_classes))
    scores *= rng.uniform(0.2, 1.0, (n_members, 1))
    scores += rng.uniform(0, 0.4, (n_members, 3)) @ rng.normal(size=(n_rows, 3, n_classes))
    scores += rng.uniform(0.5, 1.2, (n_members, 1)) * truth
    return softmax(scores, axis=2), y
