"""Converters for skl2onnx, which follow its conventions for the outputs' names and types."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from skl2onnx import update_registered_converter
from skl2onnx.common._container import ModelComponentContainer
from skl2onnx.common._topology import Operator, Scope
from skl2onnx.common.data_types import (
    DoubleTensorType,
    FloatTensorType,
    Int64TensorType,
    StringTensorType,
)
from sklearn.base import ClassifierMixin

from bagblend import _core
from bagblend._bagging.base import Bagging
from bagblend._learners import NativeLearner
from bagblend.export._graph import OPSETS, Graph
from bagblend.export._inputs import add_features
from bagblend.export._predictions import add_classes, add_estimates, core_bags, label_array

_CLASSIFIER_OPTIONS = {
    "zipmap": [True, False, "columns"],
    "output_class_labels": [False, True],
    "nocl": [False],
}


def register() -> None:
    # skl2onnx looks a converter up by the exact type.
    for kind in (*_subclasses(NativeLearner), *_subclasses(Bagging)):
        options = _CLASSIFIER_OPTIONS if issubclass(kind, ClassifierMixin) else None
        alias = "BagblendClassifier" if options else "BagblendRegressor"
        update_registered_converter(kind, alias, _set_output_types, _convert, options=options)


def _subclasses(base: type) -> Iterator[type]:
    kinds: list[type] = base.__subclasses__()
    for kind in kinds:
        yield kind
        yield from _subclasses(kind)


def _labels(operator: Operator) -> NDArray[Any]:
    labels = label_array(operator.raw_operator.classes_)
    return labels if labels.dtype == object else labels.astype(np.int64)


def _is_double(operator: Operator) -> bool:
    """Estimates have the input's type. Probabilities are float32, since ZipMap takes no other."""
    estimates = not isinstance(operator.raw_operator, ClassifierMixin)
    return estimates and isinstance(operator.inputs[0].type, DoubleTensorType)


def _set_output_types(operator: Operator) -> None:
    bags = core_bags(operator.raw_operator)
    n_rows, n_classes = operator.inputs[0].get_first_dimension(), bags[0].n_classes
    numbers = DoubleTensorType if _is_double(operator) else FloatTensorType
    operator.outputs[-1].type = numbers([n_rows, n_classes or len(bags)])
    if n_classes:
        labels = StringTensorType if _labels(operator).dtype == object else Int64TensorType
        operator.outputs[0].type = labels([n_rows])


def _convert(scope: Scope, operator: Operator, container: ModelComponentContainer) -> None:
    bags = core_bags(operator.raw_operator)
    _require_an_input_per_column(bags[0], operator)
    graph = Graph(scope.get_unique_variable_name)
    features = add_features(graph, bags[0], operator.input_full_names, missing_text="")
    if bags[0].n_classes:
        labels, numbers = add_classes(graph, bags[0], _labels(operator), features)
        graph.name(labels, operator.outputs[0].full_name)
    else:
        numbers = add_estimates(graph, bags, features)
    dtype = np.float64 if _is_double(operator) else np.float32
    graph.name(graph.cast(numbers, dtype), operator.outputs[-1].full_name)
    for node in graph.nodes:
        container.add_node(
            node.op_type, list(node.input), list(node.output), node.domain, OPSETS[node.domain]
        )
        container.nodes[-1].attribute.extend(node.attribute)


def _require_an_input_per_column(bag: _core.Bag, operator: Operator) -> None:
    if bag.schema.categories and len(operator.inputs) != bag.n_columns:
        raise ValueError(
            f"This {type(operator.raw_operator).__name__} has category columns, so it needs an "
            f"input for each of its {bag.n_columns} columns, but skl2onnx gives it "
            f"{len(operator.inputs)}. Encode the categories earlier in the pipeline, or export it "
            "alone with bagblend.export.to_onnx."
        )
