"""scikit-learn compares only column names that are text, but pandas often numbers its columns."""

import reprlib
from typing import Any

from bagblend._inputs.containers import column_names, is_frame


def check_numbered_columns(estimator: Any, table: Any, name: str, *, reset: bool) -> None:
    """Record the labels of a frame's columns unless they are text, or compare with the record."""
    known = None if reset else getattr(estimator, "_numbered_columns_", None)
    labels = column_names(table) if (reset or known) and is_frame(table) else []
    if reset:
        estimator._numbered_columns_ = [] if all(isinstance(x, str) for x in labels) else labels
    elif labels and labels != known:
        raise ValueError(
            f"{name} has the columns {reprlib.repr(labels)}, but {type(estimator).__name__} was "
            f"fitted on {reprlib.repr(known)}. Pass those, in that order."
        )
