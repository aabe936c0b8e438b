"""Decides which values of a category column a model lists, and gives rows their codes."""

import re
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend._inputs.columns import Categorical, Column, Numbers, Value, plain_value

# A table of at most this many rows lists every value, or it could learn nothing.
_SMALL_TABLE = 32
# A column of mostly unique values lists only those that this many rows hold, such as "none".
_COMMON = 10
# Up to this many numbers written as text lose little as categories.
_FEW_VALUES = 20
_VALUES_TO_INSPECT = 1000

_NUMBER = re.compile(r"[-+]?[$€£]?(?=[.,]?\d)(\d{1,3}([, ]\d{3})+|\d*)([.,]\d*)?([eE][-+]?\d+)?%?")
_DATE = re.compile(r"(\d{4}[-/]\d\d[-/]\d\d|\d\d?[/.]\d\d?[/.]\d{4})([T ]\d\d?:\d\d.*)?")


def list_categories(
    column: Categorical, weights: NDArray[np.float64] | None, groups: NDArray[np.int32] | None
) -> list[Value]:
    """Return the values that get a code: in their declared order if they have one, else sorted.

    A value that one row or group holds is left out. To a member that did not draw that row it is
    an unseen value, so coding it as one makes out-of-bag rows and new rows alike.
    """
    counted = slice(None) if weights is None else weights > 0
    codes = column.codes[counted]
    n_rows, n_values = len(codes), len(column.values)
    if groups is not None:
        pairs = np.unique(groups[counted].astype(np.int64) * (n_values + 1) + codes + 1)
        codes = pairs % (n_values + 1) - 1
    holders = np.bincount(codes[codes >= 0], minlength=n_values)
    if column.ordered and n_values <= max(_SMALL_TABLE, n_rows // 2):
        fewest = 0  # The declared order places even a level that training lacks.
    elif n_rows <= _SMALL_TABLE:
        fewest = 1
    else:
        fewest = _COMMON if 2 * np.count_nonzero(holders == 1) >= holders.sum() else 2
    listed = np.flatnonzero(holders >= fewest).tolist()
    values = dict.fromkeys(plain_value(column.values[code]) for code in listed)
    if column.ordered:
        return list(values)
    return sorted(values, key=lambda value: (isinstance(value, str), value))


def require_real_categories(column: Categorical, title: str) -> None:
    """Refuse numbers or dates that were left as text, and values written both ways."""
    if not all(issubclass(found, str) for found in set(map(type, column.values))):
        texts = {value for value in column.values if isinstance(value, str)}
        for value in column.values:
            if not isinstance(value, str) and as_text(value) in texts:
                raise ValueError(
                    f"{title} holds both {value!r} and {as_text(value)!r}. Convert it to one "
                    "type: text if it holds categories, else numbers."
                )
    if column.declared or len(column.values) <= _FEW_VALUES:
        return
    step = -(-len(column.values) // _VALUES_TO_INSPECT)
    inspected = [str(value).strip() for value in column.values[::step]]
    for kind, pattern, parser in (
        ("numbers", _NUMBER, "to_numeric"),
        ("dates", _DATE, "to_datetime"),
    ):
        matches = list(filter(pattern.fullmatch, inspected))
        if len(matches) >= 0.8 * len(inspected) and not _are_codes(matches):
            odd = (value for value in column.values if not pattern.fullmatch(str(value).strip()))
            cells = list(islice(odd, 5))
            raise ValueError(
                f"{title} holds {kind} as text, such as {matches[0]!r}"
                + (f", and the odd cells {cells}" if cells else "")
                + f". As categories they would lose their order. Parse the column (pandas.{parser},"
                " after removing any separators and making odd cells missing), or declare it a "
                'category with astype("category").'
            )


def encode(column: Column, known: dict[Value, int], unseen: float) -> NDArray[Any]:
    """Return each row's code: ``unseen`` for a value that is not ``known``, and NaN for a gap."""
    if isinstance(column, Numbers):
        distinct, codes = np.unique(column.values, return_inverse=True)
        if distinct.dtype.kind == "M":
            distinct = distinct.astype("M8[us]")  # Finer units would be listed as integers.
        column = Categorical(distinct.tolist(), np.where(column.gaps(), -1, codes))
    values = [plain_value(value) for value in column.values]
    if known and (column.codes >= 0).any():
        # Numbers sort before text, so the two ends show which of them training held.
        was_text = {isinstance(next(ends), str) for ends in (iter(known), reversed(known))}
        is_text = {isinstance(value, str) for value in values}
        if not was_text & is_text:
            raise ValueError(
                f"holds values such as {values[0]!r}, but held categories such as "
                f"{next(iter(known))!r} in training. Pass it in the same form."
            )
        if len(was_text | is_text) > 1 and not np.isnan(unseen):
            by_text = {as_text(value): value for value in known}
            values = [by_text.get(as_text(value), value) for value in values]
    found = [known.get(value, unseen) for value in values]
    dtype = np.float32 if len(known) <= 2**24 else np.float64
    encoded: NDArray[Any] = np.array([*found, np.nan], dtype=dtype)[column.codes]
    return encoded


def _are_codes(texts: list[str]) -> bool:
    """Tell postcodes and the like from quantities: digits alone, zero-padded or of one width."""
    if not all(map(str.isdigit, texts)):
        return False
    width, *others = set(map(len, texts))
    return (width >= 3 and not others) or any(text[0] == "0" and len(text) > 1 for text in texts)


def as_text(value: Any) -> str:
    """Write a category as text, a whole number without its point."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
