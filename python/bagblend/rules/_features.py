"""Makes any table fit for a linear model."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from bagblend._inputs import as_table
from bagblend._inputs.features import (
    column_title,
    dense_features,
    make_codebook,
    training_features,
)
from bagblend.rules._outputs import Floats

_MAX_CATEGORIES = 32


class StandardFeatures(BaseEstimator):
    """Standardises numbers, puts the mean for a missing one, and one-hot encodes categories.

    Each column's commonest categories get an indicator, and so do gaps if training had any.
    """

    def fit(self, X: Any) -> Self:
        table = as_table(X)
        validate_data(self, table, skip_check_array=True)
        if len(getattr(table, "shape", ())) != 2:
            raise ValueError("This rule needs X to be a 2-D table of features.")
        features, categories = training_features(table, None)
        self.codebook_ = make_codebook(categories)
        missing = np.isnan(features)
        self.gappy_ = np.flatnonzero(missing.any(axis=0))
        self.commonest_ = {}
        for index in categories:
            counts = np.bincount(features[~missing[:, index], index].astype(np.intp))
            self.commonest_[index] = np.argsort(-counts, kind="stable")[:_MAX_CATEGORIES]
        self.numeric_ = np.setdiff1d(np.arange(features.shape[1]), list(categories))
        numbers = np.ma.masked_invalid(features[:, self.numeric_].astype(np.float64))
        self.mean_ = numbers.mean(axis=0).filled(0.0)
        # Dividing by the largest deviation first keeps the squares finite in any unit.
        reach = np.abs(numbers - self.mean_).max(axis=0).filled(0.0)
        varies = (numbers.max(axis=0) > numbers.min(axis=0)).filled(False)
        spread = ((numbers - self.mean_) / np.where(varies, reach, 1)).std(axis=0).filled(0.0)
        self.scale_ = np.where(varies, spread * reach, np.inf)
        return self

    def transform(self, X: Any) -> Floats:
        table = as_table(X)
        validate_data(self, table, reset=False, skip_check_array=True)
        features = dense_features(table, self.codebook_)
        if (infinite := np.isinf(features).any(axis=0)).any():
            raise ValueError(
                f"{column_title(table, int(infinite.argmax()))} contains infinity. "
                "Replace it with NaN or a finite number."
            )
        numbers = np.nan_to_num((features[:, self.numeric_] - self.mean_) / self.scale_)
        indicators = [features[:, [index]] == codes for index, codes in self.commonest_.items()]
        return np.hstack([numbers, *indicators, np.isnan(features[:, self.gappy_])])
