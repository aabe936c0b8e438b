"""Native regressors of several outputs: a bag of the core for each, all on the same samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.multioutput import MultiOutputRegressor

from bagblend import _core
from bagblend._bagging.member_set import LazySequence, Order
from bagblend._bagging.native_members import NativeMembers
from bagblend._bagging.native_training import train_bags
from bagblend._inputs.fingerprint import fingerprint, shared_fingerprint
from bagblend._inputs.training import TrainingData

_Method = Callable[[_core.Bag, NDArray[Any], int], NDArray[Any]]


@dataclass(frozen=True, eq=False)
class NativeOutputs:
    """The part of `MemberSet` that serves regression, always blended uniformly."""

    outputs: list[NativeMembers]
    #: Of the training data; 0 if the members did not all see the same.
    fingerprint: int

    @classmethod
    def train(
        cls,
        order: Order,
        earlier: Self | None,
        n_jobs: int | None,
        on_progress: Callable[[int], object] | None,
    ) -> Self:
        before = [] if earlier is None else [output.bag for output in earlier.outputs]
        bags = train_bags(order, before, n_jobs, on_progress)
        return cls(list(map(NativeMembers, bags)), shared_fingerprint(order.data, earlier))

    def __len__(self) -> int:
        return len(self.outputs[0])

    @property
    def plan(self) -> _core.SamplingPlan:
        return self.outputs[0].plan

    @property
    def blend(self) -> _core.Blend:
        return self.outputs[0].blend

    @property
    def output_shape(self) -> tuple[int, ...]:
        return (len(self.outputs),)

    def all_trained_on(self, data: TrainingData) -> bool:
        return self.fingerprint == fingerprint(data.table, data.y)

    def estimators(self, template: Any, classes: None) -> Sequence[Any]:
        def member(index: int) -> Any:
            whole = MultiOutputRegressor(template)
            whole.estimators_ = [each.estimators(template, None)[index] for each in self.outputs]
            return whole

        return LazySequence(len(self), member)

    def predict_values(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        return self._run(_core.Bag.predict_values, table, n_jobs)

    def member_outputs(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        return self._run(_core.Bag.member_outputs, table, n_jobs)

    def estimate(self, table: Any, index: int) -> NDArray[Any]:
        """Return one member's targets."""
        return self.outputs[0].run(
            lambda features, _: np.column_stack(
                [output.estimate_from(features, index) for output in self.outputs]
            ),
            table,
        )

    def out_of_bag(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        return np.column_stack([output.out_of_bag(table, n_jobs) for output in self.outputs])

    def feature_importances(self) -> NDArray[np.float64]:
        total = np.sum([output.feature_importances() for output in self.outputs], axis=0)
        return np.asarray(total / (total.sum() or 1.0))

    def _run(self, method: _Method, table: Any, n_jobs: int | None) -> NDArray[Any]:
        """Convert the table once, and give the results a last axis of outputs."""

        def for_all(features: NDArray[Any], threads: int) -> NDArray[Any]:
            return np.stack([method(each.bag, features, threads) for each in self.outputs], axis=-1)

        return self.outputs[0].run(for_all, table, n_jobs)
