"""Recognises some of a model's training rows among other rows, from a few of their hashes.

Rows are sampled by their hash, so a sampled row is sampled wherever it occurs. Take the sampled
rows that occur twice in the training and the new table together. If both tables come from one
source, the two copies fall on different sides with a known chance, however few values the
source has. If training rows were given again, they do so far more often.
"""

import json
import zlib
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from bagblend._inputs.columns import (
    Categorical,
    Column,
    as_floats,
    as_numbers,
    read_columns,
    uniform_array,
)
from bagblend._inputs.containers import count_rows, take_columns, take_rows
from bagblend._inputs.sparse import as_sparse
from bagblend._inputs.training import TrainingData

Hashes = NDArray[np.uint32]

_SIZE = 512
# Hashing this many columns picks the rows that are worth hashing whole.
_KEY_COLUMNS = 4
_FALSE_ALARM_RATE = 1e-7
_ALL = 2**32 - 1


@dataclass(frozen=True)
class RowSketch:
    """A sample of at most 512 hashes of training rows, features and target together."""

    n_rows: int
    #: A row is sampled if the hashes of its key columns and of all of it are at most these.
    key_limit: int
    limit: int
    #: The sampled hashes that one row had, and that two rows had, in hexadecimal.
    once: str
    twice: str
    #: Of all the sampled hashes, which recognises a whole table even if all its rows repeat.
    checksum: int

    @classmethod
    def of(cls, data: TrainingData) -> Self:
        """Sketch the rows of positive weight."""
        targets = hash_rows(data.y) if data.classes is None else hash_rows(data.classes)[data.y]
        n_rows, key_limit, hashes = _hash_candidates(data.table, targets, data.weights)
        limit = _limit(hashes)
        hashes = hashes[hashes <= limit]
        distinct, counts = np.unique(hashes, return_counts=True)
        once, twice = (distinct[counts == n].astype("<u4").tobytes().hex() for n in (1, 2))
        return cls(n_rows, key_limit, limit, once, twice, _checksum(hashes, len(distinct)))

    def overlaps(self, table: Any, y: NDArray[Any], weights: NDArray[np.float64] | None) -> bool:
        """Tell whether these rows repeat training rows more often than chance allows."""
        n_rows, _, hashes = _hash_candidates(table, hash_rows(y), weights, self.key_limit)
        hashes = hashes[hashes <= self.limit]
        distinct, counts = np.unique(hashes, return_counts=True)
        if n_rows == self.n_rows and _checksum(hashes, len(distinct)) == self.checksum:
            return True
        once, twice = (np.frombuffer(bytes.fromhex(x), "<u4") for x in (self.once, self.twice))
        apart = np.isin(distinct[counts == 1], once).sum()
        # Counting every repeat among the new rows spares a training table without its duplicates.
        together = np.isin(twice, distinct, invert=True).sum() + (counts > 1).sum()
        share = n_rows / (n_rows + self.n_rows)
        chance = bdtrc(apart - 1, apart + together, 2 * share * (1 - share))
        return bool(apart and chance < _FALSE_ALARM_RATE)


def write_sketches(sketches: tuple[RowSketch, ...]) -> str:
    """Return the sketches as text for a model file."""
    return json.dumps([asdict(sketch) for sketch in sketches])


def read_sketches(text: str) -> tuple[RowSketch, ...]:
    """Undo `write_sketches`."""
    try:
        return tuple(RowSketch(**fields) for fields in json.loads(text))
    except (RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"The model file's row hashes are damaged ({error!r:.200}).") from error


def hash_rows(table: Any) -> Hashes:
    """Hash each row of a table, or each entry of a sequence, whatever its container and dtype.

    Saved sketches and fitted encoders hold these hashes, so they must never change.
    """
    if hasattr(table, "tocsr"):
        rows = table.tocsr(copy=True)
        rows.sum_duplicates()
        rows.data = _bits(rows.data)
        return _mix(rows @ _multipliers(rows.shape[1]))
    if isinstance(table, list):
        table = np.fromiter(table, object, len(table))
    if len(table.shape) != 2:
        table = np.asarray(table).reshape(len(table), -1)
    array = uniform_array(table)
    if array is not None:
        bits = _bits(array)
    else:
        try:
            bits = np.array([_column_bits(column) for column in read_columns(table)]).T
        except (TypeError, ValueError):  # Nested or complex values, which other members may take.
            cells = np.asarray(table)
            bits = _bits(np.array([_as_number(x) for x in cells.flat])).reshape(cells.shape)
    return _mix(np.einsum("ij,j->i", bits, _multipliers(bits.shape[1])))


def _hash_candidates(
    table: Any, targets: Hashes, weights: NDArray[np.float64] | None, key_limit: int | None = None
) -> tuple[int, int, Hashes]:
    """Return how many rows count, the limit on their keys, and the hashes of those within it."""
    if (matrix := as_sparse(table)) is not None:
        table = matrix
    rows = np.arange(count_rows(table)) if weights is None else np.flatnonzero(weights)
    n_rows = len(rows)
    if key_limit is None and n_rows <= 4 * _SIZE:
        key_limit = _ALL
    if key_limit != _ALL:
        shape: tuple[int, ...] = getattr(table, "shape", ())
        key_table = table
        if len(shape) == 2 and shape[1] > _KEY_COLUMNS:
            key_table = take_columns(table, np.arange(_KEY_COLUMNS) * shape[1] // _KEY_COLUMNS)
        keys = (hash_rows(key_table) + _mix(targets))[rows]
        key_limit = _limit(keys) if key_limit is None else key_limit
        rows = rows[keys <= key_limit]
    if not len(rows):
        return n_rows, key_limit, targets[:0]
    chosen = table if len(rows) == len(targets) else take_rows(table, rows)
    return n_rows, key_limit, _mix(hash_rows(chosen) + _mix(targets[rows]))


def _limit(hashes: Hashes) -> int:
    """Return the highest limit that admits at most `_SIZE` distinct hashes."""
    if len(hashes) <= _SIZE:
        return _ALL
    ordered = np.sort(hashes)
    rises = ordered[1:][ordered[1:] != ordered[:-1]]
    return int(rises[_SIZE - 1]) - 1 if len(rises) >= _SIZE else _ALL


def _checksum(hashes: Hashes, n_distinct: int) -> int:
    # With very few distinct rows, another table may well hold each as often, so order counts too.
    return zlib.crc32((np.sort(hashes) if n_distinct > 16 else hashes).astype("<u4").data)


def _column_bits(column: Column) -> Hashes:
    if isinstance(column, Categorical) and column.declared:
        column = as_numbers(column)
    if isinstance(column, Categorical):
        used = np.flatnonzero(np.bincount(column.codes[column.codes >= 0]))
        numbers = np.full(len(column.values) + 1, np.nan)
        numbers[used] = [_as_number(column.values[code]) for code in used.tolist()]
        return np.asarray(_bits(numbers)[column.codes])
    return _bits(np.where(column.gaps(), np.nan, as_floats(column.values)))


def _as_number(value: Any) -> float:
    if isinstance(value, Real):
        return float(value)
    return zlib.crc32(str(value).encode(errors="backslashreplace"))


def _bits(values: NDArray[Any]) -> Hashes:
    """Return 0 for zero, so that sparse equals dense, and the same bits for any float type."""
    with np.errstate(over="ignore", invalid="ignore"):
        floats = np.add(as_floats(values), 0.0, dtype=np.float32)
    floats[np.isnan(floats)] = np.nan
    bits: Hashes = floats.view(np.uint32)
    bits ^= bits >> 19  # Round numbers differ only in their high bits.
    return bits


def _multipliers(n_columns: int) -> Hashes:
    return _mix(np.arange(1, n_columns + 1, dtype=np.uint32)) | np.uint32(1)


def _mix(hashes: Hashes) -> Hashes:
    mixed = (hashes + np.uint32(1)) * np.uint32(0x9E3779B1)
    mixed ^= mixed >> 15
    mixed *= np.uint32(0x85EBCA6B)
    mixed ^= mixed >> 13
    return mixed
