"""Hands validation rows to a booster that is set to stop early, through any steps before it."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from bagblend._members.evaluation_sets import is_for_evaluation, keyword_of
from bagblend._members.nesting import comes_from, own_parameters

# The names that LightGBM, XGBoost and CatBoost use, as parameters or as keywords of ``fit``.
_PATIENCE = (
    "early_stopping",
    "early_stopping_round",
    "early_stopping_rounds",
    "n_iter_no_change",
    "od_pval",
    "od_wait",
    "use_best_model",
)
_CATBOOST_COLUMNS = ("cat_features", "text_features", "embedding_features")


@dataclass(frozen=True, eq=False)
class Validation:
    """Rows that a member does not train on, and by which it chooses its number of rounds."""

    X: Any
    y: NDArray[Any]
    weights: NDArray[np.float64] | None


def needs_validation(member: Any, params: Mapping[str, Any]) -> bool:
    """Tell whether a member is set to stop early, and ``params`` hold no validation set for it."""
    if any(is_for_evaluation(name) and value is not None for name, value in params.items()):
        return False
    booster = _last_step(member)[1]
    settings = own_parameters(booster) | {keyword_of(name): params[name] for name in params}
    if has_fit_parameter(booster, "X_val"):
        # Without a fraction, scikit-learn's boosters are set to watch their training loss.
        watches_training = settings.get("validation_fraction") is None
        return settings.get("early_stopping") in (True, np.True_) and not watches_training
    if not any(comes_from(booster, library) for library in ("lightgbm", "xgboost", "catboost")):
        return False
    return (
        any((settings.get(name) or 0) > 0 for name in _PATIENCE)
        or settings.get("od_type") == "Iter"
        or any("EarlyStopping" in type(each).__name__ for each in settings.get("callbacks") or ())
    )


def fit_estimator(
    estimator: Any,
    X: Any,
    y: NDArray[Any],
    keywords: Mapping[str, Any],
    validation: Validation | None,
) -> None:
    """Call ``fit``, with any validation rows in the form that the booster takes."""
    if validation is None:
        estimator.fit(X, y, **keywords)
        return
    pipeline, booster = _last_step(estimator)
    X_val = validation.X
    if pipeline is not None:
        # The pipeline runs its own steps, so that caches, resamplers and routing work as usual.
        name, stand_in = pipeline.steps[-1][0], _StandIn(booster)
        pipeline.set_params(**{name: stand_in})
        X_val = estimator.fit(X, y, **keywords).predict(X_val)
        pipeline.set_params(**{name: booster})
        X, y, keywords = stand_in.arguments_
    extra = _validation_keywords(booster, X_val, validation.y, validation.weights, keywords)
    with warnings.catch_warnings():
        # LightGBM 4.7 asks for eval_y instead, but takes it for class codes, whatever the labels.
        warnings.filterwarnings("ignore", "The argument 'eval_set' is deprecated")
        booster.fit(X, y, **(extra | dict(keywords)))


class _StandIn(BaseEstimator):
    """Takes a booster's place at the end of a pipeline, to learn what would reach it."""

    def __init__(self, booster: Any) -> None:
        self.booster = booster

    def fit(self, X: Any, y: NDArray[Any], **keywords: Any) -> Self:
        self.arguments_ = X, y, keywords
        return self

    def predict(self, X: Any) -> Any:
        return X

    def get_metadata_routing(self) -> Any:
        return get_routing_for_object(self.booster)


def _last_step(member: Any, pipeline: Pipeline | None = None) -> tuple[Pipeline | None, Any]:
    """Return the innermost pipeline, if there is one, and the estimator that ends it."""
    if isinstance(member, Pipeline):
        return _last_step(member.steps[-1][1], member)
    return pipeline, member


def _validation_keywords(
    booster: Any,
    X: Any,
    y: NDArray[Any],
    weights: NDArray[np.float64] | None,
    keywords: Mapping[str, Any],
) -> dict[str, Any]:
    listed = None if weights is None else [weights]
    if comes_from(booster, "xgboost"):
        # It prints every round of an evaluation set, which the user did not ask for.
        return {"eval_set": [(X, y)], "sample_weight_eval_set": listed, "verbose": False}
    if comes_from(booster, "lightgbm"):
        return {"eval_set": [(X, y)], "eval_sample_weight": listed}
    if comes_from(booster, "catboost"):
        from catboost import Pool  # type: ignore[import-untyped]

        settings = own_parameters(booster) | dict(keywords)
        columns = {name: settings.get(name) for name in _CATBOOST_COLUMNS}
        return {"eval_set": Pool(X, y, weight=weights, **columns)}
    return {"X_val": X, "y_val": y, "sample_weight_val": weights}
