"""Members from other libraries: any estimator with scikit-learn's interface.

Predictions are added up as they come, so memory does not grow with the number of members. The
members are split into tasks by their number alone, so ``n_jobs`` cannot change a sum's order.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.dummy import DummyClassifier
from sklearn.utils import gen_even_slices
from sklearn.utils.parallel import Parallel, delayed

from bagblend import _core, _members
from bagblend._bagging.member_set import LazySequence, Order, as_decision
from bagblend._bagging.other_training import Samples, train_estimators
from bagblend._bagging.own_scores import agreeing_with, is_one_a_class, own_scores
from bagblend._bagging.sampling import left_out_rows, make_plan
from bagblend._inputs import count_rows, take_rows
from bagblend._inputs.fingerprint import fingerprint, shared_fingerprint
from bagblend._inputs.training import TrainingData

_MOST_TASKS = 32

_Output = Callable[[Any, Any], NDArray[Any]]


@dataclass(frozen=True, eq=False)
class OtherMembers:
    """A `MemberSet` over a list of fitted estimators."""

    fitted: list[Any]
    samples: Samples
    classes: NDArray[Any] | None
    blend: _core.Blend
    output_shape: tuple[int, ...]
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
        data = order.data
        samples = Samples(make_plan(data, order.sampling, order.seed), order.estimator)
        seen = shared_fingerprint(data, earlier)
        fitted = train_estimators(order, samples, n_jobs, on_progress)
        return cls(
            fitted if earlier is None else earlier.fitted + fitted,
            samples,
            data.classes,
            _core.Blend(voting=order.voting),
            data.output_shape,
            seen,
        )

    def __getstate__(self) -> dict[str, Any]:
        blend = self.blend
        fields = {name: getattr(blend, name) for name in ("voting", "link", "weights", "intercept")}
        return vars(self) | {"blend": fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, blend=_core.Blend(**state["blend"]))

    def __len__(self) -> int:
        return len(self.fitted)

    @property
    def plan(self) -> _core.SamplingPlan:
        return self.samples.plan

    def with_blend(self, blend: _core.Blend) -> Self:
        return replace(self, blend=blend)

    def all_trained_on(self, data: TrainingData) -> bool:
        return self.fingerprint == fingerprint(data.table, data.y)

    def estimators(self, template: Any, classes: NDArray[Any] | None) -> Sequence[Any]:
        return LazySequence(len(self), self.fitted.__getitem__)

    def predict_classes(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]:
        return np.asarray(self.predict_probabilities(table, n_jobs, **params).argmax(axis=1))

    def predict_values(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]:
        return self._combine(partial(self._output, **params), table, n_jobs)

    def predict_probabilities(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]:
        scores = self._combine(partial(self._class_score, **params), table, n_jobs)
        return np.asarray(softmax(scores, axis=1)) if self.blend.link == "softmax" else scores

    def decision_function(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]:
        # Members' own scores rank rows more finely than votes, but must cover every class.
        if not self.blend.weights.size and all(
            hasattr(member, "decision_function") and (len(member.classes_),) == self.output_shape
            for member in self.fitted
        ):
            scores = self._combine(partial(own_scores, **params), table, n_jobs)
            if not is_one_a_class(self.fitted[0]):
                return scores
            return agreeing_with(self.predict_classes(table, n_jobs, **params), scores)
        return as_decision(self._combine(partial(self._class_score, **params), table, n_jobs))

    def member_votes(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        assert self.classes is not None
        return self._stack(partial(_members.predict_votes, classes=self.classes), table, n_jobs)

    def member_outputs(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        return self._stack(self._soft_output, table, n_jobs)

    def estimate(self, table: Any, index: int) -> NDArray[Any]:
        """Return what one member adds to a plain average: targets, probabilities or a vote."""
        return self._apply(self._output, table, index)

    def out_of_bag(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        parts = _in_tasks(partial(self._sum_left_out, table), range(len(self)), n_jobs)
        total, counts = next(parts)
        for more_total, more_counts in parts:
            total += more_total
            counts += more_counts
        return np.ascontiguousarray((total.T / np.where(counts > 0, counts, np.nan)).T)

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

    def _soft_output(self, member: Any, X: Any, **params: Any) -> NDArray[Any]:
        if self.classes is None:
            return _members.predict_values(member, X, **params)
        return _members.predict_probabilities(member, X, self.classes, **params)

    def _output(self, member: Any, X: Any, **params: Any) -> NDArray[Any]:
        if isinstance(member, DummyClassifier):
            params = {}
        if self.classes is None or self.blend.voting == "soft":
            return self._soft_output(member, X, **params)
        votes = _members.predict_votes(member, X, self.classes, **params)
        return _members.one_hot(votes, len(self.classes))

    def _class_score(self, member: Any, X: Any, **params: Any) -> NDArray[Any]:
        output = self._output(member, X, **params)
        if self.blend.link == "softmax" and self.blend.voting == "soft":
            return np.asarray(np.log(np.maximum(output, _core.PROBABILITY_FLOOR)))
        return output

    def _apply(self, output: _Output, table: Any, index: int) -> NDArray[Any]:
        return output(self.fitted[index], self.samples.select_columns(table, index))

    def _combine(self, output: _Output, table: Any, n_jobs: int | None) -> NDArray[Any]:
        weights = self._weights()

        def term(index: int) -> NDArray[Any]:
            values = self._apply(output, table, index)
            return values if weights[index] == 1 else weights[index] * values

        if weights.any():
            running = weights.nonzero()[0].tolist()
            total = _add_up(_in_tasks(lambda part: _add_up(map(term, part)), running, n_jobs))
        else:
            total = np.zeros((count_rows(table), *self.output_shape))
        if self.blend.link == "average":
            return np.asarray(total / weights.sum())
        return np.asarray(total + (self.blend.intercept if self.blend.intercept.size else 0.0))

    def _stack(self, output: _Output, table: Any, n_jobs: int | None) -> NDArray[Any]:
        def outputs(members: Sequence[int]) -> list[NDArray[Any]]:
            return [self._apply(output, table, index) for index in members]

        parts = _in_tasks(outputs, range(len(self)), n_jobs)
        return np.stack([values for part in parts for values in part], axis=1)

    def _sum_left_out(self, table: Any, members: Sequence[int]) -> tuple[NDArray[Any], ...]:
        counts = np.zeros(count_rows(table))
        total = np.zeros((len(counts), *self.output_shape))
        for index in members:
            rows = left_out_rows(self.plan, index)
            if rows.size:
                total[rows] += self.estimate(take_rows(table, rows), index)
                counts[rows] += 1
        return total, counts


def _add_up(terms: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """Sum in order, writing into none of the terms, which members may have kept."""
    rest = iter(terms)
    total = next(rest)
    for count, term in enumerate(rest):
        total = np.add(total, term, out=total if count else None)
    return total


def _in_tasks(
    work: Callable[[Sequence[int]], Any], members: Sequence[int], n_jobs: int | None
) -> Iterator[Any]:
    """Yield ``work(some members)`` for consecutive parts of ``members``, in order."""
    parts = [members[part] for part in gen_even_slices(len(members), _MOST_TASKS)]
    if effective_n_jobs(n_jobs) == 1:
        yield from map(work, parts)
        return
    # Threads, because sending a fitted member to a process often costs more than running it.
    parallel = Parallel(n_jobs, require="sharedmem", return_as="generator")
    yield from parallel(delayed(work)(part) for part in parts)
