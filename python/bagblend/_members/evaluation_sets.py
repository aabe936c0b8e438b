"""Finds the evaluation sets among a member's keywords, in the forms that the boosters take."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend._inputs import as_table, label_codes, take_rows

_PAIRS = "eval_set"
_TABLES = ("X_val", "eval_X")
_LABELS = ("y_val", "eval_y")
#: With an array for each evaluation set, or for the only one.
_PER_ROW = (
    "sample_weight_val",
    "eval_sample_weight",
    "eval_init_score",
    "sample_weight_eval_set",
    "base_margin_eval_set",
)
#: Given the position of an evaluation set and one of its arrays, returns that array's substitute.
Change = Callable[[int, Any], Any]


def keyword_of(name: str) -> str:
    """Return a keyword without the steps that it is addressed to."""
    return name.rpartition("__")[2]


def is_for_evaluation(name: str) -> bool:
    """Tell whether a keyword describes other rows than the training rows."""
    return keyword_of(name) in (_PAIRS, *_TABLES, *_LABELS, *_PER_ROW)


def change_evaluation_sets(
    params: Mapping[str, Any],
    *,
    tables: Change = lambda _, values: values,
    labels: Change = lambda _, values: values,
    per_row: Change = lambda _, values: values,
) -> dict[str, Any]:
    """Return ``params`` with the parts of each evaluation set changed."""

    def pair(index: int, value: Any) -> Any:
        # CatBoost also takes pools and paths.
        is_pair = isinstance(value, tuple | list) and len(value) == 2
        return (tables(index, value[0]), labels(index, value[1])) if is_pair else value

    def changed(keyword: str, value: Any) -> Any:
        change: Change
        if keyword == _PAIRS:
            change, several = pair, isinstance(value, list)
        elif keyword in _PER_ROW:
            change, several = per_row, keyword != "sample_weight_val"
        else:
            change = tables if keyword in _TABLES else labels
            several = keyword.startswith("eval_") and isinstance(value, tuple)
        if not several:
            return change(0, value)
        return type(value)(None if v is None else change(i, v) for i, v in enumerate(value))

    return {
        name: changed(keyword_of(name), value)
        if value is not None and is_for_evaluation(name)
        else value
        for name, value in params.items()
    }


def without_absent_classes(
    params: Mapping[str, Any], classes: NDArray[Any], present: NDArray[np.bool_]
) -> dict[str, Any]:
    """Drop the evaluation rows of classes that a member's sample lacks, which boosters refuse."""
    kept: dict[int, NDArray[np.intp]] = {}

    def find(index: int, labels: Any) -> None:
        kept[index] = np.flatnonzero(present[label_codes(labels, classes)])

    def cut(index: int, values: Any) -> Any:
        return take_rows(as_table(values), kept[index]) if index in kept else values

    change_evaluation_sets(params, labels=find)
    return change_evaluation_sets(params, tables=cut, labels=cut, per_row=cut)
