"""The core's kernels on plain arrays: bootstrap samples, votes and means.

Rows come first and members second. C and Fortran order both run without a copy, and results are
bit-identical for any order, thread count and instruction set.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bagblend import _core
from bagblend._execution import RandomState, native_threads, resolve_seed
from bagblend._inputs.lazy import refuse_collection

__all__ = ["bootstrap_counts", "bootstrap_indices", "plurality_vote", "sign_vote", "weighted_mean"]


def bootstrap_indices(
    n_rows: int,
    n_bags: int,
    *,
    size: int | None = None,
    random_state: RandomState = None,
    n_jobs: int | None = None,
) -> NDArray[np.int32]:
    """Draw samples of row indices, uniformly and with replacement.

    Parameters
    ----------
    n_rows : int
        Indices run from 0 to ``n_rows - 1``.
    n_bags : int
        The number of samples. Asking for more leaves the earlier ones unchanged.
    size : int, optional
        Draws per sample; ``n_rows`` by default.
    random_state : int, RandomState or Generator, optional
        An integer gives the samples that a bagging estimator draws from it.
    n_jobs : int, optional
        Threads; every core by default.

    Returns
    -------
    ndarray of int32, shape (n_bags, size)

    Examples
    --------
    >>> import bagblend as bb
    >>> bb.kernels.bootstrap_indices(100, 3, size=10, random_state=0).shape
    (3, 10)
    """
    sizes = _bootstrap_sizes(n_rows, n_bags, size)
    return _core.bootstrap_indices(*sizes, resolve_seed(random_state), native_threads(n_jobs))


def bootstrap_counts(
    n_rows: int,
    n_bags: int,
    *,
    size: int | None = None,
    random_state: RandomState = None,
    n_jobs: int | None = None,
) -> NDArray[np.int32]:
    """Count how often each row is in each sample that `bootstrap_indices` draws.

    Parameters
    ----------
    n_rows : int
        The number of rows to draw from.
    n_bags : int
        The number of samples. Asking for more leaves the earlier ones unchanged.
    size : int, optional
        Draws per sample; ``n_rows`` by default.
    random_state : int, RandomState or Generator, optional
        An integer gives the samples that a bagging estimator draws from it.
    n_jobs : int, optional
        Threads; every core by default.

    Returns
    -------
    ndarray of int32, shape (n_bags, n_rows)

    Examples
    --------
    >>> import bagblend as bb
    >>> bb.kernels.bootstrap_counts(100, 3, random_state=0).sum(axis=1).tolist()
    [100, 100, 100]
    """
    sizes = _bootstrap_sizes(n_rows, n_bags, size)
    return _core.bootstrap_counts(*sizes, resolve_seed(random_state), native_threads(n_jobs))


def sign_vote(
    votes: ArrayLike, weights: ArrayLike | None = None, *, n_jobs: int | None = None
) -> NDArray[np.int8]:
    """Take the sign of each row's exact weighted sum of votes. A tie gives -1.

    Parameters
    ----------
    votes : array-like of shape (n_rows, n_members)
        Each +1 or -1. int8 is the fastest type.
    weights : array-like of shape (n_members,) or (n_rows, n_members), optional
        Finite and at least 0, with a positive one for each row. Equal by default.
    n_jobs : int, optional
        Threads; every core by default.

    Returns
    -------
    ndarray of int8, shape (n_rows,)

    Examples
    --------
    >>> import bagblend as bb
    >>> bb.kernels.sign_vote([[1, -1, -1], [-1, 1, -1]], weights=[3, 1, 1]).tolist()
    [1, -1]
    """
    return _core.sign_vote(_numbers(votes, "votes"), _weights(weights), native_threads(n_jobs))


def plurality_vote(
    labels: ArrayLike, weights: ArrayLike | None = None, *, n_jobs: int | None = None
) -> NDArray[Any]:
    """Find each row's label with the most weight. A tie goes to the first in sorted order.

    Parameters
    ----------
    labels : array-like of shape (n_rows, n_members)
        Numbers, text or anything else that sorts, with none missing. Integers are the fastest.
    weights : array-like of shape (n_members,) or (n_rows, n_members), optional
        Finite and at least 0, with a positive one for each row. Equal by default.
    n_jobs : int, optional
        Threads; every core by default.

    Returns
    -------
    ndarray of shape (n_rows,), of the labels' type

    Examples
    --------
    >>> import bagblend as bb
    >>> bb.kernels.plurality_vote([["b", "a", "b"], ["c", "b", "a"]]).tolist()
    ['b', 'a']
    """
    array = _array(labels, "labels")
    shares, threads = _weights(weights), native_threads(n_jobs)
    integers = _as_integers(array)
    if integers is not None:
        return _core.plurality_vote(integers, shares, threads).astype(array.dtype, copy=False)
    classes = _sorted_classes(array)
    return classes.take(_core.plurality_vote(np.searchsorted(classes, array), shares, threads))


def weighted_mean(
    values: ArrayLike, weights: ArrayLike | None = None, *, n_jobs: int | None = None
) -> NDArray[np.float64]:
    """Average over the members, summing in float64.

    Parameters
    ----------
    values : array-like of shape (n_rows, n_members) or (n_rows, n_members, n_classes)
        Finite numbers.
    weights : array-like of shape (n_members,) or (n_rows, n_members), optional
        Finite and at least 0, with a positive one for each row. Equal by default.
    n_jobs : int, optional
        Threads; every core by default.

    Returns
    -------
    ndarray of float64, shape (n_rows,) or (n_rows, n_classes)

    Examples
    --------
    >>> import bagblend as bb
    >>> bb.kernels.weighted_mean([[0, 4], [2, 2]], weights=[3, 1]).tolist()
    [1.0, 2.0]
    """
    numbers = _numbers(values, "values")
    return _core.weighted_mean(numbers, _weights(weights), native_threads(n_jobs))


def _bootstrap_sizes(n_rows: int, n_bags: int, size: int | None) -> tuple[int, int, int]:
    sizes = {"n_rows": n_rows, "n_bags": n_bags, "size": n_rows if size is None else size}
    for name, count in sizes.items():
        if not isinstance(count, int | np.integer) or not 1 <= count <= _core.MAX_COUNT:
            raise ValueError(
                f"{name} must be an integer from 1 to {_core.MAX_COUNT}, not {count!r}."
            )
    return int(n_rows), int(n_bags), int(sizes["size"])


def _array(data: ArrayLike, name: str) -> NDArray[Any]:
    refuse_collection(data, name)
    if np.ma.is_masked(data):
        raise ValueError(f"{name} has masked entries. Fill them, or drop their rows.")
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} is ragged. Give every row one entry a member.") from error
    # NumPy turns a list that mixes text with numbers or NaN into text, which would hide the mix.
    if array.dtype.kind in "US" and not isinstance(data, np.ndarray):
        return np.asarray(data, dtype=object)
    return array


def _numbers(data: ArrayLike, name: str) -> NDArray[Any]:
    array = _array(data, name)
    if array.dtype.kind in "biuf":
        return array
    if array.dtype == object and not any(isinstance(item, str | bytes) for item in array.flat):
        try:
            return array.astype(np.float64)
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"{name} must be real numbers with none missing: {error}") from error
    found = "text" if array.dtype.kind in "OUST" else array.dtype
    raise ValueError(f"{name} must be real numbers, not {found}. Convert them first.")


def _weights(weights: ArrayLike | None) -> NDArray[Any] | None:
    return None if weights is None else _numbers(weights, "weights")


def _as_integers(labels: NDArray[Any]) -> NDArray[Any] | None:
    """Return the labels as integers of the same value, if they are, which saves sorting them."""
    if labels.dtype.kind in "biu" and np.can_cast(labels.dtype, np.int64):
        return labels.view(np.int8) if labels.dtype == bool else labels
    if labels.dtype.kind in "uf":
        with np.errstate(invalid="ignore"):
            narrow = labels.astype(np.int8)
        if np.array_equal(narrow, labels):
            return narrow
    return None


def _sorted_classes(labels: NDArray[Any]) -> NDArray[Any]:
    try:
        # Hashing first spares Python objects a sort of the whole array.
        distinct = np.fromiter(set(labels.flat), object) if labels.dtype == object else labels
        classes = np.unique(distinct)
        unusable = [x for x in classes if x is None or x != x or x in (np.inf, -np.inf)]
    except TypeError as error:
        raise ValueError(
            "labels cannot be sorted: some are missing, or they mix types such as text and "
            f"numbers. Give them one type, with none missing ({error})."
        ) from error
    if unusable:
        raise ValueError(f"labels holds {unusable[0]}, which is no class. Replace or drop it.")
    return classes
