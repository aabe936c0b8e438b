"""What a bag asks of its fitted members, whether they are native or another library's."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._bagging.sampling import left_out_rows, make_plan
from bagblend._execution import OnProgress
from bagblend._inputs import take_rows
from bagblend._inputs.training import TrainingData
from bagblend._native import Columns
from bagblend._tasks import map_in_threads

#: The members' mean and sample standard deviation, each shaped as one member's output.
Spread: TypeAlias = tuple[NDArray[np.float64], NDArray[np.float64]]


@dataclass(frozen=True)
class FitRequest:
    """The members to train. Member t depends on the rest of the request and on t alone."""

    estimator: Any
    data: TrainingData
    sampling: _core.Sampling
    seed: int
    members: range
    voting: str
    #: For the members' ``fit``.
    params: Mapping[str, Any]
    #: How native members must read the table, if they will join others.
    columns: Columns | None = None
    keep_targets: bool = False

    def plan(self) -> _core.SamplingPlan:
        """Return the plan from which the members' samples are drawn."""
        return make_plan(self.data, self.sampling, self.seed)


class FittedMembers(ABC):
    """Fitted members, their sampling plan and the way they combine. Never changed once made.

    A ``table`` has passed the bag's checks; ``params`` go to the members' predicting method.
    The methods named as those of the core's Bag return what those return.
    """

    #: Whether ``X`` may be one-dimensional, with a text or an object per row.
    takes_documents: ClassVar[bool]

    plan: _core.SamplingPlan
    blend: _core.Blend
    #: That of the `TrainingData`.
    output_shape: tuple[int, ...]
    #: Of the training data; 0 if the members did not all see the same.
    fingerprint: int

    @staticmethod
    @abstractmethod
    def template(estimator: Any) -> Any:
        """Return an unfitted copy of the estimator to bag."""

    @classmethod
    @abstractmethod
    def train(
        cls, request: FitRequest, earlier: Self | None, n_jobs: int | None, on_progress: OnProgress
    ) -> Self:
        """Return the ``earlier`` members followed by those requested, blended uniformly."""

    @classmethod
    @abstractmethod
    def join(cls, parts: Sequence[Self], plan: _core.SamplingPlan) -> Self:
        """Join consecutive ranges that were trained on different rows, under a common ``plan``."""

    @abstractmethod
    def can_grow(self, template: Any, estimator: Any) -> bool:
        """Tell whether copies of ``estimator`` can join these copies of ``template``."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def with_blend(self, blend: _core.Blend) -> Self: ...

    @abstractmethod
    def fingerprint_of(self, table: Any, y: NDArray[Any]) -> int:
        """Return the `fingerprint` of members trained on this table and its checked ``y``."""

    def all_trained_on(self, data: TrainingData) -> bool:
        """Tell whether every member's sample came from these rows."""
        return self.fingerprint == self.fingerprint_of(data.table, data.y)

    @property
    def core_bags(self) -> tuple[_core.Bag, ...]:
        """The core's bag for each output, or none if the core does not run the members."""
        return ()

    @property
    def native_bag(self) -> _core.Bag | None:
        """The core's bag, if a single one holds all the members."""
        return self.core_bags[0] if len(self.core_bags) == 1 else None

    def sample(self, index: int) -> NDArray[np.int32]:
        """Return a member's rows, with their repeats."""
        return self.plan.rows(index)

    def left_out_rows(self, index: int) -> NDArray[np.intp]:
        """Return, ascending, the rows of positive weight that are not in a member's sample."""
        return left_out_rows(self.plan, index)

    @abstractmethod
    def estimator(self, index: int, template: Any, classes: NDArray[Any] | None) -> Any:
        """Return one member as a fitted estimator like ``template``."""

    def prepare(self, table: Any) -> Any:
        """Return the table as a `member_predictor` reads it."""
        return table

    @abstractmethod
    def member_predictor(
        self, index: int, n_jobs: int | None = None
    ) -> Callable[[Any], NDArray[Any]]:
        """Return a function from prepared rows to what a member adds to a plain average.

        That is its targets, its probabilities, or 1 for the class that it votes for.
        """

    @abstractmethod
    def predict_classes(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]: ...

    @abstractmethod
    def predict_values(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]: ...

    @abstractmethod
    def predict_probabilities(
        self, table: Any, n_jobs: int | None, **params: Any
    ) -> NDArray[Any]: ...

    @abstractmethod
    def decision_function(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]: ...

    @abstractmethod
    def member_votes(self, table: Any, n_jobs: int | None) -> NDArray[Any]: ...

    @abstractmethod
    def member_outputs(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        """Return (n_rows, n_members), with a last axis for classes or for several outputs."""

    def leaves(self, table: Any, n_jobs: int | None) -> NDArray[np.intp]:
        """Return the node that each row reaches in each member."""
        raise ValueError("Only native stumps and trees have leaves. Ask each of estimators_.")

    @abstractmethod
    def out_of_bag(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        """Return the training rows' out-of-bag estimates, shaped as one member's output."""

    @abstractmethod
    def spread(self, table: Any, n_jobs: int | None) -> Spread:
        """Return the spread of a regression's members at each row, counting them alike."""

    @abstractmethod
    def out_of_bag_spread(self, table: Any, n_jobs: int | None) -> Spread:
        """Return the spread of the members that left each training row out."""

    def running_out_of_bag(self, prepared: Any, n_jobs: int | None) -> Iterator[_core.BlendSums]:
        """Yield the training rows' out-of-bag sums after each member, always as one object."""

        def predict(index: int) -> tuple[NDArray[np.intp], NDArray[Any] | None]:
            rows, predictor = self.left_out_rows(index), self.member_predictor(index, 1)
            return rows, predictor(take_rows(prepared, rows)) if rows.size else None

        sums = self._plain_sums(self.plan.n_rows)
        for index, (rows, values) in enumerate(map_in_threads(predict, range(len(self)), n_jobs)):
            if values is not None:
                sums.add(index, values[:, np.newaxis], rows)
            yield sums

    def _plain_sums(self, n_rows: int) -> _core.BlendSums:
        [width] = self.output_shape or (1,)
        sums = _core.BlendSums(_core.Blend(), len(self), n_rows, width, classify=False)
        sums.keep_squares()
        return sums

    @abstractmethod
    def feature_importances(self) -> NDArray[np.float64]: ...


def as_decision(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Give class scores scikit-learn's shape: for two classes, the second's lead."""
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


class LazySequence(Sequence[Any]):
    """A read-only sequence whose items are made when they are asked for."""

    def __init__(self, length: int, make_item: Callable[[int], Any]) -> None:
        self._positions = range(length)
        self._make_item = make_item

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._make_item(position) for position in self._positions[index]]
        return self._make_item(self._positions[index])

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)

    def __repr__(self) -> str:
        return f"<lazy sequence of {len(self)} items>"
