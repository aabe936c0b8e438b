"""What the encoders share: reading a table as a native tree does."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import TransformerMixin

from bagblend._estimator import Estimator
from bagblend._inputs.features import Encoding, column_title, dense_features, training_features
from bagblend._inputs.sparse import as_sparse


class Encoder(TransformerMixin, Estimator):
    """A transformer of any table that a native tree takes."""

    _encoding: Encoding

    def _read_training(
        self,
        table: Any,
        weights: NDArray[np.float64] | None = None,
        groups: NDArray[np.int32] | None = None,
    ) -> Any:
        """Learn the table's categories, and return it as floats: an array, or CSR if sparse."""
        matrix = as_sparse(table)
        self._sparse = matrix is not None
        if matrix is not None:
            self._encoding = Encoding()
            return _checked(table, sparse.csr_array(matrix, dtype=np.float64))
        features = training_features(table, weights, groups)
        self._encoding = Encoding.of(features.categories, features.kinds)
        self._unordered = [j for j, kind in enumerate(features.kinds) if kind == "category"]
        return _checked(table, features.values)

    def _read(self, table: Any) -> Any:
        """Return new rows in the form that `_read_training` gave."""
        matrix = as_sparse(table) if self._sparse else None
        values = dense_features(table, self._encoding) if matrix is None else matrix
        return _checked(
            table, sparse.csr_array(values, dtype=np.float64) if self._sparse else values
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def _checked(table: Any, values: Any) -> Any:
    infinite = np.isinf(values.data if sparse.issparse(values) else values)
    if infinite.any():
        columns = values.indices[infinite] if sparse.issparse(values) else infinite.nonzero()[1]
        raise ValueError(
            f"{column_title(table, int(columns[0]))} holds infinity. Clip it, or make it NaN."
        )
    return values
