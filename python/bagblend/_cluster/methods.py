"""Decides what a method does with a Dask collection: predict lazily, or refuse to load it."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])


def is_collection(value: Any) -> bool:
    """Tell whether ``value`` is a Dask collection, without importing Dask unless it looks so."""
    # xarray has the method whether or not Dask holds its values.
    return hasattr(type(value), "__dask_graph__") and (
        type(value).__module__.startswith("dask.") or value.__dask_graph__() is not None
    )


def refuse_collection(value: Any, name: str = "The input") -> None:
    """Raise if ``value`` is a Dask collection, which NumPy would quietly load whole."""
    if is_collection(value):
        raise TypeError(
            f"{name} is a Dask {type(value).__name__}, but this call needs its rows in memory, and "
            "will not load them all unasked. Take a sample, the same rows of every argument:\n"
            "    sample = frame.sample(frac=0.01, random_state=0).compute()  # X and y together\n"
            "    X, y = dask.compute(X[::100], y[::100])  # arrays\n"
            "or call .compute() if all of it fits in memory."
        )


def in_memory(function: Function) -> Function:
    """Make ``function`` refuse a Dask collection as any of its arguments."""
    positional = list(inspect.signature(function).parameters)

    @wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        for name, value in (*zip(positional, args, strict=False), *kwargs.items()):
            refuse_collection(value, name)
        return function(*args, **kwargs)

    return cast(Function, checked)


def per_partition(method: Function) -> Function:
    """Make a method that treats each row of ``X`` on its own lazy on a Dask collection."""

    @wraps(method)
    def dispatched(self: Any, X: Any, *args: Any, **params: Any) -> Any:
        if type(X) is np.ndarray or not is_collection(X):
            # Unpacking nothing would double what this wrapper adds to predicting one row.
            return method(self, X, *args, **params) if args or params else method(self, X)
        from bagblend._cluster.dask_prediction import predict_lazily

        return predict_lazily(self, method.__name__, X, args, params)

    return cast(Function, dispatched)


_OUR_MODULES = ("bagblend.", "sklearn.base")
_WRAPPERS: dict[str, Callable[[Any], Any]] = {
    "decision_function": per_partition,
    "predict": per_partition,
    "predict_interval": per_partition,
    "predict_log_proba": per_partition,
    "predict_members": per_partition,
    "predict_proba": per_partition,
    "fit": in_memory,
    "fit_weights": in_memory,
    "score": in_memory,
}


class TakesCollections:
    """Wraps the methods of bagblend's estimators, as scikit-learn wraps ``transform``."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        for name, wrap in _WRAPPERS.items():
            owner = next((base for base in cls.__mro__ if name in vars(base)), None)
            # What comes from a mixin, as ``score`` does, has not been wrapped yet.
            if owner is cls or (owner is not None and not issubclass(owner, TakesCollections)):
                method = vars(owner)[name]
                # Users' own overrides may take other arguments, or return other shapes.
                if inspect.isfunction(method) and method.__module__.startswith(_OUR_MODULES):
                    setattr(cls, name, wrap(method))
        super().__init_subclass__(**kwargs)
