"""Members from other libraries: any estimator with scikit-learn's interface.

Outputs are added up in the members' order as they come, so memory does not grow with the number
of members, and ``n_jobs`` cannot change a sum.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier

from bagblend import _core, _members
from bagblend._bagging.members import FitRequest, FittedMembers, Spread, as_decision
from bagblend._bagging.other_training import Samples, train_estimators
from bagblend._execution import OnProgress
from bagblend._inputs import count_rows
from bagblend._inputs.fingerprint import fingerprint, shared_fingerprint
from bagblend._members.own_scores import agreeing_with, own_scores, scores_classes
from bagblend._tasks import map_in_threads

#: Given a member and its columns.
_Output = Callable[[Any, Any], NDArray[Any]]


@dataclass(eq=False)
class OtherMembers(FittedMembers):
    """A list of fitted estimators."""

    fitted: list[Any]
    #: Per member, since a warm start may bring another estimator.
    samples: list[Samples]
    classes: NDArray[Any] | None
    plan: _core.SamplingPlan
    blend: _core.Blend
    output_shape: tuple[int, ...]
    fingerprint: int

    takes_documents = True

    @staticmethod
    def template(estimator: Any) -> Any:
        return _members.unfitted_copy(estimator)

    @classmethod
    def train(
        cls, request: FitRequest, earlier: Self | None, n_jobs: int | None, on_progress: OnProgress
    ) -> Self:
        samples = Samples.for_estimator(request.plan(), request.estimator)
        seen = shared_fingerprint(request.data, earlier)
        fitted = train_estimators(request, samples, n_jobs, on_progress)
        return cls(
            (earlier.fitted if earlier else []) + fitted,
            (earlier.samples if earlier else []) + [samples] * len(fitted),
            request.data.classes,
            samples.plan,
            _core.Blend(voting=request.voting),
            request.data.output_shape,
            seen,
        )

    @classmethod
    def join(cls, parts: Sequence[Self], plan: _core.SamplingPlan) -> Self:
        fitted = [member for part in parts for member in part.fitted]
        samples = [replace(parts[0].samples[0], plan=plan)] * len(fitted)
        return replace(parts[0], fitted=fitted, samples=samples, plan=plan, fingerprint=0)

    def can_grow(self, template: Any, estimator: Any) -> bool:
        return True

    def __len__(self) -> int:
        return len(self.fitted)

    def with_blend(self, blend: _core.Blend) -> Self:
        return replace(self, blend=blend)

    def fingerprint_of(self, table: Any, y: NDArray[Any]) -> int:
        return fingerprint(table, y)

    def sample(self, index: int) -> NDArray[np.int32]:
        return self.samples[index].drawn(index)

    def estimator(self, index: int, template: Any, classes: NDArray[Any] | None) -> Any:
        return self.fitted[index]

    def member_predictor(
        self, index: int, n_jobs: int | None = None
    ) -> Callable[[Any], NDArray[Any]]:
        return partial(self._apply, self._estimate, index=index)

    def predict_classes(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]:
        return np.asarray(self.predict_probabilities(table, n_jobs, **params).argmax(axis=1))

    def predict_values(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]:
        return self._blended(table, n_jobs, **params).scores().reshape(-1, *self.output_shape)

    def predict_probabilities(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]:
        return self._blended(table, n_jobs, **params).probabilities()

    def decision_function(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]:
        # Members' own scores rank rows more finely than votes, but must cover every class.
        if self.blend.weights.size or not all(
            hasattr(member, "decision_function") and (len(member.classes_),) == self.output_shape
            for member in self.fitted
        ):
            return as_decision(self._blended(table, n_jobs, **params).scores())
        each = partial(self._apply, partial(own_scores, **params), table)
        total = sum(map_in_threads(each, range(len(self)), n_jobs))
        scores: NDArray[Any] = np.asarray(total) / len(self)
        if not scores_classes(self.fitted[0]):
            return scores
        return agreeing_with(self.predict_classes(table, n_jobs, **params), scores)

    def member_votes(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        assert self.classes is not None
        return self._stack(partial(_members.predict_votes, classes=self.classes), table, n_jobs)

    def member_outputs(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        return self._stack(self._soft_estimate, table, n_jobs)

    def out_of_bag(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        return self.out_of_bag_spread(table, n_jobs)[0]

    def out_of_bag_spread(self, table: Any, n_jobs: int | None) -> Spread:
        *_, sums = self.running_out_of_bag(table, n_jobs)
        return self._spread_of(sums)

    def spread(self, table: Any, n_jobs: int | None) -> Spread:
        sums = self._plain_sums(count_rows(table))
        each = partial(self._apply, self._estimate, table)
        for index, values in enumerate(map_in_threads(each, range(len(self)), n_jobs)):
            sums.add(index, values[:, np.newaxis])
        return self._spread_of(sums)

    def _spread_of(self, sums: _core.BlendSums) -> Spread:
        shape = (-1, *self.output_shape)
        return sums.means().reshape(shape), sums.deviations().reshape(shape)

    def feature_importances(self) -> NDArray[np.float64]:
        total = np.zeros(self.plan.n_columns)
        for index, weight in enumerate(np.abs(self._weights())):
            if not isinstance(self.fitted[index], DummyClassifier):
                # Some libraries count splits instead of giving shares.
                own = np.asarray(self.fitted[index].feature_importances_, dtype=np.float64)
                np.add.at(total, self.plan.columns(index), weight * own / (own.sum() or 1.0))
        return total / (total.sum() or 1.0)

    def _weights(self) -> NDArray[np.float64]:
        return self.blend.weights if self.blend.weights.size else np.ones(len(self))

    def _soft_estimate(self, member: Any, X: Any, **params: Any) -> NDArray[Any]:
        if self.classes is None:
            return _members.predict_values(member, X, **params)
        return _members.predict_probabilities(member, X, self.classes, **params)

    def _estimate(self, member: Any, X: Any, **params: Any) -> NDArray[Any]:
        if isinstance(member, DummyClassifier):
            params = {}
        if self.classes is None or self.blend.voting == "soft":
            return self._soft_estimate(member, X, **params)
        votes = _members.predict_votes(member, X, self.classes, **params)
        return _members.one_hot(votes, len(self.classes))

    def _apply(self, output: _Output, table: Any, index: int) -> NDArray[Any]:
        return output(self.fitted[index], self.samples[index].select_columns(table, index))

    def _sums(self, blend: _core.Blend, table: Any) -> _core.BlendSums:
        [width] = self.output_shape or (1,)
        return _core.BlendSums(blend, len(self), count_rows(table), width, self.classes is not None)

    def _blended(self, table: Any, n_jobs: int | None, **params: Any) -> _core.BlendSums:
        sums, running = self._sums(self.blend, table), self._weights().nonzero()[0].tolist()
        each = partial(self._apply, partial(self._estimate, **params), table)
        for index, values in zip(running, map_in_threads(each, running, n_jobs), strict=True):
            sums.add(index, values.reshape(len(values), 1, -1))
        return sums

    def _stack(self, output: _Output, table: Any, n_jobs: int | None) -> NDArray[Any]:
        each = partial(self._apply, output, table)
        return np.stack(list(map_in_threads(each, range(len(self)), n_jobs)), axis=1)
