"""A whole ONNX model, with its inputs and outputs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from onnx import ModelProto, ValueInfoProto, helper
from sklearn.base import BaseEstimator

from bagblend import _core
from bagblend._execution import build_info
from bagblend.export._graph import OPSETS, Graph
from bagblend.export._inputs import add_features, column_names, takes_text
from bagblend.export._predictions import add_classes, add_estimates, core_bags, label_array


def make_model(model: BaseEstimator, dtype: np.dtype[Any], missing_text: str) -> ModelProto:
    bags = core_bags(model)
    if dtype not in (np.float32, np.float64):
        raise ValueError(f"dtype is {dtype}, but must be float32 or float64.")
    if not isinstance(missing_text, str):
        raise TypeError(f"missing_text is {missing_text!r}, but must be a str.")
    bag = bags[0]
    taken = {"", "label", "probabilities"} if bag.n_classes else {"", "estimate"}

    def new_name(name: str) -> str:
        while name in taken:
            name += "_"
        taken.add(name)
        return name

    inputs = _inputs(bag, dtype, new_name)
    graph = Graph(new_name)
    features = add_features(graph, bag, [each.name for each in inputs], missing_text)
    tensors: tuple[str, ...]
    if bag.n_classes:
        labels = label_array(model.classes_)
        tensors = add_classes(graph, bag, labels, features)
        outputs = [_rows("label", labels.dtype), _rows("probabilities", np.float64, len(labels))]
    else:
        estimates = add_estimates(graph, bags, features)
        shape = [len(bags)] if len(bags) > 1 else []
        tensors = (graph.add("Reshape", estimates, np.array([0, *shape])),)
        outputs = [_rows("estimate", np.float64, *shape)]
    for tensor, output in zip(tensors, outputs, strict=True):
        graph.name(tensor, output.name)
    return helper.make_model_gen_version(
        helper.make_graph(graph.nodes, type(model).__name__, inputs, outputs),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        producer_name="bagblend",
        producer_version=build_info()["version"],
    )


def _inputs(
    bag: _core.Bag, dtype: np.dtype[Any], new_name: Callable[[str], str]
) -> list[ValueInfoProto]:
    categories, kinds = bag.schema.categories, bag.schema.kinds
    if not categories:
        return [_rows(new_name("X"), dtype, bag.n_columns)]

    def type_of(column: int) -> DTypeLike:
        if column in categories:
            return object if takes_text(categories[column]) else np.float64
        return np.float64 if kinds and kinds[column] == "time" else dtype

    return [_rows(new_name(name), type_of(at), 1) for at, name in enumerate(column_names(bag))]


def _rows(name: str, dtype: DTypeLike, *shape: int) -> ValueInfoProto:
    """Describe a tensor whose first axis is the rows."""
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element, ["n_rows", *shape])
