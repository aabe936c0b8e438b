"""Members that the core trains and runs, all in one call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.multioutput import MultiOutputRegressor

from bagblend import _core
from bagblend._bagging.members import FitRequest, FittedMembers, Spread, as_decision
from bagblend._bagging.native_training import train_bags
from bagblend._execution import OnProgress, native_threads
from bagblend._learners import NativeLearner
from bagblend._native import NativeModel

_Method = Callable[[_core.Bag, NDArray[Any], int], NDArray[Any]]


@dataclass(eq=False)
class NativeMembers(FittedMembers):
    """A bag of the core for each output, all on the same samples."""

    bags: tuple[_core.Bag, ...]

    takes_documents = False

    def __post_init__(self) -> None:
        first, n_outputs = self.bags[0], len(self.bags)
        self.plan, self.blend = first.plan, first.blend
        width = first.n_classes or n_outputs
        self.output_shape = (width,) if first.n_classes or n_outputs > 1 else ()
        self.fingerprint = _combined([bag.data_fingerprint for bag in self.bags])
        self._reader = NativeModel(first)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.bags,)

    @staticmethod
    def template(estimator: NativeLearner) -> NativeLearner:
        return estimator._unfitted_copy()

    @classmethod
    def train(
        cls, request: FitRequest, earlier: Self | None, n_jobs: int | None, on_progress: OnProgress
    ) -> Self:
        if request.params:
            name = type(request.estimator).__name__
            raise TypeError(f"{name}.fit does not take {sorted(request.params)}.")
        before = () if earlier is None else earlier.bags
        return cls(tuple(train_bags(request, before, n_jobs, on_progress)))

    @classmethod
    def join(cls, parts: Sequence[Self], plan: _core.SamplingPlan) -> Self:
        outputs = zip(*(part.bags for part in parts), strict=True)
        return cls(tuple(_core.join([bag.with_plan(plan) for bag in bags]) for bags in outputs))

    def can_grow(self, template: NativeLearner, estimator: NativeLearner) -> bool:
        old, new = (each.get_params() | {"random_state": None} for each in (template, estimator))
        return type(template) is type(estimator) and bool(old == new)

    def __len__(self) -> int:
        return self.bags[0].size

    def with_blend(self, blend: _core.Blend) -> Self:
        return type(self)(tuple(bag.with_blend(blend) for bag in self.bags))

    def fingerprint_of(self, table: Any, y: NDArray[Any]) -> int:
        features = self.prepare(table)
        if self.bags[0].n_classes:
            datasets = [_core.Dataset(features, labels=y)]
        else:
            datasets = [_core.Dataset(features, targets=each) for each in np.atleast_2d(y.T)]
        return _combined([dataset.fingerprint(native_threads(None)) for dataset in datasets])

    @property
    def core_bags(self) -> tuple[_core.Bag, ...]:
        return self.bags

    def estimator(self, index: int, template: NativeLearner, classes: NDArray[Any] | None) -> Any:
        models = (NativeModel(bag, self._reader.encoding).member(index) for bag in self.bags)
        parts = [template._unfitted_copy()._adopt(model, classes) for model in models]
        if len(parts) == 1:
            return parts[0]
        whole = MultiOutputRegressor(template)
        whole.estimators_ = parts
        return whole

    def prepare(self, table: Any) -> Any:
        return self._reader.features(table)

    def member_predictor(
        self, index: int, n_jobs: int | None = None
    ) -> Callable[[Any], NDArray[Any]]:
        uniform = _core.Blend(voting=self.blend.voting)
        alone = [bag.extract(index).with_blend(uniform) for bag in self.bags]
        method = _core.Bag.predict_probabilities if alone[0].n_classes else _core.Bag.predict_values
        columns, threads = self.plan.columns(index), native_threads(n_jobs)
        return lambda features: _for_each_output(method, alone, features[:, columns], threads)

    def predict_classes(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]:
        return self._run(_core.Bag.predict_classes, table, n_jobs, **params)

    def predict_values(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]:
        return self._run(_core.Bag.predict_values, table, n_jobs, **params)

    def predict_probabilities(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]:
        return self._run(_core.Bag.predict_probabilities, table, n_jobs, **params)

    def decision_function(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]:
        return as_decision(self._run(_core.Bag.predict_scores, table, n_jobs, **params))

    def predict_quantiles(
        self, table: Any, n_jobs: int | None, quantiles: Sequence[float]
    ) -> NDArray[Any]:
        """Return (n_rows, n_quantiles), with a middle axis for several outputs."""
        values = self._run(partial(_core.predict_quantiles, quantiles=quantiles), table, n_jobs)
        return np.moveaxis(values, 1, -1)

    def member_votes(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        return self._run(_core.Bag.member_votes, table, n_jobs)

    def member_outputs(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        outputs = self._run(_core.Bag.member_outputs, table, n_jobs)
        return outputs.reshape(len(outputs), len(self), *self.output_shape)

    def leaves(self, table: Any, n_jobs: int | None) -> NDArray[np.intp]:
        return self._run(_core.apply, table, n_jobs).astype(np.intp)

    def out_of_bag(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        features, threads = self.prepare(table), native_threads(n_jobs)
        estimates = _for_each_output(_core.Bag.out_of_bag, self.bags, features, threads)
        return estimates.reshape(len(estimates), *self.output_shape)

    def spread(self, table: Any, n_jobs: int | None) -> Spread:
        both = self._run(lambda *given: _core.member_spread(*given).T, table, n_jobs)
        return both[:, 0], both[:, 1]

    def out_of_bag_spread(self, table: Any, n_jobs: int | None) -> Spread:
        features, threads = self.prepare(table), native_threads(n_jobs)
        means, deviations = _for_each_output(_core.out_of_bag_spread, self.bags, features, threads)
        return means, deviations

    def feature_importances(self) -> NDArray[np.float64]:
        if self.bags[0].learner_name == "pocket":
            raise AttributeError("A bag of pockets has no feature_importances_.")
        each = [bag.feature_importances() for bag in self.bags]
        # An output that no member splits has only zeros.
        return np.asarray(np.sum(each, axis=0) / max(sum(own.any() for own in each), 1))

    def _run(self, method: _Method, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]:
        if params:
            raise TypeError(f"Native members take no keywords to predict, such as {list(params)}.")
        return self._reader.run(partial(_for_each_output, method, self.bags), table, n_jobs)


def _for_each_output(
    method: _Method, bags: Sequence[_core.Bag], features: NDArray[Any], threads: int
) -> NDArray[Any]:
    """Run each bag; several give the results a last axis of outputs."""
    if len(bags) == 1:
        return method(bags[0], features, threads)
    return np.stack([method(bag, features, threads) for bag in bags], axis=-1)


def _combined(fingerprints: Sequence[int]) -> int:
    """Return one fingerprint for all outputs, which is 0 only if one of them is."""
    return hash(tuple(fingerprints)) % 2**63 + 1 if all(fingerprints) else 0
