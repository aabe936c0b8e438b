"""Keeps weights from being learned on the rows that trained the members."""

from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from bagblend._estimator import Estimator
from bagblend._inputs import as_table, check_sample_weight, count_rows
from bagblend._inputs.containers import as_array
from bagblend.rules import Rule, Uniform, Weighted


def require_held_out(
    bag: Estimator, table: Any, y: Any, sample_weight: Any, rule: str | Rule
) -> None:
    """Refuse training rows, if the rule learns from them."""
    learns = rule != "uniform" and not isinstance(rule, Uniform | Weighted)
    if learns and is_training_data(bag, table, y, sample_weight):
        raise ValueError(
            "fit_weights was given rows that the bag was trained on, where members that "
            "overfit look best. Hold rows out of fit (sklearn.model_selection.train_test_split), "
            "and pass those."
        )


def is_training_data(estimator: object, X: Any, y: Any, sample_weight: Any) -> bool:
    """Tell whether some of these rows trained an estimator of ours, bare or in wrappers."""
    if isinstance(estimator, FrozenEstimator):
        return is_training_data(estimator.estimator, X, y, sample_weight)
    if hasattr(estimator, "best_estimator_"):
        return is_training_data(estimator.best_estimator_, X, y, sample_weight)
    if isinstance(estimator, Pipeline):
        *transformers, last = (step for _, step in estimator.steps)
        if not _may_be_ours(last):
            return False
        for step in transformers:
            X = step.transform(X) if hasattr(step, "transform") else X
        return is_training_data(last, X, y, sample_weight)
    if not isinstance(estimator, Estimator) or not estimator.__sklearn_is_fitted__():
        return False
    table = as_table(X)
    if not estimator._row_sketches:
        return _is_whole_training_table(estimator, table, y, sample_weight)
    targets = as_array(y)
    if targets.shape[:1] != (count_rows(table),):
        return False  # The caller's own check of y says what is wrong.
    weights = check_sample_weight(sample_weight, len(targets))
    # A blender's frozen and prefit members were trained on other rows than its rule.
    return any(
        sketch.overlaps(table, targets, weights) for sketch in estimator._row_sketches
    ) or any(
        is_training_data(member, table, y, weights)
        for _, member in getattr(estimator, "estimators", None) or ()
    )


def _may_be_ours(step: object) -> bool:
    wraps = isinstance(step, FrozenEstimator | Pipeline) or hasattr(step, "best_estimator_")
    return wraps or isinstance(step, Estimator)


def _is_whole_training_table(estimator: Estimator, table: Any, y: Any, sample_weight: Any) -> bool:
    """Ask a bag without sketches, from C++ or version 1, which knows only all its rows in order."""
    members = estimator._fitted_model()
    if not hasattr(members, "all_trained_on") or count_rows(table) != members.plan.n_rows:
        return False
    trained, given = members.plan.weights, check_sample_weight(sample_weight, count_rows(table))
    if trained is not None and given is not None and not given[trained > 0].any():
        return False
    try:
        data = estimator._read_training_data(table, y, trained, multi_output=True)
    except ValueError:
        return False  # The training data passed this check.
    return bool(members.all_trained_on(data))
