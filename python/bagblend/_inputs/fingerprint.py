"""Recognises training data again, in any form that other libraries' members take."""

import zlib
from collections.abc import Iterator, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._execution import native_threads
from bagblend._inputs.columns import uniform_array
from bagblend._inputs.containers import take_columns
from bagblend._inputs.features import dense_features
from bagblend._inputs.sparse import as_sparse
from bagblend._inputs.targets import is_missing
from bagblend._inputs.training import TrainingData


def fingerprint(table: Any, y: NDArray[Any]) -> int:
    """Return a hash, never 0, of a table's values and its checked targets or label codes.

    Dtype, memory order and container do not matter, except that sparse differs from dense: some
    libraries take an absent entry as missing.
    """
    checksum = zlib.crc32(_digest(y))
    for part in _parts(table):
        checksum = zlib.crc32(_digest(part), checksum)
    return checksum + 1


def shared_fingerprint(data: TrainingData, earlier: Any) -> int:
    """Return the fingerprint of ``data``, or 0 if any ``earlier`` members saw other data."""
    seen = fingerprint(data.table, data.y)
    return seen if earlier is None or earlier.fingerprint == seen else 0


def _parts(table: Any) -> Iterator[Any]:
    if (matrix := as_sparse(table)) is not None:
        rows = matrix.tocsr(copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        yield from (rows.indptr, rows.indices, rows.data)
    elif len(getattr(table, "shape", ())) != 2:
        yield table if isinstance(table, list) else np.asarray(table)
    elif (array := uniform_array(table)) is not None:
        yield array
    else:
        yield from _mixed_parts(table)


def _mixed_parts(table: Any) -> Iterator[NDArray[Any]]:
    """Yield each column that is not of numbers or times, and then the rest as one array."""
    numeric = []
    for position in np.arange(table.shape[1])[:, np.newaxis]:
        column = take_columns(table, position)
        try:
            numeric.append(dense_features(column)[:, 0])
        except (TypeError, ValueError):
            yield np.asarray(column)
    yield np.array(numeric).T


def _digest(values: Any) -> bytes:
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "biufmM" and values.size:
            features = dense_features(values.reshape(len(values), -1))
            return _core.Dataset(features).fingerprint(native_threads(None)).to_bytes(8)
        values = values.ravel().tolist()
    texts = (value if type(value) is str else _as_text(value) for value in values)
    return "\0".join(texts).encode(errors="backslashreplace")


def _as_text(value: Any) -> str:
    return "\1" if not isinstance(value, Sized) and is_missing(value) else str(value)
