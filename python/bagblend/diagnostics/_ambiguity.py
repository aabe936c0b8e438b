"""The ambiguity decomposition (Krogh and Vedelsby, 1995)."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bagblend import _core
from bagblend._bagging.base import Bagging
from bagblend._execution import native_threads
from bagblend._inputs import check_sample_weight, count_rows, take_rows
from bagblend._inputs.sparse import row_blocks
from bagblend.diagnostics._ensembles import (
    Ensemble,
    Floats,
    check_ensemble,
    core_dataset,
    each_estimate,
    perfect_estimate,
    read_target,
    require_like,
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
    ensemble: Ensemble, X: Any, y: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> Ambiguity:
    """Split the members' mean error into their spread and the ensemble's error.

    The error is the squared error, summed over outputs if there are several. For classes it is the
    Brier score, summed over classes, of the members' probabilities or votes.

    Parameters
    ----------
    ensemble : fitted bag or blender
        It must be a weighted average of its members, which a linear blend or a stack is not.
    X : array, sparse matrix or frame of shape (n_rows, n_columns)
        The rows to predict, best held out of training.
    y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        Their labels or targets.
    sample_weight : array-like of shape (n_rows,), optional
        How much each row counts.

    Returns
    -------
    Ambiguity

    Examples
    --------
    >>> import bagblend as bb
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> bag = bb.BaggingClassifier(random_state=0).fit(X[::2], y[::2])
    >>> member_error, spread, ensemble_error = bb.diagnostics.ambiguity(bag, X[1::2], y[1::2])
    >>> round(member_error - spread, 9) == round(ensemble_error, 9)
    True
    """
    table = check_ensemble(ensemble, X)
    weights = check_sample_weight(sample_weight, count_rows(table))
    target = read_target(ensemble, table, y, weights)
    if weights is not None:
        kept = np.flatnonzero(weights)
        table, target = take_rows(table, kept), target[kept]
        weights = weights[kept] / weights.max()
    member_weights = _member_weights(ensemble, table)
    if isinstance(ensemble, Bagging) and (bag := ensemble._members.native_bag) is not None:
        parts = np.empty((3, len(target)))
        for block, rows in row_blocks(table):
            data = core_dataset(bag, ensemble._members.prepare(rows), target[block])
            parts[:, block] = _core.ambiguity(bag, data, native_threads(ensemble.n_jobs))
    else:
        members = zip(member_weights, each_estimate(ensemble, table), strict=True)
        parts = decompose(members, perfect_estimate(ensemble, target))
    return Ambiguity(*np.average(parts, axis=1, weights=weights).tolist())


def decompose(members: Iterable[tuple[float | Floats, Floats]], truth: Floats) -> Floats:
    """Return (3, n_rows), from each member's weight (one, or one per row) and its estimates."""

    def by_row(weight: float | Floats, estimates: Floats) -> tuple[Floats, Floats]:
        require_like(truth, estimates.shape)
        return np.broadcast_to(weight, len(truth)), estimates.reshape(len(truth), -1)

    rows = (by_row(*member) for member in members)
    return np.array(_core.ambiguity_of_outputs(rows, truth.reshape(len(truth), -1)))


def _member_weights(ensemble: Ensemble, table: Any) -> Floats:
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
