"""Collects the nodes of an ONNX graph."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray
from onnx import AttributeProto, NodeProto, helper, numpy_helper

ML_DOMAIN = "ai.onnx.ml"
#: The version of each domain. skl2onnx refuses a later one of ai.onnx.ml.
OPSETS = {"": 15, ML_DOMAIN: 3}

#: The name of a tensor in the graph, or a constant.
Operand: TypeAlias = str | float | NDArray[Any]

_LISTS = {"i": AttributeProto.INTS, "f": AttributeProto.FLOATS, "O": AttributeProto.STRINGS}


class Graph:
    """Nodes in the order in which they run. ``new_name`` turns a hint into an unused name."""

    def __init__(self, new_name: Callable[[str], str]) -> None:
        self.nodes: list[NodeProto] = []
        self._new_name = new_name

    def add(self, operator: str, *operands: Operand, domain: str = "", **attributes: Any) -> str:
        """Add a node, and return the name of its output. An array attribute becomes a list."""
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        output = self._new_name(f"{operator}_{len(self.nodes)}")
        node = helper.make_node(operator, inputs, [output], domain=domain)
        for name, value in attributes.items():
            # Naming the type spares onnx a slow check of every entry.
            node.attribute.append(
                helper.make_attribute(name, value.tolist(), attr_type=_LISTS[value.dtype.kind])
                if isinstance(value, np.ndarray)
                else helper.make_attribute(name, value)
            )
        self.nodes.append(node)
        return output

    def name(self, tensor: str, name: str) -> None:
        """Make a tensor available under a given name."""
        self.nodes.append(helper.make_node("Identity", [tensor], [name]))

    def cast(self, tensor: str, dtype: DTypeLike) -> str:
        return self.add("Cast", tensor, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def sum_in_order(self, tensor: str) -> str:
        """Sum along axis 1 from first to last, so that ties round as they do in the core.

        ReduceSum leaves the order to the runtime.
        """
        return self.add("Gather", self.add("CumSum", tensor, 1), -1, axis=1)

    def _constant(self, value: float | NDArray[Any]) -> str:
        return self.add("Constant", value=numpy_helper.from_array(np.asarray(value)))
