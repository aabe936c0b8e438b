"""The out-of-bag error against the number of members."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bagblend import _core
from bagblend._execution import native_threads
from bagblend._inputs import take_rows
from bagblend.diagnostics._ensembles import Floats, OneAtATime, native_dataset, native_members
from bagblend.diagnostics._training_rows import TrainingRows, too_few_rows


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
        "error rate" or "mean squared error".
    """

    n_members: NDArray[np.intp]
    error: Floats
    scored: Floats
    metric: str


def oob_curve(bag: Any, X: Any, y: ArrayLike) -> Curve:
    """Trace the out-of-bag error as members are added, from one fitted bag.

    Rows count by the ``sample_weight`` of the fit. Members count alike, as in ``oob_score_``.

    Parameters
    ----------
    bag : fitted BaggingClassifier or BaggingRegressor
    X : array, sparse matrix or frame of shape (n_rows, n_columns)
    y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        The training data, in the same order. Anything else is an error.

    Returns
    -------
    Curve
    """
    rows = TrainingRows(bag, X, y)
    members = native_members(bag)
    if members is None:
        error, scored = _trace(bag._model, rows)
    else:
        dataset = native_dataset(members, rows.table, rows.answers)
        error, scored = _core.out_of_bag_curve(
            members.bag,
            dataset,
            "error_rate" if rows.classify else "squared",
            native_threads(bag.n_jobs),
        )
    if not scored[-1]:
        raise too_few_rows()
    return Curve(np.arange(1, len(error) + 1), error, scored, rows.metric)


def _trace(members: OneAtATime, rows: TrainingRows) -> tuple[Floats, Floats]:
    voters, errors = np.zeros((2, len(rows.weights)))
    sums = np.zeros((len(voters), *members.output_shape))
    total_error, total_weight = np.empty((2, len(members)))
    for index in range(len(members)):
        left_out = rows.left_out(index)
        if left_out.size:
            sums[left_out] += members.estimate(take_rows(rows.table, left_out), index)
            voters[left_out] += 1
            errors[left_out] = rows.errors((sums[left_out].T / voters[left_out]).T, left_out)
        total_error[index] = errors.sum()
        total_weight[index] = (rows.weights * (voters > 0)).sum()
    error = total_error / np.where(total_weight > 0, total_weight, np.nan)
    return error, total_weight / rows.weights.sum()
