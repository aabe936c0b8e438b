"""Reads the arguments of ``fit`` a partition at a time, and puts pieces of them together."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bagblend._inputs import count_rows, take_rows
from bagblend._inputs.containers import as_array
from bagblend._inputs.lazy import is_collection


class Rows(NamedTuple):
    """Some rows of the arguments of ``fit``; or a whole partition of each, as ``Delayed``."""

    X: Any
    y: Any
    weights: Any

    def take(self, positions: NDArray[np.intp]) -> Self:
        """Return a copy of these rows."""
        weights = None if self.weights is None else as_array(self.weights)[positions]
        return type(self)(take_rows(self.X, positions), as_array(self.y)[positions], weights)

    def require_aligned(self) -> None:
        """Refuse a partition whose arguments differ in length."""
        if count_rows(self.X) != len(self.y):
            raise ValueError(
                f"A partition of X has {count_rows(self.X)} rows, and that of y has {len(self.y)}. "
                "Take X and y from one Dask collection."
            )


def partitions(X: Any, y: Any, sample_weight: Any) -> list[Rows]:
    """Return the matching partitions of the arguments, none of them computed."""
    if not isinstance(X, da.Array) and not hasattr(type(X), "map_partitions"):
        raise TypeError(f"X is a Dask {type(X).__name__}. Convert it to a Dask array or DataFrame.")
    tables = _blocks(X)
    weights = [None] * len(tables)
    if sample_weight is not None:
        weights = _blocks_beside(X, sample_weight, "sample_weight")
    return list(map(Rows, tables, _blocks_beside(X, y, "y"), weights))


def example_row(X: Any) -> Any:
    """Return a made-up row with the columns of a collection."""
    if not isinstance(X, da.Array):
        from dask.dataframe.utils import make_meta, meta_nonempty

        return meta_nonempty(make_meta(X))
    if np.isnan(X.shape[1:]).any():
        raise ValueError("The number of columns of X is unknown. Call X.compute_chunk_sizes().")
    return np.zeros((1, *X.shape[1:]), X.dtype)


def concatenate(pieces: Sequence[Rows]) -> Rows:
    """Return the rows of all the pieces, in their kind of container."""
    tables, ys, weights = zip(*(piece for piece in pieces if len(piece.y)), strict=True)
    if isinstance(tables[0], np.ndarray):
        table = np.concatenate(tables)
    elif sparse.issparse(tables[0]):
        table = sparse.vstack(tables, format="csr")
    else:
        # Unlike pandas' own, this keeps a column categorical if the partitions' categories differ.
        from dask.dataframe.dispatch import concat

        table = concat(list(tables), ignore_index=True)
    return Rows(table, np.concatenate(ys), None if weights[0] is None else np.concatenate(weights))


def _blocks(collection: Any) -> list[Any]:
    if isinstance(collection, da.Array):
        collection = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
    # Optimising would merge the partitions of a narrow selection, such as y, but not those of X.
    blocks = collection.to_delayed(optimize_graph=False)
    return list(blocks.ravel() if isinstance(blocks, np.ndarray) else blocks)


def _blocks_beside(X: Any, values: Any, name: str) -> list[Any]:
    known = isinstance(X, da.Array) and not np.isnan(X.shape[0])
    if known and values is not None and not is_collection(values):
        values = da.from_array(as_array(values), chunks=-1)
    if known and isinstance(values, da.Array) and values.shape[:1] == X.shape[:1]:
        values = values.rechunk({0: X.chunks[0]})
    blocks = _blocks(values) if dask.is_dask_collection(values) else []
    count = X.numblocks[0] if isinstance(X, da.Array) else X.npartitions
    if len(blocks) != count:
        raise ValueError(
            f"X is a Dask collection of {count} partitions, so {name} must be one with the same "
            "partitions. Take both from one collection."
        )
    return blocks
