"""Lets ``name__param`` and metadata reach a blender's named members."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from bagblend._estimator import Estimator
from bagblend._members import routing_enabled
from bagblend.rules._resolve import resolve_rule


class NamedMembers(Estimator):
    """An estimator whose parameter ``estimators`` is None or lists (name, estimator) pairs."""

    estimators: Any
    rule: Any
    # The rule and the splits use these, so whatever holds a blender hands them on.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"sample_weight": True, "groups": True}

    @staticmethod
    def default_estimators() -> list[tuple[str, Any]]:
        """Return the members that ``estimators=None`` stands for."""
        raise NotImplementedError

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters; if ``deep``, also each member by name, and its parameters."""
        params: dict[str, Any] = super().get_params(deep)
        for name, member in self._named().items() if deep and self.estimators is not None else ():
            params[name] = member
            if hasattr(member, "get_params"):
                params |= {f"{name}__{key}": value for key, value in member.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters: ``name`` replaces a member; ``name__x`` and ``rule__x`` reach inside."""
        self.estimators = params.pop("estimators", self.estimators)
        named = self._named()
        if self.estimators is None and any(key.partition("__")[0] in named for key in params):
            self.estimators = list(named.items())
        if replaced := {name: params.pop(name) for name in named if name in params}:
            self.estimators = [(name, replaced.get(name, old)) for name, old in self.estimators]
        rule = params.get("rule", self.rule)
        if isinstance(rule, str) and any(key.startswith("rule__") for key in params):
            params["rule"] = resolve_rule(rule)
        super().set_params(**params)
        return self

    def get_metadata_routing(self) -> Any:
        """Return the blender's own requests for metadata together with its members'."""
        mapping = MethodMapping().add(caller="fit", callee="fit")
        router = MetadataRouter(owner=self).add_self_request(self)
        return router.add(**self._kept(), method_mapping=mapping)

    def _get_params_html(self, deep: bool = True, doc_link: str = "") -> Any:
        # scikit-learn reads each name in a notebook's table as a pattern, so members stay out.
        return super()._get_params_html(False, doc_link)

    def _named(self) -> dict[str, Any]:
        """Return the members by name, or none while ``estimators`` is not a list of pairs."""
        pairs = self.default_estimators() if self.estimators is None else self.estimators
        valid = isinstance(pairs, list | tuple) and all(
            isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str)
            for pair in pairs
        )
        return dict(pairs) if valid else {}

    def _kept(self) -> dict[str, Any]:
        """Return the members that are not dropped."""
        named = self._named().items()
        return {name: own for name, own in named if not (isinstance(own, str) and own == "drop")}

    def _checked_members(self) -> dict[str, Any]:
        members = self._kept()
        if not members:
            raise ValueError(
                "estimators must be None or a list of (name, estimator) pairs, with at least one "
                f"estimator other than 'drop', not {self.estimators!r}."
            )
        names = [name for name, _ in self.estimators or ()]
        for name, member in members.items():
            if names.count(name) > 1 or "__" in name or name in super().get_params(deep=False):
                raise ValueError(
                    f"Rename the member {name!r}: a name must be unique, have no '__', and differ "
                    "from the blender's own parameters."
                )
            if not hasattr(member, "predict"):
                raise ValueError(f"The member {name!r} has no predict method: {member!r}.")
        return members

    def _fit_params_by_member(
        self, params: Mapping[str, Any], groups: Any
    ) -> dict[str, dict[str, Any]]:
        """``name__x`` goes to that member and a plain ``x`` to all, unless routing is on."""
        names = list(self._named())
        if routing_enabled() and (params or groups is not None):
            grouped = {} if groups is None else {"groups": groups}
            routed = process_routing(self, "fit", **params, **grouped)
            return {name: dict(routed[name].fit) for name in self._kept()}
        shares: dict[str, dict[str, Any]] = {name: {} for name in names}
        for key, value in params.items():
            name, _, inner = key.partition("__")
            if not inner:
                for share in shares.values():
                    share[key] = value
            elif name in shares:
                shares[name][inner] = value
            else:
                raise ValueError(f"The fit parameter {key!r} names none of the members {names}.")
        return shares
