"""What a bag asks of its fitted members, whether they are native or another library's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._inputs.training import TrainingData


@dataclass(frozen=True)
class Order:
    """The members to train. Member t depends on the rest of the order and on t alone."""

    estimator: Any
    data: TrainingData
    sampling: _core.Sampling
    seed: int
    members: range
    voting: str
    #: For the members' ``fit``.
    params: Mapping[str, Any]


class MemberSet(Protocol):
    """Fitted members, their sampling plan and the way they combine. Never changed once made.

    A ``table`` has passed the bag's checks; ``params`` go to the members' predicting method.
    The methods named as those of the core's Bag return what those return.
    """

    @classmethod
    def train(
        cls,
        order: Order,
        earlier: Self | None,
        n_jobs: int | None,
        on_progress: Callable[[int], object] | None,
    ) -> Self:
        """Return the ``earlier`` members followed by those ordered, blended uniformly."""

    def __len__(self) -> int: ...

    @property
    def plan(self) -> _core.SamplingPlan: ...

    @property
    def blend(self) -> _core.Blend: ...

    @property
    def output_shape(self) -> tuple[int, ...]:
        """That of the `TrainingData`."""

    def with_blend(self, blend: _core.Blend) -> Self: ...

    def all_trained_on(self, data: TrainingData) -> bool:
        """Tell whether every member's sample came from these rows."""

    def estimators(self, template: Any, classes: NDArray[Any] | None) -> Sequence[Any]:
        """Return the members as fitted estimators like ``template``."""

    def predict_classes(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]: ...

    def predict_values(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]: ...

    def predict_probabilities(
        self, table: Any, n_jobs: int | None, **params: Any
    ) -> NDArray[Any]: ...

    def decision_function(self, table: Any, n_jobs: int | None, **params: Any) -> NDArray[Any]: ...

    def member_votes(self, table: Any, n_jobs: int | None) -> NDArray[Any]: ...

    def member_outputs(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        """Return (n_rows, n_members), with a last axis for classes or for several outputs."""

    def out_of_bag(self, table: Any, n_jobs: int | None) -> NDArray[Any]:
        """Return the training rows' out-of-bag estimates, shaped as one member's output."""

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
