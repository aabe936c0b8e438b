"""Takes rows and columns without changing the user's kind of container."""

from collections import Counter
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import _safe_indexing  # In scikit-learn's API reference, despite its name.

from bagblend._inputs.lazy import refuse_collection


def is_frame(X: Any) -> bool:
    """Tell whether ``X`` is an eager data frame of any library."""
    return not isinstance(X, np.ndarray) and nw.dependencies.is_into_dataframe(X)


def column_names(frame: Any) -> list[Any]:
    """Return the names of a frame's columns."""
    if nw.dependencies.is_pandas_dataframe(frame):
        return list(frame.columns.tolist())
    if nw.dependencies.is_polars_dataframe(frame):
        return frame.columns
    return list(nw.from_native(frame, eager_only=True).columns)


def as_table(X: Any) -> Any:
    """Return ``X`` in a form whose rows can be taken, converting as little as possible.

    Frames, series, arrays, CSR and CSC matrices, and lists of documents stay as they are.
    """
    if type(X) is np.ndarray and X.ndim > 0:
        return X
    if sparse.issparse(X):
        return X if X.format in ("csr", "csc") else X.tocsr()
    if is_frame(X) or nw.dependencies.is_into_series(X):
        return X
    if isinstance(X, list) and X and isinstance(X[0], str | bytes | dict):
        return X
    table = as_array(X)
    if table.ndim == 0:
        raise ValueError(
            f"X must be an array, sparse matrix or data frame in memory, not {type(X).__name__}."
        )
    return table


def as_array(values: Any) -> NDArray[Any]:
    """Like ``np.asarray``, but masked entries become gaps, and no number becomes text or rounds."""
    refuse_collection(values)
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        mask, data = np.ma.getmaskarray(values), np.asarray(values.data)
        if data.dtype.kind in "mM":
            return np.where(mask, np.array("NaT", data.dtype), data)
        exact = data.dtype.kind in "bf" or (data.dtype.kind in "iu" and not _is_large(data[~mask]))
        return np.where(mask, np.nan, data if exact else data.astype(object))
    array = np.asarray(values)
    if not isinstance(values, list | tuple):
        return array
    if array.dtype == np.float64 and _is_large(array):
        objects = np.asarray(values, dtype=object)
        if any(isinstance(x, int | np.integer) and abs(int(x)) > 2**53 for x in objects.flat):
            return objects
    if array.dtype.kind in "US":
        objects = np.asarray(values, dtype=object)
        if not all(isinstance(value, str | bytes) for value in objects.flat):
            return objects
    return array


def _is_large(values: NDArray[Any]) -> bool:
    """Tell whether any entry lies where float64 skips integers."""
    return bool(np.count_nonzero(np.abs(values) >= 2**53))


def count_rows(table: Any) -> int:
    """Return the number of rows of a table from `as_table`."""
    return int(table.shape[0]) if hasattr(table, "shape") else len(table)


def take_rows(table: Any, rows: NDArray[np.integer[Any]] | slice) -> Any:
    """Return the rows at these positions, which may repeat."""
    if not isinstance(table, np.ndarray):
        return _safe_indexing(table, rows)
    # take() is the faster on whole rows, but would first copy a table in any other order.
    whole_rows = table.flags.c_contiguous and isinstance(rows, np.ndarray) and rows.dtype != bool
    return np.take(table, np.asarray(rows), axis=0) if whole_rows else table[rows]


def take_columns(table: Any, columns: NDArray[np.integer[Any]]) -> Any:
    """Return the columns at these positions. In a frame, repeats of "a" are "a#2", "a#3", ..."""
    if not is_frame(table):
        return table[:, columns]
    positions = columns.tolist()
    if len(set(positions)) == len(positions):
        return _safe_indexing(table, positions, axis=1)
    frame = nw.from_native(table, eager_only=True)
    names = frame.columns
    seen: Counter[int] = Counter()
    selection = []
    for position in positions:
        seen[position] += 1
        suffix = f"#{seen[position]}" if seen[position] > 1 else ""
        selection.append(frame[:, position].alias(f"{names[position]}{suffix}"))
    return frame.select(selection).to_native()
