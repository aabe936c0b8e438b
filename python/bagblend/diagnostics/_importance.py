"""Permutation importance on out-of-bag rows (Breiman, 2001)."""

from functools import partial
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import get_tags

from bagblend import _core
from bagblend._bagging.base import Bagging
from bagblend._execution import RandomState, native_threads, resolve_seed
from bagblend._inputs import take_rows
from bagblend._inputs.containers import is_frame
from bagblend._parameters import check_count
from bagblend._scoring import Scoring
from bagblend._tasks import map_in_threads
from bagblend.diagnostics._ensembles import Floats, column_names
from bagblend.diagnostics._training_rows import TrainingRows, on_few_rows, too_few_rows


class Importance(NamedTuple):
    """How much a member's out-of-bag error rises when each column is shuffled.

    Attributes
    ----------
    mean : ndarray of shape (n_columns,)
        The mean over the members.
    std : ndarray of shape (n_columns,)
        The standard deviation over the members.
    names : list of str
        The columns' names, or "x0", "x1", ...
    metric : str
        What the error is, such as "Brier score", "mean squared error" or "1 - roc_auc".
    """

    mean: Floats
    std: Floats
    names: list[str]
    metric: str


def oob_importance(
    bag: Bagging,
    X: Any,
    y: ArrayLike,
    *,
    scoring: Scoring | None = None,
    n_repeats: int = 1,
    random_state: RandomState = None,
) -> Importance:
    """Shuffle each column among the rows that a member left out, and measure its rise in error.

    Every member has shuffles of its own, in which no row keeps its value. Rows count by the
    ``sample_weight`` of the fit, and members by the size of their ``estimator_weights_``.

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
    n_repeats : int, default=1
        Shuffles per member and column.
    random_state : int, RandomState or Generator, optional
        Seeds the shuffles. By default, the bag's own seed.

    Returns
    -------
    Importance

    Examples
    --------
    >>> import bagblend as bb
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> bag = bb.BaggingClassifier(random_state=0).fit(X, y)
    >>> (bb.diagnostics.oob_importance(bag, X, y).mean > 0.1).tolist()
    [False, False, True, True]
    """
    n_repeats = check_count("n_repeats", n_repeats)
    rows = TrainingRows(bag, X, y, scoring)
    if len(getattr(rows.table, "shape", ())) < 2 or get_tags(bag).input_tags.pairwise:
        raise ValueError(
            "oob_importance shuffles columns of features, which documents and precomputed "
            "kernels do not have. Turn X into features before the bag."
        )
    seed = rows.members.plan.seed if random_state is None else resolve_seed(random_state)
    if native := rows.for_core():
        core_bag, data, loss = native
        mean, std, n_scored = _core.out_of_bag_importance(
            core_bag, data, n_repeats, seed, loss, native_threads(bag.n_jobs)
        )
        if not n_scored:
            raise too_few_rows()
    else:
        mean, std = _over_members(rows, n_repeats, seed)
    return Importance(mean, std, column_names(bag), rows.metric)


def _over_members(rows: TrainingRows, n_repeats: int, seed: int) -> tuple[Floats, Floats]:
    weights = np.abs(rows.bag.estimator_weights_)
    running = np.flatnonzero(weights)
    work = partial(_rises, rows, n_repeats, seed)
    with on_few_rows():
        rises = np.array(list(map_in_threads(work, running.tolist(), rows.bag.n_jobs)))
    scored = ~np.isnan(rises).any(axis=1)
    if not scored.any():
        raise too_few_rows()
    rises, weights = rises[scored], weights[running[scored]]
    mean = np.average(rises, axis=0, weights=weights)
    # The deviation squares errors that are squares already, so it is taken in their own unit.
    unit = np.abs(rises).max() or 1.0
    return mean, unit * np.sqrt(np.average(((rises - mean) / unit) ** 2, axis=0, weights=weights))


def _rises(rows: TrainingRows, n_repeats: int, seed: int, index: int) -> Floats:
    """Return each column's rise in one member's error, or NaN if it left out too few rows."""
    plan, left_out = rows.members.plan, rows.members.left_out_rows(index)
    rises = np.zeros(plan.n_columns)
    if len(left_out) < 2:
        return rises + np.nan
    predict, table = rows.members.member_predictor(index, 1), take_rows(rows.prepared, left_out)
    before = rows.error(predict(table), left_out)
    for repeat in range(n_repeats):
        donors = _core.importance_shuffle(len(left_out), seed, index, repeat).astype(np.intp)
        for column in np.unique(plan.columns(index)).tolist():
            after = rows.error(predict(_shuffled(table, column, donors)), left_out)
            rises[column] += (after - before) / n_repeats
    return rises


def _shuffled(table: Any, column: int, donors: NDArray[np.intp]) -> Any:
    """Return a copy of ``table`` in which row i has row ``donors[i]``'s value in one column."""
    if sparse.issparse(table):
        parts = table[:, :column], table[:, [column]][donors], table[:, column + 1 :]
        return sparse.hstack(parts, format=table.format)
    if nw.dependencies.is_pandas_dataframe(table):
        copy = table.copy()
        copy.isetitem(column, table.iloc[donors, column].set_axis(table.index))
        return copy
    if is_frame(table):
        frame = nw.from_native(table, eager_only=True)
        return frame.with_columns(frame[:, column][donors]).to_native()
    copy = table.copy()
    copy[:, column] = table[donors, column]
    return copy
