"""Rewrites the settings that refer to a table's columns, for a member that gets only some."""

from ast import literal_eval
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline

from bagblend._inputs import as_table, take_columns, take_rows
from bagblend._inputs.containers import column_names, is_frame
from bagblend._members.evaluation_sets import change_evaluation_sets, keyword_of
from bagblend._members.nesting import children, final_estimator, own_parameters
from bagblend._parameters import is_integer

# The names that scikit-learn, LightGBM, XGBoost and CatBoost use.
_SELECTIONS = (
    "cat_features",
    "categorical_column",
    "categorical_feature",
    "categorical_features",
    "embedding_features",
    "ignored_features",
    "text_features",
)
_PER_COLUMN = (
    "feature_contri",
    "feature_name",
    "feature_types",
    "feature_weights",
    "max_bin_by_feature",
    "monotone_constraints",
    "monotonic_cst",
)
_INTERACTIONS = ("interaction_constraints", "interaction_cst")
# These are fitted to other members' predictions.
_SECOND_LEVEL = ("final_estimator", "rule")


def describes_columns(name: str) -> bool:
    """Tell whether a parameter or keyword refers to columns."""
    return keyword_of(name) in (*_SELECTIONS, *_PER_COLUMN, *_INTERACTIONS)


@dataclass(frozen=True)
class ColumnSubset:
    """A member's columns, as positions in the ensemble's table. They may repeat."""

    table: Any
    columns: NDArray[np.integer[Any]]

    def restrict(self, member: Any, params: Mapping[str, Any]) -> dict[str, Any]:
        """Set the member's parameters for these columns, and return its keywords for them."""
        readers = list(_readers(member))
        for reader in readers:
            own = own_parameters(reader)
            changes = {k: self._setting(k, v) for k, v in own.items() if describes_columns(k)}
            if isinstance(reader, ColumnTransformer):
                changes["transformers"] = [
                    (name, step, self._selection(columns))
                    for name, step, columns in reader.transformers
                ]
            if changes:
                reader.set_params(**changes)
        params = change_evaluation_sets(params, tables=self._evaluation_table)
        if not any(reader is final_estimator(member)[1] for reader in readers):
            return params
        return {k: self._setting(k, v) if describes_columns(k) else v for k, v in params.items()}

    def _evaluation_table(self, _: int, table: Any) -> Any:
        table = as_table(table)
        # Of another width, it was made for a later step of a pipeline.
        same_width = table.shape[1:] == self.table.shape[1:]
        return take_columns(table, self.columns) if same_width else table

    def _setting(self, name: str, value: Any) -> Any:
        if isinstance(value, str) and value and value[0] in "([-0123456789":
            value = literal_eval(value if value[0] in "([" else f"[{value}]")
        if value is None or isinstance(value, str):
            return value
        if keyword_of(name) in _SELECTIONS:
            return self._selection(value)
        if keyword_of(name) in _INTERACTIONS:
            return [kept for group in value if (kept := self._selection(group))] or None
        if isinstance(value, Mapping):
            return {new: entry for old, entry in value.items() for new in self._selection([old])}
        entries = [value[column] for column in self.columns.tolist()]
        return tuple(entries) if isinstance(value, tuple) else entries

    def _selection(self, chosen: Any) -> Any:
        """Translate positions, names or a mask, dropping the columns that the member lacks."""
        if callable(chosen):
            return chosen
        if isinstance(chosen, slice):
            by_name = isinstance(chosen.start, str) or isinstance(chosen.stop, str)
            return chosen if by_name else self._selection(range(self.table.shape[1])[chosen])
        if isinstance(chosen, str) or is_integer(chosen):
            return (self._selection([chosen]) or [[]])[0]
        chosen = list(chosen)
        if chosen and all(isinstance(entry, bool | np.bool_) for entry in chosen):
            return [chosen[column] for column in self.columns.tolist()]
        return [new for old in chosen for new in self._copies_of(old)]

    def _copies_of(self, column: Any) -> list[Any]:
        if is_integer(column):
            position = range(self.table.shape[1])[column]
            return list(np.flatnonzero(self.columns == position).tolist())
        names = column_names(self.table) if is_frame(self.table) else []
        if column not in names:
            return [column]  # For the member to refuse.
        own = column_names(take_columns(take_rows(self.table, slice(1)), self.columns))
        return [own[position] for position in self._copies_of(names.index(column))]


def _readers(estimator: Any) -> Iterator[Any]:
    """Yield the estimators that get the member's columns in their places."""
    yield estimator
    if isinstance(estimator, ColumnTransformer):
        return
    for name, child in children(estimator).items():
        if name not in _SECOND_LEVEL:
            yield from _readers(child)
        if isinstance(estimator, Pipeline) and not _keeps_columns(child):
            return


def _keeps_columns(step: Any) -> bool:
    return isinstance(step, OneToOneFeatureMixin | SimpleImputer) or hasattr(step, "fit_resample")
