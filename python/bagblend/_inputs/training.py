"""The checked arguments of one call to ``fit``."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class TrainingData:
    """A table in the user's container, with what is known of its rows."""

    table: Any
    n_columns: int
    column_names: list[str]
    #: None for regression.
    classes: NDArray[Any] | None
    #: Positions in ``classes``, or regression targets.
    y: NDArray[Any]
    weights: NDArray[np.float64] | None
    groups: NDArray[np.int32] | None

    @property
    def output_shape(self) -> tuple[int, ...]:
        """(n_classes,), (n_outputs,) or (): the shape of an estimate for one row."""
        return tuple(self.y.shape[1:] if self.classes is None else self.classes.shape)

    def user_y(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Return these rows' targets, or their labels as the user wrote them."""
        y: NDArray[Any] = self.y[rows]
        return y if self.classes is None else self.classes.take(y)
