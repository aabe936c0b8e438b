"""Passes metadata on to a bag's members under scikit-learn's routing."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
)


def make_router(owner: BaseEstimator, member: Any, methods: Mapping[str, str]) -> MetadataRouter:
    """Return a bag's own requests together with its members'.

    ``methods`` gives, for each method of the bag, the method of the members that it calls.
    """
    mapping = MethodMapping()
    for caller, callee in methods.items():
        mapping.add(caller=caller, callee=callee)
    requests = get_routing_for_object(member)
    if isinstance(requests, MetadataRequest) and requests.fit.requests.get("sample_weight") is None:
        # Left unset, it would draw weights into a bag that has declined them.
        requests.fit.add_request(param="sample_weight", alias=False)
    router = MetadataRouter(owner=owner).add_self_request(owner)
    return router.add(estimator=requests, method_mapping=mapping)


def asks_for_groups(member: Any) -> bool:
    """Tell whether the member has requested ``groups`` for its ``fit``."""
    return bool(get_routing_for_object(member).consumes("fit", ["groups"]))
