"""Turns a table into the float matrix that native learners take."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bagblend._inputs.columns import (
    Categorical,
    Column,
    Numbers,
    Value,
    as_floats,
    as_numbers,
    exact_float_type,
    plain_value,
    read_columns,
    uniform_array,
)
from bagblend._inputs.containers import column_names, is_frame
from bagblend._inputs.few_rows import few_rows_features

#: Sparse training data is refused if it would take more than this when dense.
MAX_DENSE_BYTES = 2**31

#: By column, each category's code.
Codebook: TypeAlias = Mapping[int, dict[Value, int]]

_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))


class TrainingFeatures(NamedTuple):
    """A table as floats, and what those stand for."""

    values: NDArray[Any]
    #: By column, the category of each code.
    categories: dict[int, list[Value]]
    #: The columns that held dates, times or durations.
    times: list[int]


def make_codebook(categories: Mapping[int, Sequence[Value]]) -> Codebook:
    """Index each column's categories for look-up."""
    return {
        index: {value: code for code, value in enumerate(values)}
        for index, values in categories.items()
    }


def training_features(table: Any, weights: NDArray[np.float64] | None) -> TrainingFeatures:
    """Convert a table, and find its categories and times."""
    if sparse.issparse(table):
        _require_room(table)
        return TrainingFeatures(dense_features(table), {}, [])
    array = uniform_array(table)
    if array is not None:
        features = _array_features(array)
        if array.dtype.kind in "iu" and features.dtype == np.float64:
            for index, values in enumerate(array.T):
                _require_distinct(values, table, index)
        times = list(range(array.shape[1])) if array.dtype.kind in "mM" else []
        return TrainingFeatures(features, {}, times)
    columns = list(read_columns(table))
    categories = {}
    for index, column in enumerate(columns):
        if isinstance(column, Numbers):
            _require_distinct(column.values, table, index)
        elif is_frame(table):
            categories[index] = _categories_of(column, weights)
        elif column.values:
            raise ValueError(
                f"{column_title(table, index)} holds text, such as {column.values[0]!r}. "
                "Pass X as a pandas or Polars frame, whose text columns stumps and trees can use."
            )
    times = [index for index, column in enumerate(columns) if _holds_times(column)]
    return TrainingFeatures(_assemble(columns, make_codebook(categories), table), categories, times)


def dense_features(
    table: Any, codebook: Codebook | None = None, times: Collection[int] | None = None
) -> NDArray[Any]:
    """Return the features of a table; a category that ``codebook`` lacks is missing.

    If ``times`` is given, a frame must hold times in just those columns.
    """
    if not isinstance(table, np.ndarray):
        if sparse.issparse(table):
            table = table.astype(exact_float_type(table.data), copy=False).toarray()
        elif times:
            return _assemble(list(read_columns(table)), codebook or {}, table, times)
        elif (features := few_rows_features(table, codebook or {})) is not None:
            return features
    array = None if codebook else uniform_array(table)
    if array is not None:
        return _array_features(array)
    return _assemble(list(read_columns(table)), codebook or {}, table, times)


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


def _assemble(
    columns: Sequence[Column], codebook: Codebook, table: Any, times: Collection[int] | None = None
) -> NDArray[Any]:
    converted = []
    columns = [
        as_numbers(column) if isinstance(column, Categorical) and index not in codebook else column
        for index, column in enumerate(columns)
    ]
    for index, column in enumerate(columns):
        if index in codebook:
            converted.append(_encode(column, codebook[index], table, index))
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


def _gaps(column: Numbers) -> NDArray[np.bool_]:
    unset: NDArray[np.bool_] = np.isnan(column.values)
    return unset if column.missing is None else unset | column.missing


def _refuse_times_for_numbers(column: Numbers, table: Any, index: int) -> None:
    """Refuse either in place of the other, since a number does not tell its unit of time."""
    if is_frame(table) and not _gaps(column).all():
        holds, held = ("times", "numbers") if _holds_times(column) else ("numbers", "times")
        raise ValueError(
            f"{column_title(table, index)} holds {holds}, but held {held} in training. "
            "Pass it in the same form."
        )


def _categories_of(column: Categorical, weights: NDArray[np.float64] | None) -> list[Value]:
    """List the categories that occur: in their declared order, if they have one, else sorted."""
    codes = column.codes if weights is None else column.codes[weights > 0]
    seen = np.zeros(len(column.values) + 1, dtype=bool)
    seen[codes] = True
    values = dict.fromkeys(plain_value(column.values[code]) for code in seen[:-1].nonzero()[0])
    if column.ordered:
        return list(values)
    return sorted(values, key=lambda value: (isinstance(value, str), value))


def _encode(column: Column, known: dict[Value, int], table: Any, index: int) -> NDArray[Any]:
    if isinstance(column, Numbers):
        distinct, codes = np.unique(column.values, return_inverse=True)
        if distinct.dtype.kind == "M":
            distinct = distinct.astype("M8[us]")  # Finer units would be listed as integers.
        column = Categorical(distinct.tolist(), np.where(_gaps(column), -1, codes))
    values = [plain_value(value) for value in column.values]
    found = [known.get(value, np.nan) for value in values]
    dtype = np.float32 if len(known) <= 2**24 else np.float64
    encoded: NDArray[Any] = np.array([*found, np.nan], dtype=dtype)[column.codes]
    # Text for numbers or numbers for text is a mistake, not a run of new categories.
    if known and values and (column.codes >= 0).any():
        was_text = {isinstance(next(ends), str) for ends in (iter(known), reversed(known))}
        if not any(isinstance(value, str) in was_text for value in values):
            raise ValueError(
                f"{column_title(table, index)} holds values such as {values[0]!r}, but held "
                f"categories such as {next(iter(known))!r} in training. Pass it in the same form."
            )
    return encoded


def _require_room(table: Any) -> None:
    rows, columns = table.shape
    needed = rows * columns * np.dtype(exact_float_type(table.data)).itemsize
    if needed > MAX_DENSE_BYTES:
        raise ValueError(
            f"Native learners make sparse X dense to fit, and {rows} x {columns} would take "
            f"{needed / 2**30:.1f} GiB, over the limit of {MAX_DENSE_BYTES / 2**30:.0f} GiB. Pass "
            "X.toarray() if it fits in memory, or bag an estimator that takes sparse input, such "
            "as scikit-learn's DecisionTreeClassifier."
        )


def _require_distinct(values: NDArray[Any], table: Any, index: int) -> None:
    """Refuse integers so large that converting them would make different ones equal."""
    if values.dtype.kind in "iu" and max(-int(values.min()), int(values.max())) > 2**53:
        distinct = np.unique(values)
        if not np.diff(distinct.astype(np.float64)).all():
            raise ValueError(
                f"{column_title(table, index)} holds integers beyond 2**53 that float64 cannot "
                "tell apart. Subtract an offset, or convert it to float64 to accept the rounding."
            )
