"""Makes any table fit for a linear model."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from bagblend._inputs import as_table
from bagblend._inputs.features import (
    Encoding,
    column_title,
    dense_features,
    training_features,
)
from bagblend.rules._outputs import Floats

_MAX_CATEGORIES = 32
# A rarer value would teach nothing, and may identify a person.
_MIN_CATEGORY_ROWS = 3


class StandardFeatures(BaseEstimator):
    """Standardises numbers, puts the mean for a missing one, and one-hot encodes categories.

    Each column's commonest categories get an indicator, and so do gaps if training had any.
    """

    def fit(self, X: Any) -> Self:
        table = as_table(X)
        validate_data(self, table, skip_check_array=True)
        if len(getattr(table, "shape", ())) != 2:
            raise ValueError("This rule needs X to be a 2-D table of features.")
        features, categories, kinds = training_features(table, None)
        _require_finite(features, table)
        missing = np.isnan(features)
        self.gappy_ = np.flatnonzero(missing.any(axis=0))
        kept = {}
        for index, values in categories.items():
            counts = np.bincount(features[features[:, index] >= 0, index].astype(np.intp))
            commonest = np.argsort(-counts, kind="stable")[:_MAX_CATEGORIES]
            kept[index] = [values[code] for code in commonest if counts[code] >= _MIN_CATEGORY_ROWS]
        self.encoding_ = Encoding.of(kept, kinds)
        self.numeric_ = np.setdiff1d(np.arange(features.shape[1]), list(categories))
        self.mean_, self.scale_ = mean_and_scale(self._numbers(features))
        return self

    def transform(self, X: Any) -> Floats:
        table = as_table(X)
        validate_data(self, table, reset=False, skip_check_array=True)
        features = dense_features(table, self.encoding_)
        _require_finite(features, table)
        numbers = self._numbers(features) - self.mean_
        numbers /= self.scale_
        numbers[np.isnan(numbers)] = 0
        if not self.encoding_.codes and not len(self.gappy_):
            return numbers
        indicators = [
            features[:, [index]] == np.arange(max(known.values(), default=-1) + 1)
            for index, known in self.encoding_.codes.items()
        ]
        return np.hstack([numbers, *indicators, np.isnan(features[:, self.gappy_])])

    def _numbers(self, features: NDArray[Any]) -> Floats:
        return np.asarray(
            features[:, self.numeric_] if self.encoding_.codes else features, np.float64
        )


def mean_and_scale(numbers: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean and deviation, skipping NaN; a constant one's scale is infinite."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    # Values from -1 to 1 have finite sums and squares in any unit.
    middle, reach = np.nan_to_num(low / 2 + high / 2), high / 2 - low / 2
    varies = reach > 1e-300
    reach[~varies] = 1
    scaled, missing = numbers - middle, np.isnan(numbers)
    counts = np.maximum(len(numbers) - missing.sum(axis=0), 1)
    scaled /= reach
    scaled[missing] = 0
    mean = scaled.sum(axis=0) / counts
    variance = np.einsum("ij,ij->j", scaled, scaled) / counts - mean**2
    return middle + mean * reach, np.where(varies, np.sqrt(variance) * reach, np.inf)


def _require_finite(features: NDArray[Any], table: Any) -> None:
    if (infinite := np.isinf(features)).any():
        raise ValueError(
            f"{column_title(table, int(infinite.any(axis=0).argmax()))} contains infinity. "
            "Replace it with NaN or a finite number."
        )
