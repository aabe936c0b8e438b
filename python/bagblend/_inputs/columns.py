"""Reads one column of an array or a frame, as floats or as categories.

Numbers become float32 where that is exact, else float64. Dates, times and durations become
seconds, whatever their unit. A missing value of any kind becomes NaN, or the category code -1.
"""

import datetime
from collections.abc import Iterator
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from bagblend._inputs.targets import is_missing

Value: TypeAlias = bool | int | float | str | None

_EPOCH = datetime.date(1970, 1, 1)
# Shorter text columns are numbered faster by a dictionary than by Polars' query engine.
_ROWS_FOR_A_QUERY = 4000
_FLOATS_OR_GAPS = {float, np.float32, np.float64, type(None)}


class Categorical(NamedTuple):
    """A column whose row i holds ``values[codes[i]]``, or nothing if that code is -1."""

    values: list[Any]
    codes: NDArray[Any]
    ordered: bool = False
    #: Whether the user gave it a category type.
    declared: bool = False


class Numbers(NamedTuple):
    """A column of numbers or times in its own dtype, and a mask if that dtype has no NaN."""

    values: NDArray[Any]
    missing: NDArray[np.bool_] | None = None
    #: Whether reading it made different large numbers equal.
    merged: bool = False

    def gaps(self) -> NDArray[np.bool_]:
        """Tell which rows hold nothing."""
        unset: NDArray[np.bool_] = np.isnan(self.values)
        return unset if self.missing is None else unset | self.missing


Column: TypeAlias = Numbers | Categorical


def plain_value(value: Any) -> Value:
    """Return a label or category as a model file can hold it: itself if it can, else as text."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    if isinstance(value, float) or (isinstance(value, int) and -(2**63) <= value < 2**63):
        return value
    text = value if isinstance(value, str) else str(value)
    # Lone surrogates, as in badly decoded file names, have no UTF-8.
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def exact_float_type(values: Any) -> type[np.floating[Any]]:
    """Return float32 if it holds every entry of an array exactly, else float64."""
    kind, size = values.dtype.kind, values.dtype.itemsize
    if size <= (4 if kind == "f" else 2):
        return np.float32
    if kind in "iu" and values.size and values.min() >= -(2**24) and values.max() <= 2**24:
        return np.float32
    return np.float64


def as_floats(values: NDArray[Any]) -> NDArray[Any]:
    """Convert an array of numbers or times."""
    if values.dtype.kind not in "mM":
        return values.astype(exact_float_type(values), copy=False)
    # Whole seconds and the rest are converted apart, so that the unit cannot change the rounding.
    whole = values.astype(f"{values.dtype.kind}8[s]")
    rest = (values - whole) / np.timedelta64(1, "s")
    return np.asarray(whole.astype(np.int64) + rest)


def uniform_array(table: Any) -> NDArray[Any] | None:
    """Return a table whose columns are all of one numeric type as an array, a view if possible."""
    if isinstance(table, np.ndarray):
        return table if table.dtype.kind in "biufmM" else None
    if nw.dependencies.is_pandas_dataframe(table):
        dtype, *others = set(table.dtypes.tolist())
        uniform = not others and isinstance(dtype, np.dtype) and dtype.kind in "biuf"
        return np.asarray(table.to_numpy()) if uniform else None
    frame = nw.from_native(table, eager_only=True)
    dtypes = set(frame.schema.dtypes())
    return frame.to_numpy() if len(dtypes) == 1 and dtypes.pop().is_float() else None


def read_columns(table: Any) -> Iterator[Column]:
    """Yield the columns of an array or a frame."""
    if isinstance(table, np.ndarray):
        return map(_read_array, table.T)
    if nw.dependencies.is_pandas_dataframe(table):
        return (_read_pandas(series) for _, series in table.items())
    return map(_read_narwhals, nw.from_native(table, eager_only=True).iter_columns())


def _read_array(values: NDArray[Any]) -> Column:
    if values.dtype.kind in "biufmM" and values.ndim == 1:
        return Numbers(values)
    return _read_list(values.tolist())


def _read_list(entries: list[Any]) -> Column:
    # Floats are mostly distinct, so listing the distinct ones would be wasted work.
    if set(map(type, entries)) <= _FLOATS_OR_GAPS:
        values = np.array(entries, dtype=np.float64)
        if not np.isnan(values).all():
            return Numbers(values)
    try:
        distinct = [entry for entry in dict.fromkeys(entries) if not is_missing(entry)]
    except TypeError as error:
        raise TypeError(
            f"X holds a nested value ({error}), but each argument must be a string or a number."
        ) from None
    position = {entry: code for code, entry in enumerate(distinct)}
    return _read_objects(distinct, np.array([position.get(entry, -1) for entry in entries]))


def as_numbers(column: Categorical) -> Column:
    """Return categories that are all numbers or all times as those."""
    values = column.values
    if values and hasattr(values[0], "to_timestamp"):
        values = [period.to_timestamp() for period in values]
    return _read_objects(values, column.codes)


def _read_objects(distinct: list[Any], codes: NDArray[Any]) -> Column:
    """Recognise numbers and times among Python objects; anything else is a category."""
    types = set(map(type, distinct))

    def all_are(kind: Any) -> bool:
        return all(issubclass(found, kind) for found in types)

    dtype: Any
    if not distinct:
        # Nothing says what the column holds, so text must stay acceptable later.
        return Categorical([], codes)
    if all_are(datetime.timedelta | np.timedelta64):
        # NumPy would cut the nanoseconds from pandas' durations.
        distinct = [np.timedelta64(getattr(value, "asm8", value)) for value in distinct]
        dtype = np.array(distinct).dtype
    elif all_are(Real | Decimal | np.bool_):
        if types != {int} or max(map(abs, distinct)) >= 2**63:
            floats = np.array([*distinct, 0], dtype=np.float64)
            large = floats[np.abs(floats) >= 2**53]
            return Numbers(floats[codes], codes < 0, len(set(large.tolist())) < len(large))
        dtype = np.int64
    elif all_are(datetime.date | np.datetime64):
        distinct, dtype = [_without_zone(value) for value in distinct], "M8[us]"
    elif all_are(datetime.time):
        distinct = [datetime.datetime.combine(_EPOCH, value) for value in distinct]
        return _read_objects(distinct, codes)
    elif any(issubclass(found, complex) for found in types):
        raise ValueError("Complex data not supported. Split it into real and imaginary columns.")
    else:
        return Categorical(distinct, codes)
    return Numbers(np.array([*distinct, 0], dtype=dtype)[codes], codes < 0)


def _without_zone(moment: Any) -> Any:
    aware = getattr(moment, "tzinfo", None) is not None
    return moment.astimezone(datetime.UTC).replace(tzinfo=None) if aware else moment


def _read_pandas(series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biufmM":
        return Numbers(series.to_numpy())
    if dtype.name == "category":
        values = dtype.categories.tolist()
        return Categorical(values, series.array.codes, dtype.ordered, declared=True)
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        return Numbers(series.to_numpy(dtype.numpy_dtype, na_value=0), series.isna().to_numpy())
    if dtype.name.startswith("period"):
        return Numbers(series.array.to_timestamp().to_numpy())
    if getattr(dtype, "tz", None) is not None:
        return Numbers(series.dt.tz_convert(None).to_numpy())
    if dtype.kind == "O" and _starts_with_a_float(series):
        return _read_list(series.tolist())
    try:
        codes, distinct = series.array.factorize()
    except TypeError:
        return _read_array(series.to_numpy())
    return _read_objects(distinct.tolist(), codes)


def _starts_with_a_float(series: Any) -> bool:
    first = series.iat[0]
    return isinstance(first, float) and not is_missing(first)


def _read_narwhals(series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, nw.Int128 | nw.UInt128):
        return _read_list(series.to_list())
    if dtype.is_integer() or isinstance(dtype, nw.Boolean):
        if not series.null_count():
            return Numbers(series.to_numpy())
        filled = series.fill_null(False if dtype == nw.Boolean else 0)
        return Numbers(filled.to_numpy(), series.is_null().to_numpy())
    if not isinstance(dtype, nw.String | nw.Categorical | nw.Enum):
        return _read_array(series.to_numpy())
    ordered, native = isinstance(dtype, nw.Enum), series.to_native()
    declared = not isinstance(dtype, nw.String)
    if not ordered:
        if len(series) < _ROWS_FOR_A_QUERY or not nw.dependencies.is_polars_series(native):
            column = _read_list(series.to_list())
            return column._replace(declared=declared) if isinstance(column, Categorical) else column
        native = series.cast(nw.Enum(series.unique().drop_nulls().to_list())).to_native()
    codes = native.to_physical().cast(int).fill_null(-1).to_numpy()
    return Categorical(native.dtype.categories.to_list(), codes, ordered, declared)
