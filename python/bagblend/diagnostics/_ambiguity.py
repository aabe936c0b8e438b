"""The ambiguity decomposition (Krogh and Vedelsby, 1995)."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_classifier

from bagblend import _core
from bagblend._bagging.base import Bagging
from bagblend._execution import native_threads
from bagblend._inputs import check_sample_weight, count_rows, take_rows
from bagblend._inputs.sparse import row_blocks
from bagblend._members import one_hot
from bagblend._native import NativeModel
from bagblend.diagnostics._ensembles import (
    Floats,
    check_ensemble,
    each_estimate,
    native_dataset,
    native_members,
    read_answers,
    require_like,
    squared_lengths,
)
from bagblend.rules import Conditional


class Ambiguity(NamedTuple):
    """Mean squared distances, for which ``member_error == spread + ensemble_error``.

    Attributes
    ----------
    member_error : float
        The members' errors, averaged by their weights.
    spread : float
        The members' distances from the ensemble, averaged likewise: what combining them gains.
    ensemble_error : float
        The ensemble's own error.
    """

    member_error: float
    spread: float
    ensemble_error: float


def ambiguity(
    ensemble: Any, X: Any, y: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> Ambiguity:
    """Split the members' mean error into their spread and the ensemble's error.

    The error is the squared error, summed over outputs if there are several. For classes it is the
    Brier score, summed over classes, of the members' probabilities or votes.

    Parameters
    ----------
    ensemble : fitted bag or blender
        It must be a weighted average of its members, which a linear blend or a stack is not.
    X : array, sparse matrix or frame of shape (n_rows, n_columns)
    y : array-like of shape (n_rows,) or (n_rows, n_outputs)
    sample_weight : array-like of shape (n_rows,), optional

    Returns
    -------
    Ambiguity
    """
    table = check_ensemble(ensemble, X)
    weights = check_sample_weight(sample_weight, count_rows(table))
    answers = read_answers(ensemble, table, y, weights)
    if weights is not None:
        kept = np.flatnonzero(weights)
        table, answers = take_rows(table, kept), answers[kept]
        weights = weights[kept] / weights.max()
    member_weights = _member_weights(ensemble, table)
    members = native_members(ensemble)
    if members is not None:
        parts = _decompose_in_core(members, table, answers, native_threads(ensemble.n_jobs))
    else:
        truth = one_hot(answers, len(ensemble.classes_)) if is_classifier(ensemble) else answers
        parts = decompose(zip(member_weights, each_estimate(ensemble, table), strict=True), truth)
    return Ambiguity(*np.average(parts, axis=1, weights=weights).tolist())


def decompose(members: Iterable[tuple[Any, Floats]], truth: Floats) -> Floats:
    """Return (3, n_rows), from each member's weight (one, or one a row) and its estimates.

    Welford's update needs one member at a time, and keeps a small spread beside a large error.
    """
    total, squares, spread = np.zeros((3, len(truth)))
    mean = np.zeros_like(truth)
    for weight, estimates in members:
        require_like(truth, estimates.shape)
        if not np.any(weight):
            continue
        errors = estimates - truth
        step = errors - mean
        total += weight
        share = weight / np.where(total > 0, total, 1)
        mean += (share * step.T).T
        spread += weight * (1 - share) * squared_lengths(step)
        squares += weight * squared_lengths(errors)
    return np.array([squares / total, spread / total, squared_lengths(mean)])


def _decompose_in_core(
    members: NativeModel, table: Any, answers: NDArray[Any], threads: int
) -> Floats:
    parts = np.empty((3, len(answers)))
    for block, rows in row_blocks(table):
        dataset = native_dataset(members, rows, answers[block])
        parts[:, block] = _core.ambiguity(members.bag, dataset, threads)
    return parts


def _member_weights(ensemble: Any, table: Any) -> Floats:
    """Return (n_members,), or (n_members, n_rows) for a conditional blend."""
    if isinstance(ensemble, Bagging):
        link, weights = ensemble._members.blend.link, ensemble.estimator_weights_
    elif isinstance(ensemble.rule_, Conditional):
        link, weights = "average", ensemble.rule_.member_weights(table).T
    else:
        link, weights = getattr(ensemble.rule_, "link_", "stack"), ensemble.weights_
    if link != "average":
        raise ValueError(
            "ambiguity needs a weighted average of the members, and the default linear rule, a "
            'stack or a negative weight gives none. Fit with rule="greedy", "best" or "uniform".'
        )
    return weights
