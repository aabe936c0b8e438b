"""Blending rules in plain NumPy and SciPy."""

import numpy as np
from scipy import optimize
from scipy.special import log_softmax


def greedy(predictions, score, n_steps=100):
    """Forward selection with replacement, by calling ``score`` on every candidate blend."""
    total, chosen, scores = 0.0, [], []
    for size in range(1, n_steps + 1):
        blends = [(total + member) / size for member in np.moveaxis(predictions, 1, 0)]
        step = np.round([score(blend) for blend in blends], 12)
        chosen.append(step.argmax())
        scores.append(step.max())
        total = total + predictions[:, chosen[-1]]
    return _shares(chosen, scores, predictions.shape[1])


def greedy_squared_error(predictions, y, n_steps=100):
    """The same for squared error, with one matrix-vector product a step."""
    errors = predictions - y[:, np.newaxis]
    squares = np.einsum("ij,ij->j", errors, errors)
    total, chosen, scores = np.zeros(len(y)), [], []
    for size in range(1, n_steps + 1):
        step = -(total @ total + 2 * (total @ errors) + squares) / size**2
        chosen.append(step.argmax())
        scores.append(step.max())
        total += errors[:, chosen[-1]]
    return _shares(chosen, scores, predictions.shape[1])


def softmax_weights(evidence, y, l2, positive=True):
    """Weights of least penalised log loss for (rows, members, classes) ``evidence``."""
    n_members = evidence.shape[1]

    def loss(weights):
        logs = log_softmax(np.einsum("itk,t->ik", evidence, weights), axis=1)
        return -logs[np.arange(len(y)), y].mean() + l2 * ((weights - 1 / n_members) ** 2).sum()

    bounds = [(0 if positive else None, None)] * n_members
    return optimize.minimize(loss, np.zeros(n_members), bounds=bounds, method="SLSQP", tol=1e-14).x


def _shares(chosen, scores, n_members):
    best = chosen[: np.argmax(scores) + 1]
    return np.bincount(best, minlength=n_members) / len(best)
