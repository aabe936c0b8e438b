"""Passes metadata on to a bag's members, with scikit-learn's routing on or off."""

from collections.abc import Mapping
from typing import Any

from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)

from bagblend._members import routing_enabled


def make_router(bag: Any) -> Any:
    """Return the bag's own requests together with its members'."""
    mapping = MethodMapping()
    for caller, callee in _member_methods(bag).items():
        mapping.add(caller=caller, callee=callee)
    members = get_routing_for_object(bag._estimator_or_default())
    if isinstance(members, MetadataRequest) and members.fit.requests.get("sample_weight") is None:
        # Left unset, it would draw weights into a bag that has declined them.
        members.fit.add_request(param="sample_weight", alias=False)
    router = MetadataRouter(owner=bag).add_self_request(bag)
    return router.add(estimator=members, method_mapping=mapping)


def route(
    bag: Any, caller: str, params: Mapping[str, Any], groups: Any = None
) -> Mapping[str, Any]:
    """Return the keywords for the members' method that the bag's method ``caller`` uses."""
    if not (params or groups is not None) or not routing_enabled():
        return params
    members = get_routing_for_object(bag._estimator_or_default())
    if groups is not None and members.consumes("fit", ["groups"]):
        params = {**params, "groups": groups}
    return dict(process_routing(bag, caller, **params).estimator[_member_methods(bag)[caller]])


def _member_methods(bag: Any) -> dict[str, str]:
    methods = {"fit": "fit", "predict": "predict"}
    if hasattr(bag, "predict_proba"):
        estimator = bag._estimator_or_default()
        soft = bag.voting != "hard" and hasattr(estimator, "predict_proba")
        callers = ("predict", "predict_proba", "predict_log_proba", "decision_function")
        methods |= dict.fromkeys(callers, "predict_proba" if soft else "predict")
        if hasattr(estimator, "decision_function"):
            methods["decision_function"] = "decision_function"
    return methods
