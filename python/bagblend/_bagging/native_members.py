"""Members that the core trains and runs, all in one call."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._bagging.member_set import LazySequence, Order, as_decision
from bagblend._bagging.native_training import train_bags
from bagblend._execution import native_threads
from bagblend._inputs.training import TrainingData
from bagblend._native import NativeModel


class NativeMembers(NativeModel):
    """A `MemberSet` over a bag of the core."""

    @classmethod
    def train(
        cls,
        order: Order,
        earlier: Self | None,
        n_jobs: int | None,
        on_progress: Callable[[int], object] | None,
    ) -> Self:
        [bag] = train_bags(order, [] if earlier is None else [earlier.bag], n_jobs, on_progress)
        return cls(bag)

    def __len__(self) -> int:
        return self.bag.size

    @property
    def plan(self) -> _core.SamplingPlan:
        return self.bag.plan

    @property
    def blend(self) -> _core.Blend:
        return self.bag.blend

    @property
    def output_shape(self) -> tuple[int, ...]:
        return (self.bag.n_classes,) if self.bag.n_classes else ()

    def with_blend(self, blend: _core.Blend) -> Self:
        return type(self)(self.bag.with_blend(blend))

    def all_trained_on(self, data: TrainingData) -> bool:
        answers: dict[str, Any] = {"targets" if data.classes is None else "labels": data.y}
        dataset = _core.Dataset(self.features(data.table), **answers)
        return dataset.fingerprint(native_threads(None)) == self.bag.data_fingerprint

    def estimators(self, template: Any, classes: NDArray[Any] | None) -> Sequence[Any]:
        return LazySequence(
            len(self),
            lambda index: template._unfitted_copy()._adopt(self.bag.extract(index), classes),
        )

    def predict_classes(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        return self.run(self.bag.predict_classes, table, n_jobs)

    def predict_values(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        return self.run(self.bag.predict_values, table, n_jobs)

    def predict_probabilities(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        return self.run(self.bag.predict_probabilities, table, n_jobs)

    def decision_function(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        return as_decision(self.run(self.bag.predict_scores, table, n_jobs))

    def member_votes(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        return self.run(self.bag.member_votes, table, n_jobs)

    def member_outputs(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        outputs = self.run(self.bag.member_outputs, table, n_jobs)
        return outputs.reshape(len(outputs), len(self), -1) if self.bag.n_classes else outputs

    def estimate_from(
        self, features: NDArray[Any], index: int, n_jobs: int | None = None
    ) -> NDArray[Any]:
        """Return what one member adds to a plain average, given the table's `features`."""
        alone = self.bag.extract(index).with_blend(_core.Blend(voting=self.blend.voting))
        predict = alone.predict_probabilities if alone.n_classes else alone.predict_values
        return predict(features[:, self.plan.columns(index)], native_threads(n_jobs))

    def out_of_bag(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        estimates = self.bag.out_of_bag(self.features(table), native_threads(n_jobs))
        return estimates if self.bag.n_classes else estimates[:, 0]

    def feature_importances(self) -> NDArray[np.float64]:
        return self.bag.feature_importances()
