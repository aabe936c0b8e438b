"""The blender for classes."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_regressor

from bagblend._blending.base import Blender
from bagblend._blending.team import Reader
from bagblend._dask import per_partition
from bagblend._estimator import Classifier
from bagblend._execution import RandomState
from bagblend._inputs import label_codes
from bagblend._inputs.training import TrainingData
from bagblend._parameters import check_choice
from bagblend.rules import Rule, Votes
from bagblend.rules._outputs import Floats, Outputs


class BlendingClassifier(Classifier, Blender):
    """Combines different classifiers by a rule learned from their held-out predictions.

    Parameters
    ----------
    estimators : list of (str, estimator)
        The members, by name.
    rule : str or rule, default="linear"
        "best", "uniform", "linear", "greedy", "conditional", "stack", or an object from
        `bagblend.rules`.
    cv : int, float, splitter or "prefit", default=5
        A number of folds or a hold-out fraction, shuffled and stratified; any scikit-learn
        splitter or list of splits; or "prefit" for members that were fitted on other rows.
    refit : bool, default=True
        Train each member again on all rows. Otherwise its models from the splits are averaged.
    voting : {"auto", "soft", "hard"}, default="auto"
        Blend probabilities or votes. "auto" takes probabilities if any member has them, and a
        member without gives 1 to the class that it predicts.
    scoring : str or scorer, optional
        The metric of ``member_scores_`` and `summary`, and of a "best" or "greedy" rule that has
        none of its own. By default log loss, or accuracy for votes.
    n_jobs : int, optional
        Parallel fits, as in joblib.
    random_state : int, RandomState or Generator, optional
        Seeds the folds, and the members whose own ``random_state`` is None.
    verbose : int, default=0
        Show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    rule_ : rule
        The fitted rule.
    weights_ : ndarray of shape (n_members,), or None for a stack
    member_scores_ : ndarray of shape (n_members,)
        Scores on the held-out rows; higher is better. NaN if the rule needed no such rows.
    oof_predictions_ : ndarray of shape (n_held_out, n_members, n_classes)
        The held-out probabilities; under hard voting, (n_held_out, n_members) labels.
    oof_rows_ : ndarray of shape (n_held_out,)
        The row of ``X`` that each belongs to, in rising order.
    estimators_ : list
        The fitted members; with ``refit=False`` and several splits, a list of models for each.
    named_estimators_ : Bunch
        The same by name.
    """

    def __init__(
        self,
        estimators: Any,
        rule: str | Rule = "linear",
        *,
        cv: Any = 5,
        refit: bool = True,
        voting: str = "auto",
        scoring: Any = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self.estimators = estimators
        self.rule = rule
        self.cv = cv
        self.refit = refit
        self.voting = voting
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @per_partition
    def predict_proba(self, X: Any) -> Floats:
        """Return the blend's probabilities: (n_rows, n_classes)."""
        return self._estimate(X)

    @per_partition
    def predict_members(self, X: Any) -> NDArray[Any]:
        """Return (n_rows, n_members, n_classes) probabilities, or (n_rows, n_members) votes."""
        return self._member_outputs(X)

    def _reader(self, members: dict[str, Any], data: TrainingData) -> Reader:
        voting = check_choice("voting", self.voting, ("auto", "soft", "hard"))
        for name, member in members.items():
            if hasattr(member, "__sklearn_tags__") and is_regressor(member):
                raise ValueError(f"The member {name!r} is a regressor. Use BlendingRegressor.")
        voters = [name for name, member in members.items() if not hasattr(member, "predict_proba")]
        if voting == "soft" and voters:
            raise ValueError(
                f"voting='soft' needs predict_proba, which the member {voters[0]!r} lacks. "
                "Use voting='auto' or 'hard'."
            )
        return Reader(data.classes, hard=voting == "hard" or len(voters) == len(members))

    def _with_classes_of(self, members: dict[str, Any], data: TrainingData) -> TrainingData:
        seen = classes = np.asarray(data.classes)
        for name, member in members.items():
            own = np.asarray(getattr(member, "classes_", seen))
            if isinstance(own[0], str) != isinstance(seen[0], str):
                raise ValueError(
                    f"The member {name!r} knows the labels {own}, but y holds {seen}. "
                    "Give y in the members' labels."
                )
            if not set(own.tolist()) <= set(classes.tolist()):
                classes = np.union1d(classes, own)
        return replace(data, classes=classes, y=label_codes(seen, classes)[data.y])

    def _shown(self, outputs: Outputs) -> NDArray[Any]:
        return outputs.classes[outputs.values] if isinstance(outputs, Votes) else outputs.values
