"""Turns a table into the float matrix that native learners take."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bagblend import _core
from bagblend._inputs.categories import encode, list_categories, require_real_categories
from bagblend._inputs.columns import (
    Categorical,
    Column,
    Numbers,
    Value,
    as_floats,
    as_numbers,
    exact_float_type,
    read_columns,
    uniform_array,
)
from bagblend._inputs.containers import column_names, is_frame
from bagblend._inputs.few_rows import few_rows_features
from bagblend._inputs.sparse import as_sparse, to_dense

_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))


@dataclass(frozen=True)
class Encoding:
    """How a model reads the columns of a table."""

    #: By column, each category's code.
    codes: Mapping[int, dict[Value, int]] = field(default_factory=dict)
    #: The columns that hold times, or None if that is not known.
    times: Collection[int] | None = None
    #: The code of any other category. Version 1 models take it as a gap.
    unseen: float = _core.UNSEEN_CATEGORY

    @classmethod
    def of(cls, categories: Mapping[int, Sequence[Value]], kinds: Sequence[str]) -> Self:
        """Index a schema's categories and kinds for look-up."""
        codes = {
            index: {value: code for code, value in enumerate(values)}
            for index, values in categories.items()
        }
        times = [index for index, kind in enumerate(kinds) if kind == "time"] if kinds else None
        specified = bool(kinds) and all(kinds[index] != "unspecified" for index in codes)
        return cls(codes, times, _core.UNSEEN_CATEGORY if specified else np.nan)

    def select(self, columns: Sequence[int]) -> Self:
        """Return the encoding of just these columns, which shares their codes."""
        codes = {new: self.codes[old] for new, old in enumerate(columns) if old in self.codes}
        times = self.times and [new for new, old in enumerate(columns) if old in self.times]
        return type(self)(codes, times, self.unseen)


class TrainingFeatures(NamedTuple):
    """A table as floats, and what those stand for."""

    values: NDArray[Any]
    #: By column, the category of each code.
    categories: dict[int, list[Value]]
    #: By column: "number", "time", "category" or "ordered_category".
    kinds: list[str]


def training_features(
    table: Any, weights: NDArray[np.float64] | None, groups: NDArray[np.int32] | None = None
) -> TrainingFeatures:
    """Convert a table, and find its categories and times."""
    if (matrix := as_sparse(table)) is not None:
        table = to_dense(matrix)
    array = uniform_array(table)
    if array is not None:
        features = _array_features(array)
        if array.dtype.kind in "iu" and features.dtype == np.float64:
            for index, values in enumerate(array.T):
                _require_distinct(Numbers(values), table, index)
        kind = "time" if array.dtype.kind in "mM" else "number"
        return TrainingFeatures(features, {}, [kind] * array.shape[1])
    columns = [_with_times_parsed(column) for column in read_columns(table)]
    kinds = ["time" if _holds_times(column) else "number" for column in columns]
    categories = {}
    for index, column in enumerate(columns):
        if isinstance(column, Numbers):
            _require_distinct(column, table, index)
        elif is_frame(table):
            require_real_categories(column, column_title(table, index))
            categories[index] = list_categories(column, weights, groups)
            kinds[index] = "ordered_category" if column.ordered else "category"
        elif column.values:
            raise ValueError(
                f"{column_title(table, index)} holds text, such as {column.values[0]!r}. "
                "Pass X as a pandas or Polars frame, whose text columns stumps and trees can use."
            )
    features = _assemble(columns, Encoding.of(categories, kinds), table)
    return TrainingFeatures(features, categories, kinds)


def require_distinct_entries(matrix: Any) -> None:
    """Refuse a sparse matrix of integers that converting to floats would make equal."""
    if matrix.dtype.kind in "iu" and matrix.nnz and _merges_integers(matrix.data):
        raise _merged_integers("X")


def dense_features(table: Any, encoding: Encoding = Encoding()) -> NDArray[Any]:
    """Return the features of a table, as a model with this encoding reads them."""
    if not isinstance(table, np.ndarray):
        if sparse.issparse(table):
            table = to_dense(table)
        elif encoding.times:
            return _assemble(list(read_columns(table)), encoding, table)
        elif (features := few_rows_features(table, encoding.codes, encoding.unseen)) is not None:
            return features
    array = None if encoding.codes else uniform_array(table)
    if array is not None:
        return _array_features(array)
    return _assemble(list(read_columns(table)), encoding, table)


def column_title(table: Any, index: int) -> str:
    """Name a column in a message."""
    return f"column {column_names(table)[index]!r}" if is_frame(table) else f"column {index}"


def _array_features(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype not in _FLOATS:
        array = as_floats(array)
    rows, columns = array.strides
    if rows < 0 or columns < 0 or (rows | columns) % array.itemsize or not array.flags.aligned:
        return array.copy()
    return array


def _assemble(columns: Sequence[Column], encoding: Encoding, table: Any) -> NDArray[Any]:
    converted, codes, times = [], encoding.codes, encoding.times
    columns = [
        as_numbers(column) if isinstance(column, Categorical) and index not in codes else column
        for index, column in enumerate(columns)
    ]
    for index, column in enumerate(columns):
        if index in codes:
            try:
                converted.append(encode(column, codes[index], encoding.unseen))
            except ValueError as error:
                raise ValueError(f"{column_title(table, index)} {error}") from None
        elif isinstance(column, Numbers):
            if times is not None and _holds_times(column) != (index in times):
                _refuse_times_for_numbers(column, table, index)
            converted.append(column.values)
        elif not column.values:
            converted.append(np.full(len(column.codes), np.nan, dtype=np.float32))
        else:
            held = "times" if index in (times or ()) else "numbers"
            raise ValueError(
                f"{column_title(table, index)} holds text, such as {column.values[0]!r}, but held "
                f"{held} in training. Parse it as {held}."
            )
    dtype = np.result_type(*set(map(exact_float_type, converted)))
    features = np.empty((len(converted[0]), len(converted)), dtype, order="F")
    for index, (column, values) in enumerate(zip(columns, converted, strict=True)):
        features[:, index] = as_floats(values) if values.dtype.kind in "mM" else values
        if isinstance(column, Numbers) and column.missing is not None:
            features[column.missing, index] = np.nan
    return features


def _holds_times(column: Column) -> bool:
    return isinstance(column, Numbers) and column.values.dtype.kind in "mM"


def _with_times_parsed(column: Column) -> Column:
    """Return categories that are times as times, which match in any unit, zone or container."""
    if isinstance(column, Categorical) and column.declared:
        parsed = as_numbers(column)
        return parsed if _holds_times(parsed) else column
    return column


def _refuse_times_for_numbers(column: Numbers, table: Any, index: int) -> None:
    """Refuse either in place of the other, since a number does not tell its unit of time."""
    if is_frame(table) and not column.gaps().all():
        holds, held = ("times", "numbers") if _holds_times(column) else ("numbers", "times")
        raise ValueError(
            f"{column_title(table, index)} holds {holds}, but held {held} in training. "
            "Pass it in the same form."
        )


def _require_distinct(column: Numbers, table: Any, index: int) -> None:
    """Refuse integers so large that converting them would make different ones equal."""
    if column.merged or (column.values.dtype.kind in "iu" and _merges_integers(column.values)):
        raise _merged_integers(column_title(table, index))


def _merges_integers(values: NDArray[Any]) -> bool:
    large = max(-int(values.min()), int(values.max())) > 2**53
    return large and not np.diff(np.unique(values).astype(np.float64)).all()


def _merged_integers(title: str) -> ValueError:
    return ValueError(
        f"{title} holds integers beyond 2**53 that float64 cannot tell apart. Subtract an offset, "
        "or convert it to float64 to accept the rounding."
    )
