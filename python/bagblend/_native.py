"""The bridge between tables and the core's datasets and bags."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bagblend import _core
from bagblend._execution import native_threads
from bagblend._inputs.columns import Value, plain_value
from bagblend._inputs.features import (
    Encoding,
    column_title,
    dense_features,
    require_distinct_entries,
    training_features,
)
from bagblend._inputs.numbered_columns import numbered_columns
from bagblend._inputs.sparse import as_sparse, is_large, row_blocks, to_rows
from bagblend._inputs.training import TrainingData


@dataclass(frozen=True)
class Columns:
    """What a schema says of the columns, which all the members of a bag must read alike."""

    categories: dict[int, list[Value]]
    kinds: list[str]
    labels: list[Value]

    @classmethod
    def find(cls, data: TrainingData) -> tuple[Self, NDArray[Any]]:
        """Return the columns of training data, and its features."""
        features, categories, kinds = training_features(data.table, data.weights, data.groups)
        return cls(categories, kinds, numbered_columns(data.table)), features

    @classmethod
    def of(cls, schema: _core.Schema) -> Self:
        """Return the columns of a fitted model."""
        return cls(schema.categories, schema.kinds, schema.column_labels)

    def read(self, table: Any) -> NDArray[Any]:
        """Return the features of more training rows."""
        try:
            return dense_features(table, Encoding.of(self.categories, self.kinds))
        except ValueError as error:
            raise ValueError(
                f"Members that join others, as by warm_start, need the same columns: {error}"
            ) from None


def make_datasets(
    data: TrainingData, learner: Any, columns: Columns | None = None
) -> list[_core.Dataset]:
    """Convert training data for a native learner: a dataset per output."""
    # Stumps and trees take both categories and sparse rows, though not at once.
    matrix = as_sparse(data.table) if learner._takes_categories else None
    if matrix is not None and not (columns and columns.categories):
        require_distinct_entries(matrix)
        columns = columns or Columns({}, [], numbered_columns(data.table))
        features = to_rows(matrix)
    elif columns:
        features = columns.read(data.table)
    else:
        columns, features = Columns.find(data)
    categories = columns.categories
    if categories and not learner._takes_categories:
        raise ValueError(
            f"{column_title(data.table, min(categories))} holds text or categories, which "
            f"{type(learner).__name__} cannot use. Encode it (sklearn.preprocessing.OneHotEncoder)"
            ", or use StumpClassifier or TreeClassifier."
        )
    labels = [] if data.classes is None else [plain_value(label) for label in data.classes]
    names = [str(plain_value(name)) for name in data.column_names]
    schema = _core.Schema(labels, names, categories, columns.kinds, columns.labels)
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
        self._takes_sparse = bag.learner_name != "pocket" and not self.encoding.codes

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.bag,)

    def member(self, index: int) -> "NativeModel":
        """Return one member as a model of its own columns, which shares this one's categories."""
        columns = self.bag.plan.columns(self.bag.first_member + index).tolist()
        return NativeModel(self.bag.extract(index), self.encoding.select(columns))

    def features(self, table: Any) -> Any:
        """Return the whole table as the core takes it."""
        matrix = as_sparse(table) if self._takes_sparse else None
        return dense_features(table, self.encoding) if matrix is None else to_rows(matrix)

    def run(
        self, method: Callable[[Any, int], NDArray[Any]], table: Any, n_jobs: int | None = None
    ) -> NDArray[Any]:
        """Return ``method(features, threads)``, for a method that treats each row on its own."""
        threads = native_threads(n_jobs)
        # Asking a frame whether it is sparse takes longer than predicting a few rows.
        if isinstance(table, np.ndarray) or not (sparse.issparse(table) or is_large(table)):
            return method(dense_features(table, self.encoding), threads)
        if self._takes_sparse:
            return method(self.features(table), threads)
        blocks = row_blocks(table)
        return np.concatenate([method(self.features(rows), threads) for _, rows in blocks])
