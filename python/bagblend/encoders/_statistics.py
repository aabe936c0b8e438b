"""The count and the mean targets of each value of a key, with and without a row's own."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bagblend._inputs.row_sketch import Hashes

FOLDS = 8
# A mean counts this many average rows besides its own.
_PRIOR_ROWS = 3
# Only the commonest keys are kept, so that a model's size does not grow with the rows.
_MOST_KEYS = 2**16


@dataclass(frozen=True, eq=False)
class Rows:
    """What is known of the training rows, apart from their keys."""

    weights: NDArray[np.float64]
    #: (n_rows, n_means): what is averaged, less its overall mean, times the row's weight.
    residuals: NDArray[np.float64]
    groups: NDArray[np.int32] | None
    folds: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Statistics:
    """A table from keys to their counts and means."""

    #: Ascending.
    keys: Hashes
    #: A line per key, and a last one of zeros for any other.
    lines: NDArray[np.float32]

    @classmethod
    def cross_fit(cls, keys: Hashes, rows: Rows) -> tuple[Self, NDArray[np.float32]]:
        """Return the table, and each row's line without its fold's targets or its group's count."""
        counted = rows.weights > 0
        known, counts = np.unique(keys[counted], return_counts=True)
        commonest = np.sort(np.argsort(-counts, kind="stable")[:_MOST_KEYS])
        known, counts = known[commonest], np.append(counts[commonest], 0)
        line = _find(known, keys)
        cell, shape = line * FOLDS + rows.folds, (len(counts), FOLDS, -1)
        sums = [
            np.bincount(cell, x, len(counts) * FOLDS) for x in (rows.weights, *rows.residuals.T)
        ]
        by_fold = np.stack(sums, axis=1).reshape(shape)
        by_fold[-1] = 0
        whole = by_fold.sum(axis=1)
        others = whole[line] - by_fold[line, rows.folds]
        own: NDArray[Any] = counted
        if rows.groups is not None:
            pair = np.unique(line * (rows.groups.max() + 1) + rows.groups, return_inverse=True)[1]
            own = np.bincount(pair, counted)[pair]
        return cls(known, _lines(counts, whole)), _lines(np.maximum(counts[line] - own, 0), others)

    def look_up(self, keys: Hashes) -> NDArray[np.float32]:
        """Return the line of each key."""
        return self.lines[_find(self.keys, keys)]


def _find(known: Hashes, keys: Hashes) -> NDArray[np.intp]:
    at = np.searchsorted(known, keys).clip(max=len(known) - 1)
    return np.where(known[at] == keys, at, len(known))


def _lines(counts: NDArray[Any], sums: NDArray[np.float64]) -> NDArray[np.float32]:
    """Counts are of rows, since a sum of weights less the row's own could betray its class."""
    return np.column_stack([counts, sums[:, 1:] / (sums[:, :1] + _PRIOR_ROWS)]).astype(np.float32)
