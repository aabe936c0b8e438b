"""The bridge between tables and the core's datasets and bags."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import gen_batches

from bagblend import _core
from bagblend._execution import native_threads
from bagblend._inputs.columns import plain_value
from bagblend._inputs.features import (
    TrainingFeatures,
    column_title,
    dense_features,
    make_codebook,
    training_features,
)
from bagblend._inputs.training import TrainingData

# Sparse input is made dense for prediction this many cells at a time.
_BLOCK_CELLS = 2**22


def make_datasets(data: TrainingData, learner: Any) -> tuple[list[_core.Dataset], TrainingFeatures]:
    """Convert training data for a native learner: a dataset for each output."""
    features = training_features(data.table, data.weights)
    categories = features.categories
    if categories and not learner._takes_categories:
        raise ValueError(
            f"{column_title(data.table, min(categories))} holds text or categories, which "
            f"{type(learner).__name__} cannot use. Encode it (sklearn.preprocessing.OneHotEncoder)"
            ", or use StumpClassifier or TreeClassifier."
        )
    labels = [] if data.classes is None else [plain_value(label) for label in data.classes]
    kinds = ["number"] * features.values.shape[1]
    for index in (*features.times, *categories):
        kinds[index] = "unspecified" if index in categories else "time"
    names = [str(plain_value(name)) for name in data.column_names]
    schema = _core.Schema(labels, names, categories, kinds)
    datasets = [
        _core.Dataset(
            features.values,
            labels=None if data.classes is None else y,
            targets=y if data.classes is None else None,
            weights=data.weights,
            groups=data.groups,
            schema=schema,
        )
        for y in np.atleast_2d(data.y.T)
    ]
    return datasets, features


def noted_times(bag: _core.Bag) -> list[int] | None:
    """Return the columns that held times in training, if the bag knows them."""
    kinds = bag.schema.kinds
    return [index for index, kind in enumerate(kinds) if kind == "time"] if kinds else None


def row_blocks(table: Any) -> Iterator[tuple[slice, Any]]:
    """Yield the places and rows of a table's blocks: one, unless it is sparse."""
    if not sparse.issparse(table):
        yield slice(None), table
        return
    rows = table.tocsr()
    for block in gen_batches(rows.shape[0], max(_BLOCK_CELLS // rows.shape[1], 1)):
        yield block, rows[block]


class NativeModel:
    """A bag of the core, which predicts from tables as users hold them."""

    def __init__(self, bag: _core.Bag) -> None:
        self.bag = bag
        self._codebook = make_codebook(bag.schema.categories)
        self._times = noted_times(bag)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.bag,)

    def features(self, table: Any) -> NDArray[Any]:
        """Return the whole table as the core takes it."""
        return dense_features(table, self._codebook, self._times)

    def run(
        self, method: Callable[[Any, int], NDArray[Any]], table: Any, n_jobs: int | None = None
    ) -> NDArray[Any]:
        """Return ``method(features, threads)``, for a method that treats each row on its own."""
        threads = native_threads(n_jobs)
        if isinstance(table, np.ndarray) or not sparse.issparse(table):
            return method(dense_features(table, self._codebook, self._times), threads)
        return np.concatenate(
            [method(self.features(rows), threads) for _, rows in row_blocks(table)]
        )
