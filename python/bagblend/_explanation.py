"""Shapley values of native stumps and trees, and of their bags."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bagblend import _core
from bagblend._dask import per_partition
from bagblend._estimator import Estimator
from bagblend._execution import native_threads
from bagblend._inputs import as_table
from bagblend._inputs.lazy import is_collection
from bagblend._native import NativeModel

_MAX_BYTES_FOR_SPARSE_ROWS = 2**32


@dataclass(frozen=True, eq=False)
class Explanation:
    """How much each column moves each row's prediction away from the base value.

    ``base_values + values.sum(axis=1)`` is the prediction. The fields go into
    ``shap.Explanation(values, base_values, data, feature_names=names)`` as they are.

    Attributes
    ----------
    values : ndarray of shape (n_rows, n_columns) or (n_rows, n_columns, n_outputs)
        The Shapley values. A classifier has an output per class.
    base_values : ndarray of shape (n_rows,) or (n_rows, n_outputs)
        The mean prediction over the members' training rows, the same in every row.
    names : list of str
        The columns' names, or "x0", "x1", ...
    data : array, sparse matrix or frame of shape (n_rows, n_columns)
        The rows that are explained.
    classes : ndarray of shape (n_outputs,), or None for a regressor
        The label of each output.

    Examples
    --------
    >>> import bagblend as bb
    >>> tree = bb.TreeRegressor().fit([[0, 7], [1, 7]], [10.0, 30.0])
    >>> explanation = tree.explain([[1, 7]])
    >>> explanation.base_values, explanation.values, explanation.names
    (array([20.]), array([[10.,  0.]]), ['x0', 'x1'])
    """

    values: NDArray[np.float64]
    base_values: NDArray[np.float64]
    names: list[str]
    data: Any
    classes: NDArray[Any] | None


class Explainable(Estimator):
    """An estimator that has `explain` if the core runs its trees."""

    def explain(self, X: Any) -> Explanation:
        """Split each row's prediction into a base value and an exact Shapley value per column.

        What is split is the estimate, or each class's probability. After a linear `fit_weights`
        of classes it is the scores whose softmax is the probabilities. A tree answers for a column
        that is left out by the shares of its training rows that took each side.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The rows to explain. A Dask collection gives Dask arrays, and computes nothing yet.

        Returns
        -------
        Explanation

        Examples
        --------
        >>> import bagblend as bb
        >>> from sklearn.datasets import load_diabetes
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> explanation = bb.BaggingRegressor(random_state=0).fit(X, y).explain(X)
        >>> [explanation.names[i] for i in abs(explanation.values).mean(axis=0).argsort()[-2:]]
        ['bmi', 's5']
        """
        bags = self._explained_bags()
        base = np.concatenate([_core.shapley_base_values(bag) for bag in bags])
        values = self._shapley_values(X)
        if is_collection(values) and not hasattr(values, "chunks"):
            values = values.to_dask_array()
        numbered = (f"x{index}" for index in range(self.n_features_in_))
        return Explanation(
            values,
            np.zeros_like(values[:, 0]) + base,
            list(getattr(self, "feature_names_in_", numbered)),
            X if is_collection(X) else as_table(X),
            getattr(self, "classes_", None),
        )

    @abstractmethod
    def _explained_bags(self) -> Sequence[_core.Bag]:
        """Return the core's bag for each output."""

    @per_partition
    def _shapley_values(self, X: Any) -> Any:
        bags = self._explained_bags()
        features = NativeModel(bags[0]).features(self._check_table(X))
        if sparse.issparse(features):
            _require_room(features.shape, bags[0].n_classes or len(bags))
        threads = native_threads(getattr(self, "n_jobs", None))
        found = [_core.shapley_values(bag, features, threads) for bag in bags]
        if bags[0].n_classes:
            return found[0].reshape(*features.shape, bags[0].n_classes)
        return found[0] if len(bags) == 1 else np.stack(found, axis=-1)


def _require_room(shape: tuple[int, int], n_outputs: int) -> None:
    """Refuse sparse rows whose values, which are dense, would be surprisingly large."""
    row_bytes = 8 * shape[1] * n_outputs
    most = max(_MAX_BYTES_FOR_SPARSE_ROWS // row_bytes, 1)
    if shape[0] > most:
        raise ValueError(
            f"Shapley values are dense, and those of {shape[0]} x {shape[1]} sparse rows would "
            f"take {shape[0] * row_bytes / 2**30:.1f} GiB. Explain at most {most} rows at a time."
        )
