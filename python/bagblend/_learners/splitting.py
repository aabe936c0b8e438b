"""What stumps and trees share: they are read, and they predict, in the same way."""

import math
from functools import partial
from itertools import compress
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._dask import in_memory, per_partition
from bagblend._estimator import Classifier, log_of
from bagblend._explanation import Explainable
from bagblend._inputs.columns import Value
from bagblend._learners.base import NativeLearner
from bagblend._learners.tree_arrays import TreeArrays, paths_to
from bagblend._native import NativeModel
from bagblend._parameters import check_count

# Programs read tree_ once per node. It is kept here so that it stays out of pickles.
_ARRAYS: WeakKeyDictionary[NativeModel, TreeArrays] = WeakKeyDictionary()


class SplittingLearner(NativeLearner, Explainable):
    """A learner whose model is a tree of threshold splits."""

    _takes_categories = True

    def _explained_bags(self) -> list[_core.Bag]:
        return [self._bag]

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the decrease in impurity, of shape (n_columns,).

        The shares add up to 1, or are all 0 if no split lowers the impurity.

        Examples
        --------
        >>> from bagblend import TreeClassifier
        >>> TreeClassifier().fit([[5, 0], [5, 1]], ["no", "yes"]).feature_importances_
        array([0., 1.])
        """
        return self._bag.feature_importances()

    @property
    def tree_(self) -> TreeArrays:
        """The nodes as arrays, with the names and meanings of scikit-learn's ``tree_``.

        Examples
        --------
        >>> from bagblend import StumpRegressor
        >>> StumpRegressor().fit([[0], [1]], [5, 7]).tree_.value.ravel()
        array([6., 5., 7.])
        """
        model = self._fitted_model()
        if model not in _ARRAYS:
            _ARRAYS[model] = TreeArrays.of(model.bag)
        return _ARRAYS[model]

    @in_memory
    def apply(self, X: Any) -> NDArray[np.intp]:
        """Return the leaf that each row reaches, as a node of `tree_`.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The rows to place.

        Returns
        -------
        ndarray of shape (n_rows,)

        Examples
        --------
        >>> from bagblend import StumpRegressor
        >>> StumpRegressor().fit([[0], [1]], [5, 7]).apply([[-1], [2]]).tolist()
        [1, 2]
        """
        return self._run(partial(_core.apply, self._bag), X)[:, 0].astype(np.intp)

    def decision_path(self, X: Any) -> Any:
        """Return the nodes of `tree_` that each row passes.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The rows to follow.

        Returns
        -------
        sparse matrix of shape (n_rows, n_nodes)
            1 for each node on a row's path.

        Examples
        --------
        >>> from bagblend import StumpRegressor
        >>> StumpRegressor().fit([[0], [1]], [5, 7]).decision_path([[2]]).toarray().tolist()
        [[1, 0, 1]]
        """
        return paths_to(self._bag, self.apply(X))[0]

    def get_depth(self) -> int:
        """Return the most splits on a path from the root to a leaf.

        Returns
        -------
        int
            0 if the root is a leaf.

        Examples
        --------
        >>> from bagblend import TreeClassifier
        >>> TreeClassifier().fit([[0], [1], [2]], ["a", "b", "c"]).get_depth()
        2
        """
        return max(node.depth for node in _core.describe_tree(self._bag, 0))

    def get_n_leaves(self) -> int:
        """Return the number of leaves.

        Returns
        -------
        int

        Examples
        --------
        >>> from bagblend import TreeClassifier
        >>> TreeClassifier().fit([[0], [1], [2]], ["a", "b", "c"]).get_n_leaves()
        3
        """
        return sum(node.left == 0 for node in _core.describe_tree(self._bag, 0))

    def to_text(self, max_depth: int | None = 10) -> str:
        """Describe the splits and leaves as indented text.

        Parameters
        ----------
        max_depth : int or None, default=10
            Deeper splits are shown as "...". None shows all.

        Returns
        -------
        str
            A leaf shows its estimate, or its classes with their shares. A split on a category
            column shows the values that go to its first branch.

        Examples
        --------
        >>> from bagblend import StumpClassifier
        >>> print(StumpClassifier().fit([[1], [2], [4]], ["no", "no", "yes"]).to_text())
        if x[0] <= 3.0 or missing:
            'no' (1)
        else:
            'yes' (1)
        """
        limit = math.inf if max_depth is None else check_count("max_depth", max_depth, 0)
        schema = self._bag.schema
        columns = _Columns(schema.column_names, schema.categories, schema.kinds)
        labels = schema.labels or list(range(self._bag.n_classes))
        nodes = _core.describe_tree(self._bag, 0)
        encodings = _core.describe_encodings(self._bag, 0)
        lines = []
        # The nodes come depth first, so a node's condition is known before the node is reached.
        conditions: dict[int, str] = {}
        for index, node in enumerate(nodes):
            if node.depth > limit:
                continue
            indent = "    " * node.depth
            if index:
                lines.append(f"{indent[4:]}{conditions.pop(index)}:")
            if node.left == 0:
                lines.append(indent + _describe_leaf(node, labels))
            elif node.depth == limit:
                lines.append(indent + "...")
            else:
                conditions[node.left] = "if " + _describe_split(node, columns, encodings)
                conditions[node.right] = "else"
        return "\n".join(lines)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class SplittingClassifier(Classifier, SplittingLearner):
    """A splitting learner whose leaves hold the shares of the classes."""

    @per_partition
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the shares of the classes in each row's leaf.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            Rows with the columns that `fit` saw. Values may be missing.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The classes are in the order of `classes_`.

        Examples
        --------
        >>> from bagblend import StumpClassifier
        >>> stump = StumpClassifier().fit([[0], [0], [1]], ["no", "yes", "yes"])
        >>> stump.predict_proba([[0], [1]])
        array([[0.5, 0.5],
               [0. , 1. ]])
        """
        return self._run(self._bag.predict_probabilities, X)

    @per_partition
    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the logarithm of `predict_proba`.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            Rows with the columns that `fit` saw. Values may be missing.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            -inf for a class that the row's leaf lacks.

        Examples
        --------
        >>> from bagblend import StumpClassifier
        >>> StumpClassifier().fit([[0], [1]], ["no", "yes"]).predict_log_proba([[1]])
        array([[-inf,   0.]])
        """
        return log_of(self.predict_proba(X))


class _Columns(NamedTuple):
    """A schema's lists, read once, since the core copies them at each access."""

    names: list[str]
    categories: dict[int, list[Value]]
    kinds: list[str]


def _describe_split(node: _core.TreeNode, columns: _Columns, encodings: list[list[float]]) -> str:
    name = _printable(columns.names[node.column]) if columns.names else f"x[{node.column}]"
    categories = columns.categories.get(node.column)
    if node.encoding is not None:
        *seen, unseen, _ = (value <= node.threshold for value in encodings[node.encoding])
        test = f"{name} in {list(compress(categories or range(len(seen)), seen))}"
    elif math.isinf(node.threshold):
        return f"{name} is {'missing' if node.missing_goes_left else 'present'}"
    elif categories is not None:
        # An unseen value has a code below all others, unless the model takes it as missing.
        unseen = bool(columns.kinds) and columns.kinds[node.column] != "unspecified"
        test = f"{name} in {categories[: math.floor(node.threshold) + 1]}"
    else:
        unseen, test = False, f"{name} <= {node.threshold!r}"
    return test + " or unseen" * unseen + " or missing" * node.missing_goes_left


def _describe_leaf(node: _core.TreeNode, labels: list[Value]) -> str:
    if not labels:
        return repr(node.outputs[0][1])
    by_share = sorted(node.outputs, key=lambda output: (-output[1], output[0]))
    return ", ".join(f"{labels[code]!r} ({share:.3g})" for code, share in by_share)


def _printable(name: str) -> str:
    return name if name.isprintable() else repr(name)
