"""Opens the pickles of release 0.1, which name its private classes and carry no version.

Importing this gives those names a meaning again. A private class that is gone becomes a bare holder
of its state, from which `upgrade` builds today's objects.
"""

import sys
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer

from bagblend import _core
from bagblend._bagging.native_bags import NativeMembers
from bagblend._bagging.other_members import OtherMembers
from bagblend._bagging.other_training import Samples
from bagblend._blending import report
from bagblend._blending.base import Blender
from bagblend._blending.held_out import HeldOutTargets
from bagblend._blending.members import FittedMember, FittedMembers, Model, Response
from bagblend._inputs.features import Encoding
from bagblend._members.numbered_labels import NumberedLabels
from bagblend._pickling import add_new_parameters
from bagblend._scoring import Metric, check_scoring
from bagblend.rules._features import StandardFeatures


class _State(SimpleNamespace):
    """Stands in for a class that is gone."""


def _native_members(bag: _core.Bag) -> NativeMembers:
    return NativeMembers((bag,))


# The modules that are gone. The release's other names still lead to a class that takes its state.
_OLD_MODULES: dict[str, dict[str, Any]] = {
    "_bagging.native_members": {"NativeMembers": _native_members},
    "_bagging.native_outputs": {"NativeOutputs": _State},
    "_blending.team": {"Team": _State, "Reader": _State},
    "_numbered_labels": {"NumberedLabels": NumberedLabels},
}
for _name, _contents in _OLD_MODULES.items():
    sys.modules[f"bagblend.{_name}"] = ModuleType(f"bagblend.{_name}")
    vars(sys.modules[f"bagblend.{_name}"]).update(_contents)


def upgrade(estimator: Any) -> None:
    """Bring an estimator or a rule that holds the release's attributes up to date."""
    add_new_parameters(estimator)
    for value in vars(estimator).values():
        if isinstance(value, StandardFeatures):
            _upgrade_features(value.__dict__)
    model = vars(estimator).get("_model")
    if isinstance(model, OtherMembers):
        estimator._model = _upgrade_other_members(vars(model))
    elif isinstance(model, _State) and isinstance(estimator, Blender):
        _upgrade_blender(estimator, model)
    elif isinstance(model, _State):
        estimator._model = NativeMembers(tuple(output.bags[0] for output in model.outputs))


def _upgrade_features(state: dict[str, Any]) -> None:
    codebook, commonest = state.pop("codebook_"), state.pop("commonest_")
    codes = {}
    for index, known in codebook.items():
        places = {int(code): place for place, code in enumerate(commonest[index])}
        # The other values that training held have no indicator, but are not gaps.
        codes[index] = {value: places.get(code, -1) for value, code in known.items()}
    state["encoding_"] = Encoding(codes, None, np.nan)


def _upgrade_other_members(state: dict[str, Any]) -> OtherMembers:
    old, fitted = vars(state["samples"]), state["fitted"]
    counts = old["_takes_weights"] or old["plan"].passes_weights_on
    samples = Samples(old["plan"], "counts" if counts else "copies", old["pairwise"])
    return OtherMembers(
        fitted,
        [samples] * len(fitted),
        state["classes"],
        samples.plan,
        _core.Blend(**state["blend"]),
        state["output_shape"],
        state["fingerprint"],
    )


def _upgrade_blender(blender: Blender, team: _State) -> None:
    state: dict[str, Any] = blender.__dict__
    rows, scoring, classes = state["_held_out"], state.pop("_scoring"), team.reader.classes
    del state["oof_predictions_"]
    response: Response = "values" if classes is None else "probabilities"
    members = [
        FittedMember(
            name,
            "votes" if team.reader.hard else response,
            [Model(model) for model in models],
            None if rows is None else rows.outputs.values[:, index],
        )
        for index, (name, models) in enumerate(team.models.items())
    ]
    state["_model"] = FittedMembers(members, classes)
    positions, state["_cross_fitted"] = blender.oof_rows_, None
    if rows is None:
        state["_held_out"] = HeldOutTargets(positions, positions, None, positions)
        name = scoring if isinstance(scoring, str) else "score"
        state["_metric"] = Metric(name, get_scorer(scoring), classes)
        return
    state["_held_out"] = HeldOutTargets(positions, rows.target, rows.sample_weight, rows.groups)
    state["_metric"] = check_scoring(scoring, rows.target, classes, rows.sample_weight, rows.X)
    if rows.X is not None:
        state["_cross_fitted"] = report.assess(blender.rule_, rows, blender._metric)
