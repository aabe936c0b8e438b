"""Predicts a Dask array or frame lazily, a partition at a time.

The model is one key of the graph, on which every partition's task depends. So a worker fetches it
once, and the scheduler can restore it when workers die.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import validate_data

from bagblend._dask.layout import example_output
from bagblend._inputs.lazy import refuse_collection


class Predictor:
    """One method of a fitted model, with its arguments."""

    def __init__(
        self, model: Any, method: str, args: Sequence[Any], params: Mapping[str, Any]
    ) -> None:
        # Fitting replaces attributes, so a shallow copy keeps a later fit out of this graph.
        self.model, self.method, self.args, self.params = copy(model), method, args, params
        self.example = example_output(model, method, *args, **params)

    def array(self, rows: Any) -> NDArray[Any]:
        """Return what the method does, for any number of rows."""
        if rows.shape[0] == 0:
            return self.example[:0]
        result = getattr(self.model, self.method)(rows, *self.args, **self.params)
        if result.shape[1:] != self.example.shape[1:]:
            raise ValueError(
                f"{self.method} gave shape {result.shape[1:]} for each row, where Dask was told "
                f"{self.example.shape[1:]}. Call it through map_blocks or map_partitions yourself."
            )
        return np.asarray(result, dtype=self.example.dtype)

    def frame(self, rows: Any) -> Any:
        """Return `array` as a pandas series or frame with the index of ``rows``."""
        import pandas as pd

        # pandas infers the type of text labels, so it needs a row to look at.
        values = self.array(rows) if len(rows) else self.example
        if values.ndim == 1:
            result = pd.Series(values, name=self.method)
        else:
            by_class = self.method != "predict_members" and hasattr(self.model, "classes_")
            result = pd.DataFrame(values, columns=self.model.classes_ if by_class else None)
        return result.iloc[: len(rows)].set_axis(rows.index)


def predict_lazily(
    model: Any, method: str, X: Any, args: Sequence[Any], params: Mapping[str, Any]
) -> Any:
    """Return ``model.method(X)`` as a collection with the partitions of ``X``."""
    model._fitted_model()
    for name, value in params.items():
        refuse_collection(value, name)
    predictor = Predictor(model, method, args, params)
    # With a name of its own, Dask has no need to hash the model.
    shared = dask.delayed(predictor, name=f"bagblend-model-{uuid4().hex}", traverse=False)
    if isinstance(X, da.Array):
        return _on_array(predictor, shared, X)
    if hasattr(type(X), "map_partitions") and hasattr(type(X), "index"):
        return _on_frame(predictor, shared, X)
    raise TypeError(f"X is a Dask {type(X).__name__}. Convert it to a Dask array or DataFrame.")


def _on_array(predictor: Predictor, shared: Any, X: Any) -> Any:
    if X.ndim == 0 or (X.ndim == 1 and X.dtype.kind not in "OUST"):
        raise ValueError(f"X must have two dimensions, rows and columns, but has shape {X.shape}.")
    if X.ndim == 2 and not np.isnan(X.shape[1]):
        _check_columns(predictor.model, np.empty((0, X.shape[1])))
    example = predictor.example
    new_axes = dict(enumerate(example.shape[1:], X.ndim))
    return da.blockwise(
        Predictor.array,
        (0, *new_axes),
        *(shared, None),
        *(X, tuple(range(X.ndim))),
        new_axes=new_axes,
        concatenate=True,
        meta=example[:0],
        token=predictor.method,
    )


def _on_frame(predictor: Predictor, shared: Any, X: Any) -> Any:
    from dask.dataframe.utils import make_meta

    no_rows = make_meta(X)
    if X.ndim == 2:
        _check_columns(predictor.model, no_rows)
    convert = Predictor.frame if predictor.example.ndim <= 2 else Predictor.array
    meta = convert(predictor, no_rows)
    return X.map_partitions(_apply, shared, convert, meta=meta, enforce_metadata=False)


def _apply(rows: Any, predictor: Predictor, convert: Any) -> Any:
    return convert(predictor, rows)


def _check_columns(model: Any, no_rows: Any) -> None:
    """Report wrong columns now, and not from a worker after it has read a partition."""
    validate_data(model, no_rows, reset=False, skip_check_array=True)
