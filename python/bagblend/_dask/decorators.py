"""Decides what a method does with a Dask collection: predict lazily, sample it, or refuse it."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from bagblend._inputs.lazy import is_collection, refuse_collection

Function = TypeVar("Function", bound=Callable[..., Any])


def in_memory(function: Function) -> Function:
    """Make ``function`` refuse a Dask collection as any of its arguments."""
    positional = list(inspect.signature(function).parameters)

    @wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        for name, value in (*zip(positional, args, strict=False), *kwargs.items()):
            refuse_collection(value, name)
        return function(*args, **kwargs)

    return cast(Function, checked)


def on_samples(fit: Function) -> Function:
    """Make a bag's ``fit`` train on samples of ``X``, if that is a Dask collection."""
    local = in_memory(fit)

    @wraps(fit)
    def dispatched(
        self: Any, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, **params: Any
    ) -> Any:
        if not is_collection(X):
            return local(self, X, y, sample_weight, groups, **params)
        from bagblend._dask.training import fit_on_samples

        with self._all_or_nothing():
            fit_on_samples(self, X, y, sample_weight, groups, params)
        return self

    return cast(Function, dispatched)


def per_partition(method: Function) -> Function:
    """Make a method that treats each row of ``X`` on its own lazy on a Dask collection."""

    @wraps(method)
    def dispatched(self: Any, X: Any, *args: Any, **params: Any) -> Any:
        if type(X) is np.ndarray or not is_collection(X):
            # Unpacking nothing would double what this wrapper adds to predicting one row.
            return method(self, X, *args, **params) if args or params else method(self, X)
        from bagblend._dask.prediction import predict_lazily

        return predict_lazily(self, method.__name__, X, args, params)

    return cast(Function, dispatched)
