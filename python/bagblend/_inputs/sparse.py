"""Recognises sparse tables, and converts them: to compressed rows for trees, else to dense."""

from collections.abc import Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import gen_batches

from bagblend import _core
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


def to_rows(matrix: Any) -> Any:
    """Return a SciPy matrix as the core takes it, sharing its arrays where they already suit."""
    if matrix.nnz > _core.MAX_COUNT:
        raise ValueError(
            f"X stores {matrix.nnz} values, over the limit of {_core.MAX_COUNT}. Pass fewer rows."
        )
    rows = matrix.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    values = np.ascontiguousarray(rows.data, dtype=exact_float_type(rows.data))
    indices, starts = (np.ascontiguousarray(part, np.int32) for part in (rows.indices, rows.indptr))
    return sparse.csr_array((values, indices, starts), shape=rows.shape)


def to_dense(matrix: Any) -> NDArray[Any]:
    """Return a SciPy matrix as floats, unless that takes too much memory."""
    rows, columns = matrix.shape
    dtype = np.dtype(exact_float_type(matrix.data))
    needed = rows * columns * dtype.itemsize
    if needed > _MAX_DENSE_BYTES:
        raise ValueError(
            f"Only stumps and trees on numbers take sparse X as it is, and {rows} x {columns} "
            f"would take {needed / 2**30:.1f} GiB when dense, over the limit of "
            f"{_MAX_DENSE_BYTES / 2**30:.0f} GiB. Use one of those, or pass a dense array."
        )
    return np.asarray(matrix.astype(dtype, copy=False).toarray())


def is_large(table: Any) -> bool:
    """Tell whether a table has too many cells to make dense without a thought."""
    return bool(table.shape[0] * table.shape[1] > _BLOCK_CELLS)


def row_blocks(table: Any) -> Iterator[tuple[slice, Any]]:
    """Yield the places and rows of a table's blocks: one, unless it is large and sparse."""
    if not is_large(table) or (matrix := as_sparse(table)) is None:
        yield slice(None), table
        return
    rows = matrix.tocsr()
    for block in gen_batches(rows.shape[0], max(_BLOCK_CELLS // rows.shape[1], 1)):
        yield block, rows[block]
