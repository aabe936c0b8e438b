"""Recognises lazy collections, which NumPy would quietly load whole."""

from typing import Any


def is_collection(value: Any) -> bool:
    """Tell whether ``value`` is a Dask collection, without importing Dask unless it looks so."""
    # xarray has the method whether or not Dask holds its values.
    return hasattr(type(value), "__dask_graph__") and (
        type(value).__module__.startswith("dask.") or value.__dask_graph__() is not None
    )


def refuse_collection(value: Any, name: str = "The input") -> None:
    """Raise if ``value`` is a Dask collection."""
    if is_collection(value):
        raise TypeError(
            f"{name} is a Dask {type(value).__name__}, but this call needs its rows in memory, and "
            "will not load them all unasked. Take a sample, the same rows of every argument:\n"
            "    sample = frame.sample(frac=0.01, random_state=0).compute()  # X and y together\n"
            "    X, y = dask.compute(X[::100], y[::100])  # arrays\n"
            "or call .compute() if all of it fits in memory."
        )
