"""The out-of-bag error against the number of members."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bagblend import _core
from bagblend._bagging.base import Bagging
from bagblend._execution import native_threads
from bagblend._scoring import Scoring
from bagblend.diagnostics._ensembles import Floats
from bagblend.diagnostics._training_rows import TrainingRows, on_few_rows, too_few_rows


class Curve(NamedTuple):
    """The out-of-bag error of a bag's first member, its first two, and so on.

    Attributes
    ----------
    n_members : ndarray of shape (n_members,)
        1, 2, 3, ...
    error : ndarray of shape (n_members,)
        Over the rows that one of those members left out; NaN while there are none.
    scored : ndarray of shape (n_members,)
        Those rows' share of the data, by weight.
    metric : str
        What the error is, such as "Brier score", "mean squared error" or "1 - roc_auc".
    """

    n_members: NDArray[np.intp]
    error: Floats
    scored: Floats
    metric: str


def oob_curve(bag: Bagging, X: Any, y: ArrayLike, *, scoring: Scoring | None = None) -> Curve:
    """Trace the out-of-bag error of the plain average as members are added, from one fitted bag.

    Rows count by the ``sample_weight`` of the fit.

    Parameters
    ----------
    bag : fitted BaggingClassifier or BaggingRegressor
        Its members may be native or another library's.
    X : array, sparse matrix or frame of shape (n_rows, n_columns)
        The training rows, in the same order. Any others are an error.
    y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        Their labels or targets.
    scoring : str or callable, optional
        A scikit-learn metric's name, a scorer, or a function ``metric(y_true, y_pred)``. By
        default the error is the squared error summed over outputs, or for classes the Brier score
        summed over them. Otherwise it is the loss for a name that starts with "neg_", 1 less the
        score for another name, and the negated score for a callable.

    Returns
    -------
    Curve

    Examples
    --------
    >>> import bagblend as bb
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> bag = bb.BaggingClassifier(n_estimators=50, random_state=0).fit(X, y)
    >>> curve = bb.diagnostics.oob_curve(bag, X, y)
    >>> curve.metric, curve.error.shape
    ('Brier score', (50,))
    """
    rows = TrainingRows(bag, X, y, scoring)
    if native := rows.for_core():
        error, scored = _core.out_of_bag_curve(*native, native_threads(bag.n_jobs))
    else:
        with on_few_rows():
            error, scored = _trace(rows)
    if not scored[-1]:
        raise too_few_rows()
    return Curve(np.arange(1, len(error) + 1), error, scored, rows.metric)


def _trace(rows: TrainingRows) -> tuple[Floats, Floats]:
    members, weights = rows.members, rows.weights
    error, scored = np.full(len(members), np.nan), np.zeros(len(members))
    for index, sums in enumerate(members.running_out_of_bag(rows.prepared, rows.bag.n_jobs)):
        means = sums.means()
        known = np.flatnonzero(~np.isnan(means[:, 0]))
        if known.size:
            error[index] = rows.error(means[known].reshape(-1, *members.output_shape), known)
            scored[index] = weights[known].sum() / weights.sum()
    return error, scored
