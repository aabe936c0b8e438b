"""Lets XGBoost's classifiers, which insist on the labels 0, 1, 2, ..., learn any others."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from bagblend._inputs.targets import factorize, label_codes
from bagblend._members.early_stopping import Validation, fit_estimator
from bagblend._members.evaluation_sets import change_evaluation_sets
from bagblend._members.nesting import comes_from, final_estimator


def needs_numbering(member: Any, y: NDArray[Any]) -> bool:
    """Tell whether the classifier that finally gets the labels ``y`` would refuse them."""
    if not comes_from(final_estimator(member)[1], "xgboost"):
        return False
    classes = factorize(y, "y")[0].tolist()
    return bool(classes != list(range(len(classes))))


class NumberedLabels(ClassifierMixin, BaseEstimator):
    """A member that answers in the user's labels; ``estimator`` knows only their positions."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(
        self, X: Any, y: NDArray[Any], validation: Validation | None = None, **params: Any
    ) -> Self:
        self.classes_, codes = factorize(y, "y")
        params = change_evaluation_sets(params, labels=lambda _, y: label_codes(y, self.classes_))
        if validation is not None:
            validation = replace(validation, y=label_codes(validation.y, self.classes_))
        fit_estimator(self.estimator, X, codes, params, validation)
        return self

    def predict(self, X: Any, **params: Any) -> NDArray[Any]:
        return self.classes_.take(np.asarray(self.estimator.predict(X, **params), dtype=np.intp))

    def predict_proba(self, X: Any, **params: Any) -> NDArray[Any]:
        return np.asarray(self.estimator.predict_proba(X, **params))

    @property
    def feature_importances_(self) -> Any:
        return self.estimator.feature_importances_
