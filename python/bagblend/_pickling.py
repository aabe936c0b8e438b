"""Pickles that name only public classes, so that private modules can move.

An estimator's state is its attributes and a version. Each private object in it is written as a
plain record: its kind, and its fields. A kind alone stands for the class itself.
"""

from dataclasses import fields, is_dataclass
from importlib import import_module
from inspect import signature
from typing import Any, Self

from sklearn.utils import Bunch

VERSION = 2

_VERSION_KEY = "_bagblend_version"
_KIND_KEY = "bagblend record"

#: Where the class of each kind of record now lives. A kind, once released, keeps its name, and
#: changing its fields needs a new VERSION with a migration.
_KINDS = {
    "bag": "_core.Bag",
    "blend": "_core.Blend",
    "sampling plan": "_core.SamplingPlan",
    "native model": "_native.NativeModel",
    "encoding": "_inputs.features.Encoding",
    "row sketch": "_inputs.row_sketch.RowSketch",
    "metric": "_scoring.Metric",
    "numbered labels": "_members.numbered_labels.NumberedLabels",
    "native members": "_bagging.native_bags.NativeMembers",
    "other members": "_bagging.other_members.OtherMembers",
    "samples": "_bagging.other_training.Samples",
    "blended members": "_blending.members.FittedMembers",
    "blended member": "_blending.members.FittedMember",
    "blended model": "_blending.members.Model",
    "held-out targets": "_blending.held_out.HeldOutTargets",
    "cross-fitted blend": "_blending.report.CrossFitted",
    "member plan": "_blending.training.MemberPlan",
    "blend history": "_blending.warm_start.History",
    "trained member": "_blending.warm_start.TrainedMember",
    "numbers": "rules._outputs.Numbers",
    "standard features": "rules._features.StandardFeatures",
    "ramps": "encoders._piecewise.Ramps",
    "key statistics": "encoders._statistics.Statistics",
}
_KIND_OF = {f"bagblend.{path}": kind for kind, path in _KINDS.items()}


class Pickled:
    """The base of every public estimator and rule. It comes before ``BaseEstimator``."""

    def __getstate__(self) -> dict[str, Any]:
        return {**_Writer().plain(vars(self)), _VERSION_KEY: VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop(_VERSION_KEY, 1)
        if version > VERSION:
            raise ValueError(
                f"This {type(self).__name__} was pickled in version {version} of the format, but "
                f"this release reads up to version {VERSION}. Upgrade bagblend."
            )
        vars(self).update(_Reader().plain(state))
        if version == 1:
            import_module("bagblend._version_1_pickles").upgrade(self)

    def __copy__(self) -> Self:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy


def register_names() -> None:
    """Make new pickles name each class by its public package, and let old ones find theirs."""
    for package in ("bagblend", "bagblend.diagnostics", "bagblend.encoders", "bagblend.rules"):
        module = import_module(package)
        for name in module.__all__:
            if isinstance(found := getattr(module, name), type):
                found.__module__ = package
    import_module("bagblend._version_1_pickles")


def add_new_parameters(estimator: Any) -> None:
    """Give the parameters that an older release lacked their defaults."""
    for name, parameter in signature(type(estimator)).parameters.items():
        if parameter.default is not parameter.empty:
            vars(estimator).setdefault(name, parameter.default)


class _Converter:
    """Rebuilds nested containers. What was shared stays shared."""

    def __init__(self) -> None:
        # Each source is kept alive, so that its id is not used again.
        self._done: dict[int, tuple[Any, Any]] = {}

    def plain(self, value: Any) -> Any:
        if id(value) not in self._done:
            self._done[id(value)] = value, self._convert(value)
        return self._done[id(value)][1]

    def _convert(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(self.plain, value))
        if type(value) in (dict, Bunch):
            items = {key: self.plain(item) for key, item in value.items()}
            return items if type(value) is dict else Bunch(**items)
        return value


class _Writer(_Converter):
    def _convert(self, value: Any) -> Any:
        found = value if isinstance(value, type) else type(value)
        kind = _KIND_OF.get(f"{found.__module__}.{found.__name__}")
        if kind is None:
            return super()._convert(value)
        if found is value:
            return {_KIND_KEY: kind}
        if "__reduce__" in vars(type(value)):
            return {_KIND_KEY: kind, "arguments": self.plain(value.__reduce__()[1])}
        if is_dataclass(value):
            own = {field.name: getattr(value, field.name) for field in fields(value)}
            return {_KIND_KEY: kind, "fields": self.plain(own)}
        return {_KIND_KEY: kind, "attributes": self.plain(vars(value))}


class _Reader(_Converter):
    def _convert(self, value: Any) -> Any:
        record = super()._convert(value)
        if type(value) is not dict or _KIND_KEY not in value:
            return record
        module, _, name = _KINDS[record[_KIND_KEY]].rpartition(".")
        kind = getattr(import_module(f"bagblend.{module}"), name)
        if len(record) == 1:
            return kind
        if "attributes" not in record:
            return kind(*record.get("arguments", ()), **record.get("fields", {}))
        restored = object.__new__(kind)
        vars(restored).update(record["attributes"])
        return restored
