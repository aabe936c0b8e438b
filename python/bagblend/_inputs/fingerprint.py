"""Recognises training data again, in any form that other libraries' members take."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bagblend import _core
from bagblend._execution import native_threads
from bagblend._inputs.columns import uniform_array
from bagblend._inputs.containers import is_frame, take_columns
from bagblend._inputs.features import dense_features


def fingerprint(table: Any, y: NDArray[Any]) -> int:
    """Return a hash, never 0, of a table's values and its checked targets or label codes."""
    checksum = zlib.crc32(y.data)
    for part in _parts(table):
        checksum = zlib.crc32(_digest(part), checksum)
    return checksum + 1


def _parts(table: Any) -> Iterator[Any]:
    if sparse.issparse(table):
        rows = table.tocsr(copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        yield from (rows.indptr, rows.indices, rows.data)
    elif not is_frame(table):
        yield table if isinstance(table, list) else np.asarray(table)
    elif (array := uniform_array(table)) is not None:
        yield array
    else:
        for column in np.arange(table.shape[1])[:, np.newaxis]:
            yield np.asarray(take_columns(table, column))


def _digest(values: Any) -> bytes:
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "biuf" and values.size:
            features = dense_features(values.reshape(len(values), -1))
            return _core.Dataset(features).fingerprint(native_threads(None)).to_bytes(8)
        values = values.ravel().tolist()
    return "\0".join(map(str, values)).encode(errors="backslashreplace")
