"""The blender for numbers."""

from typing import Any

from sklearn.base import is_classifier

from bagblend._blending.base import Blender
from bagblend._blending.team import Reader
from bagblend._dask import per_partition
from bagblend._estimator import Regressor
from bagblend._execution import RandomState
from bagblend._inputs.training import TrainingData
from bagblend.rules import Rule
from bagblend.rules._outputs import Floats


class BlendingRegressor(Regressor, Blender):
    """Combines different regressors by a rule learned from their held-out predictions.

    The parameters and attributes are those of `BlendingClassifier`, less ``voting`` and
    ``classes_``. The default metric is the negated mean squared error, and ``oof_predictions_``
    has shape (n_held_out, n_members).
    """

    def __init__(
        self,
        estimators: Any,
        rule: str | Rule = "linear",
        *,
        cv: Any = 5,
        refit: bool = True,
        scoring: Any = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self.estimators = estimators
        self.rule = rule
        self.cv = cv
        self.refit = refit
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @per_partition
    def predict_members(self, X: Any) -> Floats:
        """Return every member's prediction: (n_rows, n_members)."""
        return self._member_outputs(X)

    def _reader(self, members: dict[str, Any], data: TrainingData) -> Reader:
        for name, member in members.items():
            if hasattr(member, "__sklearn_tags__") and is_classifier(member):
                raise ValueError(f"The member {name!r} is a classifier. Use BlendingClassifier.")
        return Reader(classes=None, hard=False)
