"""A short cut for a frame of a few rows, where reading each column costs more than predicting."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

_MOST_ROWS = 16
_MOST_CELLS = 512
_PLAIN_TYPES = frozenset({float, int, bool, type(None)})


def few_rows_features(
    frame: Any, codebook: Mapping[int, dict[Any, int]], unseen: float
) -> NDArray[np.float64] | None:
    """Return the features of a small frame of plain numbers and categories, else None."""
    n_rows, n_columns = frame.shape
    if n_rows > min(_MOST_ROWS, max(_MOST_CELLS // n_columns, 1)):
        return None
    if nw.dependencies.is_pandas_dataframe(frame):
        rows = frame.to_numpy(dtype=object).tolist()
    elif nw.dependencies.is_polars_dataframe(frame):
        rows = list(map(list, frame.rows()))
    else:
        return None
    try:
        for row in rows:
            for index, known in codebook.items():
                value = row[index]
                if value is None or value != value:
                    row[index] = None
                elif type(value) is str and value.isascii() and type(next(iter(known), "")) is str:
                    row[index] = known.get(value, unseen)
                else:
                    row[index] = known[value]
    except (KeyError, TypeError, ValueError):
        return None
    plain = _PLAIN_TYPES.issuperset(map(type, chain.from_iterable(rows)))
    return np.array(rows, dtype=np.float64) if plain else None
