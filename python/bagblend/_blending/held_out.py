"""What a blender knows of its held-out rows, apart from the members' outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bagblend._blending.splits import Split
from bagblend._inputs.training import TrainingData
from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import Floats, Outputs, Rows

# With fewer splits than this, they are too coarse for the rule's own cross-validation.
_MIN_SHARED_FOLDS = 3


@dataclass(frozen=True, eq=False)
class HeldOutTargets:
    """The rows in rising order; one that several splits hold out is listed once for each."""

    positions: Rows
    #: Numbers, or positions among the classes.
    target: NDArray[Any]
    weights: Floats | None
    #: What must stay together when the rule cross-validates inside these rows.
    groups: Rows

    @classmethod
    def of(cls, splits: Sequence[Split], data: TrainingData) -> Self:
        by_split = np.concatenate([np.arange(0), *(split.held_out for split in splits)])
        order = np.argsort(by_split, kind="stable")
        positions = by_split[order]
        groups: Rows
        if len(splits) >= _MIN_SHARED_FOLDS and np.diff(positions).all():
            # The user's own folds, which know about time and groups.
            sizes = [len(split.held_out) for split in splits]
            groups = np.repeat(np.arange(len(splits)), sizes)[order]
        else:
            groups = positions if data.groups is None else data.groups[positions]
        weights = None if data.weights is None else data.weights[positions]
        return cls(positions, data.y[positions], weights, groups)

    def with_outputs(self, outputs: Outputs, classes: NDArray[Any] | None, X: Any) -> HeldOut:
        """Return the rows as a rule learns from them."""
        y = self.target if classes is None else classes[self.target]
        return HeldOut(outputs, self.target, y, X, self.weights, self.groups)
