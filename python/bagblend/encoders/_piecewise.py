"""Numbers for a linear model."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from bagblend import _core
from bagblend._inputs import count_rows, encode_groups
from bagblend._parameters import check_count
from bagblend.encoders._base import Encoder

# A larger table is cut into fewer pieces, so that its encoding stays near half a gigabyte.
_MOST_CELLS = 2**26


@dataclass(frozen=True, eq=False)
class Ramps:
    """The pieces of one column of numbers. Each rises from 0 to 1 between two knots."""

    knots: NDArray[np.float64]
    #: The training mean of each piece, and then of the mark of a gap if training had gaps.
    means: NDArray[np.float64]

    @classmethod
    def fit(cls, column: NDArray[Any], n_pieces: int) -> Self:
        present = column[~np.isnan(column)].astype(np.float64)
        if not len(present):
            return cls(np.zeros(1), np.zeros(1))
        shares = np.linspace(0, 1, n_pieces + 1)
        knots = np.unique(np.quantile(present, shares, method="nearest"))
        means, gaps = _rise(present, knots).mean(axis=0), 1 - len(present) / len(column)
        return cls(knots, np.append(means, gaps) if gaps else means)

    def encode(self, column: NDArray[Any]) -> NDArray[np.float64]:
        """Return the centred pieces, in which a gap is 0."""
        pieces = _rise(column, self.knots)
        if len(self.means) > pieces.shape[1]:
            pieces = np.column_stack([pieces, np.isnan(column)])
        return np.nan_to_num(pieces - self.means, copy=False)


class PiecewiseEncoder(Encoder):
    """Prepares a raw table for a linear model, which can then fit a curve to each column.

    A column of numbers or dates becomes ramps between its quantiles, so its scale and its outliers
    do not matter, and a mark for its gaps. Each category becomes a column of zeros and ones. The
    columns of a sparse table are only scaled, so that their stored values are about 1.

    Parameters
    ----------
    n_pieces : int, default=8
        The most ramps per column. A table of more than about eight million cells gets fewer.

    Attributes
    ----------
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_columns,)
        Only if ``X`` had column names.

    Examples
    --------
    >>> from bagblend.encoders import PiecewiseEncoder
    >>> from sklearn.linear_model import LinearRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> curve = make_pipeline(PiecewiseEncoder(2), LinearRegression())
    >>> curve.fit([[0], [1], [2], [3], [4]], [2, 3, 4, 3, 2]).predict([[1.5], [2.5]]).round(2)
    array([3.5, 3.5])
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(self, n_pieces: int = 8) -> None:
        self.n_pieces = n_pieces

    def fit(self, X: Any, y: Any = None, groups: ArrayLike | None = None) -> Self:
        """Learn the quantiles and the categories.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
        y : ignored
        groups : array-like of shape (n_rows,), optional
            A value that only one group holds is treated as unseen.

        Returns
        -------
        self
        """
        n_pieces = check_count("n_pieces", self.n_pieces)
        with self._all_or_nothing():
            table = self._check_table(X, reset=True)
            values = self._read_training(table, groups=encode_groups(groups, count_rows(table)))
            if self._sparse:
                self._model = _typical_sizes(values)
                return self
            n_pieces = min(n_pieces, max(_MOST_CELLS // values.size, 1))
            self._model = {
                column: Ramps.fit(values[:, column], n_pieces)
                for column in range(values.shape[1])
                if column not in self._unordered
            }
        return self

    def transform(self, X: Any) -> Any:
        """Encode rows.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)

        Returns
        -------
        array or CSR matrix of shape (n_rows, n_encoded_columns)
            Sparse if the training table was sparse or had categories.
        """
        model, values = self._fitted_model(), self._read(self._check_table(X))
        if self._sparse:
            scaled = np.nan_to_num(values.data) / model[values.indices]
            return sparse.csr_array((scaled, values.indices, values.indptr), values.shape)
        parts = [model[column].encode(values[:, column]) for column in model]
        # A column of zeros, since a table of constants would leave a linear model with no input.
        ramps = np.hstack([*parts, np.zeros((len(values), 1))])
        if not self._unordered:
            return ramps
        # Each column has a place for a gap, one for an unseen value, and one per category.
        starts = np.cumsum([0, *(len(self._encoding.codes[j]) + 2 for j in self._unordered)])
        places = np.nan_to_num(values[:, self._unordered] - _core.UNSEEN_CATEGORY + 1)
        ones = (places.astype(np.intp) + starts[:-1]).ravel()
        rows = np.arange(len(values) + 1) * len(self._unordered)
        one_hot = sparse.csr_array((np.ones(len(ones)), ones, rows), (len(values), starts[-1]))
        return sparse.hstack([sparse.csr_array(ramps), one_hot], format="csr")


def _rise(column: NDArray[Any], knots: NDArray[np.float64]) -> NDArray[np.float64]:
    inside = np.clip(column[:, np.newaxis], knots[:-1], knots[1:])
    return np.asarray((inside - knots[:-1]) / np.diff(knots))


def _typical_sizes(values: Any) -> NDArray[np.float64]:
    """Return the root mean square of each column's stored values, or 1 if it has none."""
    squares = np.square(np.nan_to_num(values.data))
    total, count = (np.bincount(values.indices, w, values.shape[1]) for w in (squares, squares > 0))
    return np.sqrt(np.divide(total, count, out=np.ones(len(count)), where=count > 0))
