"""Lets XGBoost's classifiers, which insist on the labels 0, 1, 2, ..., learn any others."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline

from bagblend._inputs.targets import factorize


def needs_numbering(member: Any, y: NDArray[Any]) -> bool:
    """Tell whether the classifier that finally gets the labels ``y`` would refuse them."""
    if isinstance(member, Pipeline):
        return needs_numbering(member.steps[-1][1], y)
    if isinstance(member, GridSearchCV | RandomizedSearchCV):
        return needs_numbering(member.estimator, y)
    if not any(base.__module__.startswith("xgboost.") for base in type(member).__mro__):
        return False
    classes = factorize(y, "y")[0].tolist()
    return bool(classes != list(range(len(classes))))


class NumberedLabels(ClassifierMixin, BaseEstimator):
    """A member that answers in the user's labels; ``estimator`` knows only their positions."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: NDArray[Any], **params: Any) -> Self:
        self.classes_, codes = factorize(y, "y")
        self.estimator.fit(X, codes, **params)
        return self

    def predict(self, X: Any, **params: Any) -> NDArray[Any]:
        return self.classes_.take(np.asarray(self.estimator.predict(X, **params), dtype=np.intp))

    def predict_proba(self, X: Any, **params: Any) -> NDArray[Any]:
        return np.asarray(self.estimator.predict_proba(X, **params))

    @property
    def feature_importances_(self) -> Any:
        return self.estimator.feature_importances_
