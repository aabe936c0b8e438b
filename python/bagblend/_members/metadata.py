"""Decides how weights, groups and other keywords reach a member's ``fit``."""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from bagblend._estimator import Estimator
from bagblend._members.nesting import candidates, final_estimator, is_search


@runtime_checkable
class _DrawsGroups(Protocol):
    def _wants_groups(self, y: NDArray[Any], groups: NDArray[np.int32]) -> bool: ...


def routing_enabled() -> bool:
    """Tell whether scikit-learn's metadata routing is switched on."""
    return bool(get_config()["enable_metadata_routing"])


def is_routed(estimator: Any) -> bool:
    """Tell whether the estimator's requests decide what it gets. CatBoost's can make none."""
    return routing_enabled() and hasattr(estimator, "get_metadata_routing")


def weight_parameter(estimator: Any) -> str | None:
    """Return the keyword by which ``estimator.fit`` takes sample weights, or None."""
    if isinstance(estimator, Pipeline) and any(_resamples(step) for _, step in estimator.steps):
        return None
    if is_routed(estimator):
        requested = get_routing_for_object(estimator).consumes("fit", ["sample_weight"])
        return "sample_weight" if requested else None
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = weight_parameter(last)
        return inner and f"{name}__{inner}"
    if is_search(estimator):
        # Other estimators that it tries might not take weights.
        swaps = any(hasattr(each, "predict") or _resamples(each) for each in candidates(estimator))
        return None if swaps else weight_parameter(estimator.estimator)
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def weight_keywords(member: Any, weights: NDArray[np.float64]) -> dict[str, Any]:
    """Return the keywords that hand over weights that the user gave.

    Under routing, a member that declines them, asks for them by another name or has no use for
    them gets none, as in scikit-learn's ensembles.
    """
    if is_routed(member):
        mapping = MethodMapping().add(caller="fit", callee="fit")
        router = MetadataRouter(owner="the ensemble").add(member=member, method_mapping=mapping)
        return dict(router.route_params(caller="fit", params={"sample_weight": weights}).member.fit)
    require_weights(member)
    return {str(weight_parameter(member)): weights}


def require_weights(member: Any) -> None:
    """Refuse a member that could not honour the user's weights, even if it asked for them."""
    may_decline = is_routed(member) and has_fit_parameter(
        final_estimator(member)[1], "sample_weight"
    )
    if weight_parameter(member) is None and not may_decline:
        raise ValueError(
            f"{type(member).__name__} does not take sample_weight. Use a member that does, or fit "
            "without weights."
        )


def group_keywords(member: Any, y: NDArray[Any], groups: NDArray[np.int32]) -> dict[str, Any]:
    """Return the keywords that hand groups to our ensembles and to a search that splits by them.

    Under routing, members ask for groups themselves.
    """
    if routing_enabled():
        return {}
    if isinstance(member, Pipeline):
        name, last = member.steps[-1]
        return {f"{name}__{key}": groups for key in group_keywords(last, y, groups)}
    if is_search(member):
        wanted = bool(get_routing_for_object(member.cv).consumes("split", ["groups"]))
    elif isinstance(member, _DrawsGroups):
        wanted = member._wants_groups(y, groups)
    else:
        wanted = isinstance(member, Estimator) and has_fit_parameter(member, "groups")
    return {"groups": groups} if wanted else {}


def transformer_keywords(member: Any, **metadata: NDArray[Any] | None) -> dict[str, Any]:
    """Return the keywords that hand weights and groups to our own transformers in a pipeline."""
    steps = member.steps[:-1] if isinstance(member, Pipeline) and not routing_enabled() else []
    return {
        f"{name}__{key}": values
        for name, step in takewhile(lambda named: not _resamples(named[1]), steps)
        for key, values in metadata.items()
        if values is not None and isinstance(step, Estimator) and has_fit_parameter(step, key)
    }


def addressed(member: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    """Send each keyword that names no step to the last step of a pipeline."""
    if routing_enabled() or not isinstance(member, Pipeline):
        return dict(params)
    prefix, _ = final_estimator(member)
    return {name if "__" in name else prefix + name: value for name, value in params.items()}


def _resamples(step: object) -> bool:
    """Tell imbalanced-learn's samplers, after which weights no longer match the rows."""
    return hasattr(step, "fit_resample")
