"""A model's predictions, from its features."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from bagblend import _core
from bagblend._bagging.base import Bagging
from bagblend._inputs.columns import plain_value
from bagblend._learners import NativeLearner
from bagblend.export._graph import Graph
from bagblend.export._pockets import add_pocket_sums
from bagblend.export._terms import read_terms
from bagblend.export._trees import add_tree_sums


def core_bags(model: BaseEstimator) -> tuple[_core.Bag, ...]:
    """Return the core's bag for each output of a model, or refuse a model that has none."""
    if isinstance(model, NativeLearner):
        return (model._bag,)
    if not isinstance(model, Bagging):
        raise TypeError(
            f"A {type(model).__name__} cannot be exported: only bagblend's trees, stumps and "
            "pockets can, and bags of them. For a pipeline, call "
            "bagblend.export.register_with_skl2onnx() and then skl2onnx.to_onnx. For a blend, "
            "export each member with its own library's converter."
        )
    if not model._members.core_bags:
        raise TypeError(
            f"A bag of {type(model.estimator_).__name__} cannot be exported, as its members are "
            "not native. Bag bagblend's trees, stumps or pockets, or convert each of its "
            "estimators_ with their own library's converter."
        )
    return model._members.core_bags


def label_array(classes: NDArray[Any]) -> NDArray[Any]:
    """Return labels as bool, int64 or float64 if they are numbers, and otherwise as text."""
    labels = [plain_value(label) for label in classes]
    if any(isinstance(label, str) for label in labels):
        return np.array([str(label) for label in labels], dtype=object)
    return np.array(labels)


def add_estimates(graph: Graph, bags: Sequence[_core.Bag], features: str) -> str:
    """Return (n_rows, n_outputs)."""
    return graph.add("Concat", *(_add_blend(graph, bag, features) for bag in bags), axis=1)


def add_classes(
    graph: Graph, bag: _core.Bag, labels: NDArray[Any], features: str
) -> tuple[str, str]:
    """Return the labels and the probabilities. A tie goes to the first class."""
    probabilities = _add_blend(graph, bag, features)
    winners = graph.add("ArgMax", probabilities, axis=1, keepdims=0)
    return graph.add("Gather", labels, winners), probabilities


def _add_blend(graph: Graph, bag: _core.Bag, features: str) -> str:
    terms, blend = read_terms(bag), bag.blend
    add_sums = add_pocket_sums if bag.learner_name == "pocket" else add_tree_sums
    sums = add_sums(graph, bag, terms, features)
    if blend.link != "average":
        scores = graph.add("Add", sums, blend.intercept) if len(blend.intercept) else sums
        return graph.add("Softmax", scores, axis=1) if blend.link == "softmax" else scores
    if bag.n_classes:
        totals = graph.add("Unsqueeze", graph.sum_in_order(sums), np.array([1]))
        return graph.add("Div", sums, totals)
    return graph.add("Div", sums, np.cumsum([term.weight for term in terms])[-1])
