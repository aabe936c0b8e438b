"""Recognises sparse tables, and is the one place that makes them dense."""

from collections.abc import Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import gen_batches

from bagblend._inputs.columns import exact_float_type

_MAX_DENSE_BYTES = 2**31
_BLOCK_CELLS = 2**22


def as_sparse(table: Any) -> Any | None:
    """Return a SciPy matrix, or a pandas frame that leaves out its zeros, as one; else None."""
    if sparse.issparse(table):
        return table
    if nw.dependencies.is_pandas_dataframe(table) and all(
        getattr(dtype, "fill_value", None) == 0 and dtype.kind in "biuf" for dtype in table.dtypes
    ):
        return table.sparse.to_coo().tocsc()
    return None


def to_dense(matrix: Any) -> NDArray[Any]:
    """Return a SciPy matrix as floats, unless that takes too much memory."""
    rows, columns = matrix.shape
    dtype = np.dtype(exact_float_type(matrix.data))
    needed = rows * columns * dtype.itemsize
    if needed > _MAX_DENSE_BYTES:
        raise ValueError(
            f"Native learners make sparse X dense to fit, and {rows} x {columns} would take "
            f"{needed / 2**30:.1f} GiB, over the limit of {_MAX_DENSE_BYTES / 2**30:.0f} GiB. Pass "
            "a dense array if it fits in memory, or bag an estimator that takes sparse input, such "
            "as scikit-learn's DecisionTreeClassifier."
        )
    return np.asarray(matrix.astype(dtype, copy=False).toarray())


def row_blocks(table: Any) -> Iterator[tuple[slice, Any]]:
    """Yield the places and rows of a table's blocks: one, unless it is large and sparse."""
    shape = getattr(table, "shape", ())
    large = len(shape) == 2 and shape[0] * shape[1] > _BLOCK_CELLS
    matrix = as_sparse(table) if large else None
    if matrix is None:
        yield slice(None), table
        return
    rows = matrix.tocsr()
    for block in gen_batches(shape[0], max(_BLOCK_CELLS // shape[1], 1)):
        yield block, rows[block]
