"""Turns a graph's inputs into the features that the core would see."""

from collections.abc import Sequence

import numpy as np

from bagblend import _core
from bagblend._inputs.categories import as_text
from bagblend._inputs.columns import Value
from bagblend._inputs.features import Encoding
from bagblend.export._graph import ML_DOMAIN, Graph


def column_names(bag: _core.Bag) -> list[str]:
    schema = bag.schema
    labels = schema.column_names or schema.column_labels or range(bag.n_columns)
    return [str(label) for label in labels]


def takes_text(categories: Sequence[Value]) -> bool:
    """Tell whether a category column's input is text, and not float64."""
    return not categories or any(isinstance(value, str) for value in categories)


def add_features(graph: Graph, bag: _core.Bag, inputs: Sequence[str], missing_text: str) -> str:
    """Return (n_rows, n_columns) in float64. With categories, each column is an input."""
    categories, names = bag.schema.categories, column_names(bag)
    unseen = Encoding.of(categories, bag.schema.kinds).unseen
    parts = []
    for column, tensor in enumerate(inputs):
        if column not in categories:
            parts.append(graph.cast(tensor, np.float64))
            continue
        values = categories[column]
        try:
            if takes_text(values):
                parts.append(_text_codes(graph, tensor, values, unseen, missing_text))
            else:
                parts.append(_number_codes(graph, graph.cast(tensor, np.float64), values, unseen))
        except ValueError as error:
            raise ValueError(f"column {names[column]!r} {error}") from None
    return graph.add("Concat", *parts, axis=1)


def _text_codes(
    graph: Graph, texts: str, values: Sequence[Value], unseen: float, missing_text: str
) -> str:
    keys = [as_text(value) for value in values]
    if missing_text in keys:
        raise ValueError(
            f"has the category {missing_text!r}, which also stands for a gap. Export with "
            "bagblend.export.to_onnx(model, missing_text=...), giving a text that no column holds."
        )
    places = graph.add(
        "LabelEncoder",
        texts,
        domain=ML_DOMAIN,
        keys_strings=np.array([key.encode() for key in (*keys, missing_text)], dtype=object),
        values_int64s=np.arange(len(keys) + 1),
        default_int64=len(keys) + 1,
    )
    return graph.add("Gather", np.array([*range(len(keys)), np.nan, unseen]), places)


def _number_codes(graph: Graph, numbers: str, values: Sequence[Value], unseen: float) -> str:
    """Find each number by bisection, since LabelEncoder has no float64 keys in this version."""
    keys = np.array(values, dtype=np.float64)
    if keys.tolist() != list(values):
        raise ValueError(
            "has categories beyond 2**53, which float64 cannot tell apart. Convert it to text, "
            "and fit again."
        )
    codes = np.argsort(keys)
    n_steps = len(keys).bit_length()
    # The padding is never at or below a number.
    keys = np.pad(keys[codes], (0, 2**n_steps - len(keys)), constant_values=np.nan)
    place = graph.add("Expand", 0, graph.add("Shape", numbers))
    for step in reversed(range(n_steps)):
        further = graph.add("Add", place, 2**step)
        is_reached = graph.add("LessOrEqual", graph.add("Gather", keys, further), numbers)
        place = graph.add("Where", is_reached, further, place)
    is_listed = graph.add("Equal", graph.add("Gather", keys, place), numbers)
    code = graph.add("Gather", codes.astype(np.float64), place)
    otherwise = graph.add("Where", graph.add("IsNaN", numbers), np.nan, unseen)
    return graph.add("Where", is_listed, code, otherwise)
