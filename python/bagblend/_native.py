"""The bridge between tables and the core's datasets and bags."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._execution import native_threads
from bagblend._inputs.columns import plain_value
from bagblend._inputs.features import (
    Encoding,
    column_title,
    dense_features,
    training_features,
)
from bagblend._inputs.numbered_columns import numbered_columns
from bagblend._inputs.sparse import row_blocks
from bagblend._inputs.training import TrainingData


def make_datasets(data: TrainingData, learner: Any) -> tuple[list[_core.Dataset], Any]:
    """Return `convert_training_data`, with the categories and times that it found."""
    _, categories, kinds = training_features(data.table, data.weights, data.groups)
    found = SimpleNamespace(categories=categories, times=Encoding.of({}, kinds).times)
    return convert_training_data(data, learner), found


def noted_times(bag: _core.Bag) -> Any:
    """Return the columns that held times in training, if the bag knows them."""
    return Encoding.of({}, bag.schema.kinds).times


def convert_training_data(
    data: TrainingData, learner: Any, earlier: _core.Schema | None = None
) -> list[_core.Dataset]:
    """Convert training data for a native learner: a dataset per output.

    Members that will join ``earlier`` ones read the columns as those do.
    """
    column_labels = numbered_columns(data.table)
    if earlier is None:
        features, categories, kinds = training_features(data.table, data.weights, data.groups)
    else:
        categories, kinds = earlier.categories, earlier.kinds
        column_labels = earlier.column_labels and (column_labels or earlier.column_labels)
        try:
            features = dense_features(data.table, Encoding.of(categories, kinds))
        except ValueError as error:
            raise ValueError(f"warm_start needs the columns of the first fit: {error}") from None
    if categories and not learner._takes_categories:
        raise ValueError(
            f"{column_title(data.table, min(categories))} holds text or categories, which "
            f"{type(learner).__name__} cannot use. Encode it (sklearn.preprocessing.OneHotEncoder)"
            ", or use StumpClassifier or TreeClassifier."
        )
    labels = [] if data.classes is None else [plain_value(label) for label in data.classes]
    names = [str(plain_value(name)) for name in data.column_names]
    schema = _core.Schema(labels, names, categories, kinds, column_labels)
    return [
        _core.Dataset(
            features,
            labels=None if data.classes is None else y,
            targets=y if data.classes is None else None,
            weights=data.weights,
            groups=data.groups,
            schema=schema,
        )
        for y in np.atleast_2d(data.y.T)
    ]


class NativeModel:
    """A bag of the core, which predicts from tables as users hold them."""

    def __init__(self, bag: _core.Bag, encoding: Encoding | None = None) -> None:
        self.bag = bag
        self.encoding = encoding or Encoding.of(bag.schema.categories, bag.schema.kinds)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.bag,)

    def member(self, index: int) -> "NativeModel":
        """Return one member as a model of its own columns, which shares this one's categories."""
        columns = self.bag.plan.columns(self.bag.first_member + index).tolist()
        return NativeModel(self.bag.extract(index), self.encoding.select(columns))

    def features(self, table: Any) -> NDArray[Any]:
        """Return the whole table as the core takes it."""
        return dense_features(table, self.encoding)

    def run(
        self, method: Callable[[Any, int], NDArray[Any]], table: Any, n_jobs: int | None = None
    ) -> NDArray[Any]:
        """Return ``method(features, threads)``, for a method that treats each row on its own."""
        threads = native_threads(n_jobs)
        if isinstance(table, np.ndarray):
            return method(dense_features(table, self.encoding), threads)
        parts = [method(self.features(rows), threads) for _, rows in row_blocks(table)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
