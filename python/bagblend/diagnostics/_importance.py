"""Permutation importance on out-of-bag rows (Breiman, 2001)."""

from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import get_tags
from sklearn.utils.parallel import Parallel, delayed

from bagblend import _core
from bagblend._execution import RandomState, native_threads, resolve_seed
from bagblend._inputs import take_rows
from bagblend._inputs.containers import is_frame
from bagblend._parameters import check_count
from bagblend.diagnostics._ensembles import (
    Floats,
    OneAtATime,
    column_names,
    native_dataset,
    native_members,
)
from bagblend.diagnostics._training_rows import TrainingRows, too_few_rows


class Importance(NamedTuple):
    """How much a member's out-of-bag error rises when each column is shuffled.

    Attributes
    ----------
    mean : ndarray of shape (n_columns,)
        Over the members.
    std : ndarray of shape (n_columns,)
        The standard deviation over the members.
    names : list of str
        The columns' names, or "x0", "x1", ...
    metric : str
        "error rate" or "mean squared error".
    """

    mean: Floats
    std: Floats
    names: list[str]
    metric: str


def oob_importance(
    bag: Any, X: Any, y: ArrayLike, *, n_repeats: int = 1, random_state: RandomState = None
) -> Importance:
    """Shuffle each column among the rows that a member left out, and measure its rise in error.

    Every member has shuffles of its own, in which no row keeps its value. Rows count by the
    ``sample_weight`` of the fit, and members count alike.

    Parameters
    ----------
    bag, X, y
        A fitted bag and its training data, as for `oob_curve`.
    n_repeats : int, default=1
        Shuffles a member and column.
    random_state : int, RandomState or Generator, optional
        By default, the bag's own seed.

    Returns
    -------
    Importance
    """
    n_repeats = check_count("n_repeats", n_repeats)
    rows = TrainingRows(bag, X, y)
    if len(getattr(rows.table, "shape", ())) < 2 or get_tags(bag).input_tags.pairwise:
        raise ValueError(
            "oob_importance shuffles columns of features, which documents and precomputed "
            "kernels do not have. Turn X into features before the bag."
        )
    seed = rows.plan.seed if random_state is None else resolve_seed(random_state)
    members = native_members(bag)
    if members is None:
        mean, std = _examine_all(bag._model, rows, n_repeats, seed, bag.n_jobs)
    else:
        dataset = native_dataset(members, rows.table, rows.answers)
        mean, std, examined = _core.out_of_bag_importance(
            members.bag,
            dataset,
            n_repeats,
            seed,
            "error_rate" if rows.classify else "squared",
            native_threads(bag.n_jobs),
        )
        if not examined:
            raise too_few_rows()
    return Importance(mean, std, column_names(bag), rows.metric)


def _examine_all(
    members: OneAtATime, rows: TrainingRows, n_repeats: int, seed: int, n_jobs: int | None
) -> tuple[Floats, Floats]:
    tasks = (
        delayed(_examine)(members, index, rows, n_repeats, seed) for index in range(len(members))
    )
    results = Parallel(n_jobs, require="sharedmem")(tasks)
    rises = np.array([result for result in results if result is not None])
    if not rises.size:
        raise too_few_rows()
    # The deviation squares errors that are squares already, so it is taken in their own unit.
    unit = np.abs(rises).max() or 1.0
    return rises.mean(axis=0), unit * (rises / unit).std(axis=0)


def _examine(
    members: OneAtATime, index: int, rows: TrainingRows, n_repeats: int, seed: int
) -> Floats | None:
    """Return each column's rise in one member's error, or None if it left out too few rows."""
    left_out = rows.left_out(index)
    if len(left_out) < 2:
        return None
    table = take_rows(rows.table, left_out)
    before = rows.errors(members.estimate(table, index), left_out)
    rises = np.zeros(rows.plan.n_columns)
    for repeat in range(n_repeats):
        donors = _core.importance_shuffle(len(left_out), seed, index, repeat).astype(np.intp)
        for column in np.unique(rows.plan.columns(index)).tolist():
            estimates = members.estimate(_shuffled(table, column, donors), index)
            rises[column] += (rows.errors(estimates, left_out) - before).sum()
    return np.asarray(rises / (n_repeats * rows.weights[left_out].sum()))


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
