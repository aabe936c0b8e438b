"""Remembers how a blender's members were trained, so that a later fit can keep them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pickle import PicklingError
from types import BuiltinFunctionType, FunctionType
from typing import Any, Self

import joblib
from sklearn.frozen import FrozenEstimator

from bagblend._blending.members import FittedMember
from bagblend._blending.splits import Split
from bagblend._blending.training import MemberPlan
from bagblend._inputs.fingerprint import fingerprint
from bagblend._inputs.training import TrainingData
from bagblend._members.nesting import is_estimator, own_parameters


@dataclass(frozen=True, eq=False)
class TrainedMember:
    """A member and its plan. The fit parameters may hold data, so only their digest is kept."""

    member: FittedMember
    plan: MemberPlan
    fit_params: str | None

    def serves(self, plan: MemberPlan, fit_params: str | None) -> bool:
        """Tell whether following ``plan`` would only make this member again."""
        own = self.plan
        same_held_out = own.held_out and own.out_of_bag == plan.out_of_bag
        return (
            (own.response, own.refit) == (plan.response, plan.refit)
            and (same_held_out or not plan.held_out)
            and fit_params is not None
            and fit_params == self.fit_params
            and _same(own.estimator, plan.estimator)
        )


@dataclass(frozen=True, eq=False)
class History:
    """The members of the last fit, with digests of what they all depend on."""

    seed: int
    data: str | None
    #: None as long as no member has needed splits.
    splits: str | None
    members: Mapping[str, TrainedMember]

    @classmethod
    def start(
        cls, seed: int, data: TrainingData, splits: Sequence[Split], earlier: Self | None
    ) -> Self:
        """Return the history that a fit starts from, or refuse to continue the ``earlier`` one."""
        classes = "" if data.classes is None else repr(data.classes.tolist())
        rest = (data.column_names, classes, data.weights, data.groups)
        own = cls(
            seed,
            _digest((fingerprint(data.table, data.y), rest)),
            _digest(splits) if splits else None,
            {},
        )
        if earlier is None:
            return own
        if own.data != earlier.data:
            raise _refusal("X, y, sample_weight or groups differ")
        if own.splits and earlier.splits and own.splits != earlier.splits:
            raise _refusal("cv or random_state gives other splits")
        return replace(earlier, seed=seed, splits=own.splits or earlier.splits)

    def to_train(self, plans: Sequence[MemberPlan]) -> list[MemberPlan]:
        """Return the plans that no member of the last fit serves."""
        return [
            plan
            for plan in plans
            if plan.name not in self.members
            or not self.members[plan.name].serves(plan, _digest(plan.fit_params))
        ]

    def after(self, plans: Sequence[MemberPlan], trained: Sequence[FittedMember]) -> Self:
        """Return the history of just the planned members: those ``trained``, and those kept."""
        new = {member.name: member for member in trained}
        members = {
            plan.name: TrainedMember(
                new[plan.name], replace(plan, fit_params={}), _digest(plan.fit_params)
            )
            if plan.name in new
            else self.members[plan.name]
            for plan in plans
        }
        return replace(self, members=members)


def _refusal(cause: str) -> ValueError:
    return ValueError(
        f"warm_start keeps members only for the data and splits of the last fit, but {cause}. "
        "The blend is unchanged. Set warm_start=False to train every member again."
    )


def _digest(value: Any) -> str | None:
    """Return None for what cannot be pickled, such as a lambda, and so cannot be recognised."""
    try:
        return str(joblib.hash(value))
    except (PicklingError, TypeError, AttributeError):
        return None


def _same(old: Any, new: Any) -> bool:
    """Compare parameters. In doubt they differ, which costs only time."""
    if type(old) is not type(new) or isinstance(old, FrozenEstimator):
        # What is frozen may have been fitted again in place.
        return False
    if isinstance(old, type | FunctionType | BuiltinFunctionType):
        # A pickle would hold only the name, which a notebook may have given a new body.
        return old is new
    if is_estimator(old):
        return _same(own_parameters(old), own_parameters(new))
    if isinstance(old, dict):
        return old.keys() == new.keys() and all(_same(old[key], new[key]) for key in old)
    if isinstance(old, list | tuple):
        return len(old) == len(new) and all(map(_same, old, new))
    digest = _digest(old)
    return digest is not None and digest == _digest(new)
