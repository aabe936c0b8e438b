"""Numbers for a booster."""

from collections.abc import Collection, Iterator
from functools import reduce
from itertools import combinations
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from bagblend import _core
from bagblend._execution import RandomState, resolve_seed
from bagblend._inputs import (
    check_sample_weight,
    check_targets,
    count_rows,
    encode_groups,
    encode_labels,
    take_columns,
    take_rows,
)
from bagblend._inputs.row_sketch import Hashes, hash_rows
from bagblend._parameters import check_choice
from bagblend.encoders._base import Encoder
from bagblend.encoders._statistics import FOLDS, Rows, Statistics

_MOST_CLASSES = 10
# A few splits on its code serve a column with no more categories than this per mean.
_FEW_CATEGORIES = 3
# Trees combine small columns well enough, but not those with more than this per mean.
_MANY_CATEGORIES = 5
_MOST_COMBINED = 4
_MOST_SPARSE_COLUMNS = 300
# scikit-learn's boosters fail on a column that has only gaps in the sample that they bin by.
_LEAST_PRESENT = 1e-4
_ODD = np.uint32(0x9E3779B1)


class TargetMeanEncoder(Encoder):
    """Prepares a raw table for a booster: each category gets its code, count and mean target.

    Numbers and gaps stay as they are, dates become seconds, and categories become codes. A column
    of more than a few unordered categories adds the count and the mean target of the row's value,
    shrunk toward the overall mean. So does each combination of the four columns with the most
    categories. For labels, the means are the shares of up to ten of the commonest classes.

    `fit_transform` takes each row's means from other rows, in eight folds, so it differs from
    ``fit(X, y).transform(X)``. Of a sparse table, the 300 columns that correlate most with the
    target are kept, and made dense.

    Parameters
    ----------
    target : {"labels", "numbers"}, default="labels"
        What ``y`` holds.
    random_state : int, RandomState or Generator, optional
        Seeds the folds.

    Attributes
    ----------
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_columns,)
        Only if ``X`` had column names.

    Examples
    --------
    >>> import pandas as pd
    >>> from bagblend.encoders import TargetMeanEncoder
    >>> X = pd.DataFrame({"town": list("abcd") * 5})
    >>> encoder = TargetMeanEncoder("numbers").fit(X, [0, 0, 0, 8] * 5)
    >>> encoder.transform(X[2:4])  # The code, the count, and the mean less the overall mean.
    array([[ 2.  ,  5.  , -1.25],
           [ 3.  ,  5.  ,  3.75]])
    """

    __metadata_request__fit: ClassVar = {"sample_weight": True, "groups": True}

    def __init__(self, target: str = "labels", *, random_state: RandomState = None) -> None:
        self.target = target
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn each category's count and means.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
        y : array-like of shape (n_rows,)
            Labels or targets.
        sample_weight : array-like of shape (n_rows,), optional
            How much each row counts, relative to the others.
        groups : array-like of shape (n_rows,), optional
            A value that only one group holds gets no code.

        Returns
        -------
        self
        """
        self.fit_transform(X, y, sample_weight, groups)
        return self

    def fit_transform(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> NDArray[np.float64]:
        """Fit, and encode each row without its own target.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
        y : array-like of shape (n_rows,)
            Labels or targets.
        sample_weight : array-like of shape (n_rows,), optional
            How much each row counts, relative to the others.
        groups : array-like of shape (n_rows,), optional
            A row is encoded without any target of its group.

        Returns
        -------
        ndarray of shape (n_rows, n_encoded_columns)
        """
        with self._all_or_nothing():
            table = self._check_table(X, reset=True)
            n_rows = count_rows(table)
            given, codes = check_sample_weight(sample_weight, n_rows), encode_groups(groups, n_rows)
            weights = np.ones(n_rows) if given is None else given / given[given > 0].mean()
            residuals = self._weighted_residuals(y, weights)
            values = self._read_training(table, given, codes)
            if self._sparse:
                self._model = _most_correlated(values, residuals)
                return self._without_empty(values[:, self._model].toarray(), weights)
            units = np.arange(n_rows) if codes is None else codes
            random = np.random.default_rng(resolve_seed(self.random_state))
            folds = random.permutation(units.max() + 1)[units] % FOLDS
            rows, parts, self._model = Rows(weights, residuals, codes, folds), [values], {}
            described = self._columns_to_describe(residuals.shape[1])
            for columns, keys in _keys(table, values, described):
                self._model[columns], own = Statistics.cross_fit(keys, rows)
                parts.append(own)
            return self._without_empty(np.hstack(parts, dtype=np.float64), weights)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Encode new rows.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows, n_encoded_columns)
        """
        model, table = self._fitted_model(), self._check_table(X)
        values = self._read(table)
        if self._sparse:
            return self._without_empty(values[:, model].toarray())
        found = (model[columns].look_up(keys) for columns, keys in _keys(table, values, model))
        return self._without_empty(np.hstack([values, *found], dtype=np.float64))

    def _without_empty(
        self, encoded: NDArray[np.float64], training_weights: NDArray[np.float64] | None = None
    ) -> NDArray[np.float64]:
        """Fill with zeros the columns that had hardly anything but gaps in training."""
        if training_weights is not None:
            present = np.mean(~np.isnan(encoded), axis=0, where=training_weights[:, np.newaxis] > 0)
            self._empty = np.flatnonzero(present < _LEAST_PRESENT)
        encoded[:, self._empty] = 0
        return encoded

    def _columns_to_describe(self, n_means: int) -> list[tuple[int, ...]]:
        """Return the single columns, and the combinations, whose values get statistics."""
        sizes = {column: len(self._encoding.codes[column]) / n_means for column in self._unordered}
        large = [column for column in sizes if sizes[column] > _MANY_CATEGORIES]
        largest = sorted(large, key=lambda column: -sizes[column])[:_MOST_COMBINED]
        return [(column,) for column in sizes if sizes[column] > _FEW_CATEGORIES] + [
            combination
            for size in range(2, len(largest) + 1)
            for combination in combinations(largest, size)
        ]

    def _weighted_residuals(self, y: Any, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return (n_rows, n_means): what is averaged, less its mean, times the row's weight."""
        targets: NDArray[Any]
        if check_choice("target", self.target, ("labels", "numbers")) == "numbers":
            targets = check_targets(y, len(weights), weights, multi_output=False)[:, np.newaxis]
        else:
            classes, codes = encode_labels(y, len(weights), weights)
            commonest = np.argsort(-np.bincount(codes, weights), kind="stable")[:_MOST_CLASSES]
            targets = codes[:, np.newaxis] == ([1] if len(classes) == 2 else commonest)
        centred = targets - np.average(targets, axis=0, weights=weights)
        return np.asarray(centred * weights[:, np.newaxis])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _keys(
    table: Any, values: NDArray[Any], described: Collection[tuple[int, ...]]
) -> Iterator[tuple[tuple[int, ...], Hashes]]:
    """Yield a key per row for each set of columns."""
    single = {}
    for column in set().union(*described):
        single[column] = hash_rows(values[:, [column]])
        # Even one row says much about a rare value, which a hash lets us count without keeping.
        unlisted = np.flatnonzero(values[:, column] == _core.UNSEEN_CATEGORY)
        if len(unlisted):
            cells = take_rows(take_columns(table, np.array([column])), unlisted)
            single[column][unlisted] += hash_rows(cells)
    for columns in described:
        yield columns, reduce(lambda key, own: key * _ODD + own, map(single.__getitem__, columns))


def _most_correlated(values: Any, residuals: NDArray[np.float64]) -> NDArray[np.intp]:
    present = sparse.csr_array(
        (np.nan_to_num(values.data), values.indices, values.indptr), values.shape
    )
    strength = np.square(present.T @ residuals).sum(axis=1)
    strength /= np.maximum(present.power(2).sum(axis=0), np.finfo(float).tiny)
    return np.sort(np.argsort(-strength, kind="stable")[:_MOST_SPARSE_COLUMNS])
