"""What stumps and trees share: they are read, and they predict, in the same way."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._dask import per_partition
from bagblend._estimator import Classifier, log_of
from bagblend._inputs.columns import Value
from bagblend._learners.base import NativeLearner
from bagblend._parameters import check_count


class SplittingLearner(NativeLearner):
    """A learner whose model is a tree of threshold splits."""

    _takes_categories = True

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the decrease in impurity, of shape (n_columns,)."""
        return self._bag.feature_importances()

    def get_depth(self) -> int:
        """Return the most splits on a path from the root to a leaf."""
        return max(node.depth for node in _core.describe_tree(self._bag, 0))

    def get_n_leaves(self) -> int:
        """Return the number of leaves."""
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
        """
        limit = math.inf if max_depth is None else check_count("max_depth", max_depth, 0)
        schema = self._bag.schema
        names, categories = schema.column_names, schema.categories
        labels = schema.labels or list(range(self._bag.n_classes))
        nodes = _core.describe_tree(self._bag, 0)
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
                name = _printable(names[node.column]) if names else f"x[{node.column}]"
                conditions[node.left] = "if " + _describe_split(node, name, categories)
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

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
        """
        return self._run(self._bag.predict_probabilities, X)

    @per_partition
    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the logarithm of `predict_proba`, of shape (n_rows, n_classes)."""
        return log_of(self.predict_proba(X))


def _describe_split(node: _core.TreeNode, name: str, categories: dict[int, list[Value]]) -> str:
    if math.isinf(node.threshold):
        return f"{name} is {'missing' if node.missing_goes_left else 'present'}"
    if node.column in categories:
        test = f"{name} in {categories[node.column][: math.floor(node.threshold) + 1]}"
    else:
        test = f"{name} <= {node.threshold!r}"
    return f"{test} or missing" if node.missing_goes_left else test


def _describe_leaf(node: _core.TreeNode, labels: list[Value]) -> str:
    if not labels:
        return repr(node.outputs[0][1])
    by_share = sorted(node.outputs, key=lambda output: (-output[1], output[0]))
    return ", ".join(f"{labels[code]!r} ({share:.3g})" for code, share in by_share)


def _printable(name: str) -> str:
    return name if name.isprintable() else repr(name)
