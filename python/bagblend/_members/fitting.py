"""Fits one member."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier

from bagblend._inputs import as_table, count_rows, take_rows
from bagblend._inputs.training import TrainingData
from bagblend._members.columns import describes_columns
from bagblend._members.early_stopping import Validation, fit_estimator, needs_validation
from bagblend._members.evaluation_sets import is_for_evaluation, without_absent_classes
from bagblend._members.metadata import (
    addressed,
    group_keywords,
    transformer_keywords,
    weight_keywords,
)
from bagblend._members.numbered_labels import NumberedLabels, needs_numbering


def fit_on_rows(
    member: Any,
    data: TrainingData,
    rows: NDArray[np.integer[Any]],
    sample_weight: NDArray[np.float64] | None,
    params: Mapping[str, Any],
    held_out: NDArray[np.integer[Any]] | None = None,
) -> Any:
    """Call `fit_member` on these rows of ``data`` and of ``params``; the weights are theirs.

    A member that is set to stop early, and has no validation set, gets the ``held_out`` rows.
    """
    params = take_params(params, rows, len(data.y))
    if params and data.classes is not None:
        present = np.bincount(data.y[rows], minlength=len(data.classes)) > 0
        if not present.all():
            params = without_absent_classes(params, data.classes, present)
    validates = held_out is not None and needs_validation(member, params)
    return fit_member(
        member,
        take_rows(data.table, rows),
        data.user_y(rows),
        classify=data.classes is not None,
        sample_weight=sample_weight,
        groups=None if data.groups is None else data.groups[rows],
        params=params,
        validation=_validation(data, rows, held_out) if validates else None,
    )


def _validation(data: TrainingData, trained: NDArray[Any], rows: Any) -> Validation | None:
    if data.classes is not None:
        # Boosters refuse a class that they do not train on.
        rows = rows[np.isin(data.y[rows], data.y[trained])]
    if not len(rows):
        return None
    weights = None if data.weights is None else data.weights[rows]
    return Validation(take_rows(data.table, rows), data.user_y(rows), weights)


def fit_member(
    member: Any,
    X: Any,
    y: NDArray[Any],
    *,
    classify: bool,
    sample_weight: NDArray[np.float64] | None = None,
    groups: NDArray[np.int32] | None = None,
    params: Mapping[str, Any] | None = None,
    validation: Validation | None = None,
) -> Any:
    """Fit ``member`` and return it, or a constant classifier if ``y`` has a single class.

    ``sample_weight`` and unprefixed ``params`` go to a pipeline's last step. With metadata routing
    on, pass ``params`` already routed.
    """
    if classify and (y == y[0]).all():
        return DummyClassifier(strategy="prior").fit(X, y)
    keywords = {} if groups is None else group_keywords(member, y, groups)
    keywords |= transformer_keywords(member, sample_weight=sample_weight, groups=groups)
    keywords |= addressed(member, params or {})
    if sample_weight is not None:
        for name, weights in weight_keywords(member, sample_weight).items():
            # The member may have weights of its own as well, as in ``step__sample_weight``.
            own = keywords.get(name)
            keywords[name] = weights if own is None else weights * np.asarray(own)
    if classify and needs_numbering(member, y):
        return NumberedLabels(member).fit(X, y, validation, **keywords)
    fit_estimator(member, X, y, keywords, validation)
    return member


def take_params(
    params: Mapping[str, Any], rows: NDArray[np.integer[Any]] | slice, n_rows: int
) -> dict[str, Any]:
    """Take ``rows`` of each parameter that has an entry per row; the others pass unchanged."""
    return {
        name: take_rows(as_table(value), rows) if _has_rows(name, value, n_rows) else value
        for name, value in params.items()
    }


def _has_rows(name: str, value: Any, n_rows: int) -> bool:
    if is_for_evaluation(name) or describes_columns(name):
        return False
    has_length = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
    return has_length and count_rows(value) == n_rows
