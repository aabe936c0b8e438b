"""scikit-learn compares only column names that are text, but pandas often numbers its columns."""

import reprlib
from typing import Any

from bagblend._inputs.columns import Value, plain_value
from bagblend._inputs.containers import column_names, is_frame


def numbered_columns(table: Any) -> list[Value]:
    """Return the labels of a frame's columns as a model file holds them, unless they are text."""
    labels = column_names(table) if is_frame(table) else []
    return [] if all(isinstance(x, str) for x in labels) else list(map(plain_value, labels))


def check_numbered_columns(estimator: Any, table: Any, name: str, *, reset: bool) -> None:
    """Record the labels of a frame's columns unless they are text, or compare with the record."""
    if reset:
        estimator._numbered_columns_ = numbered_columns(table)
    elif (known := getattr(estimator, "_numbered_columns_", None)) and is_frame(table):
        labels = column_names(table)
        if labels != known and list(map(plain_value, labels)) != known:
            raise ValueError(
                f"{name} has the columns {reprlib.repr(labels)}, but {type(estimator).__name__} "
                f"was fitted on {reprlib.repr(known)}. Pass those, in that order."
            )
