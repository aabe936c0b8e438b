"""Looks inside pipelines, searches and ensembles."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline


def is_estimator(value: object) -> bool:
    """Tell an estimator from a class and from any other parameter."""
    return hasattr(value, "fit") and hasattr(value, "get_params") and not isinstance(value, type)


def comes_from(estimator: object, package: str) -> bool:
    """Tell whether the estimator's class, or one of its bases, belongs to ``package``."""
    return any(base.__module__.startswith(f"{package}.") for base in type(estimator).__mro__)


def own_parameters(estimator: Any) -> dict[str, Any]:
    """Return an estimator's parameters, without those of the estimators in it."""
    return dict(estimator.get_params(deep=False))


def children(estimator: Any) -> dict[str, Any]:
    """Return the estimators directly inside this one that its ``fit`` trains, by name."""
    return {
        name: value
        for name, value in estimator.get_params(deep=True).items()
        if "__" not in name and is_estimator(value) and not isinstance(estimator, FrozenEstimator)
    }


def walk(estimator: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the estimator and all that it trains, each with the prefix of its parameters."""
    yield prefix, estimator
    for name, child in children(estimator).items():
        yield from walk(child, f"{prefix}{name}__")


def is_search(estimator: object) -> bool:
    """Tell whether this tries settings of its ``estimator``, to which it hands its keywords."""
    return hasattr(estimator, "estimator") and _grids(estimator) is not None


def candidates(search: Any) -> list[Any]:
    """Return the estimators that a search swaps into its own."""
    grids = _grids(search)
    return [
        choice
        for grid in ([grids] if isinstance(grids, Mapping) else grids)
        for choices in grid.values()
        if isinstance(choices, list | tuple)
        for choice in choices
        if is_estimator(choice)
    ]


def final_estimator(estimator: Any) -> tuple[str, Any]:
    """Return what predicts inside any pipelines and searches, with the prefix of its keywords."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        prefix, final = final_estimator(last)
        return f"{name}__{prefix}", final
    return final_estimator(estimator.estimator) if is_search(estimator) else ("", estimator)


def _grids(estimator: object) -> Any:
    return getattr(estimator, "param_grid", getattr(estimator, "param_distributions", None))
