"""The blender for classes."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_regressor

from bagblend._blending.base import Blender
from bagblend._blending.default_members import default_classifiers
from bagblend._blending.members import Response
from bagblend._dask import per_partition
from bagblend._estimator import Classifier
from bagblend._execution import RandomState
from bagblend._inputs import label_codes
from bagblend._inputs.training import TrainingData
from bagblend._parameters import check_choice
from bagblend._scoring import Scoring
from bagblend.rules import Rule, Votes
from bagblend.rules._outputs import Floats, Outputs


class BlendingClassifier(Classifier, Blender):
    """Combines different classifiers by a rule learned from their held-out predictions.

    Parameters
    ----------
    estimators : list of (str, estimator), optional
        The members, by name; "drop" in place of an estimator leaves it out. By default a forest,
        a booster and a linear model, which take a raw table: see `default_estimators`.
    rule : str or rule, default="linear"
        "best", "uniform", "linear", "greedy", "conditional", "stack", or an object from
        `bagblend.rules`.
    cv : int, float, splitter or "prefit", default=5
        A number of folds or a hold-out fraction, shuffled and stratified; any scikit-learn
        splitter or list of splits; or "prefit" for members that were fitted on other rows.
        With a number of folds, a bag's out-of-bag estimates take the place of its folds.
    refit : bool, default=True
        Train each member again on all rows. Otherwise its models from the splits are averaged,
        as they always are for a booster that stops early by the held-out rows.
    voting : {"auto", "soft", "hard"}, default="auto"
        Blend probabilities or votes. A member's decision scores are turned into probabilities.
        "auto" takes probabilities if any member has either, and a member with neither gives 1 to
        the class that it predicts.
    scoring : str, scorer or function, optional
        A scikit-learn metric's name, a scorer, or ``metric(y_true, y_pred)``. It scores the
        members and the blend, and a "linear", "best" or "greedy" rule with no metric of its own
        optimises it. By default log loss, or accuracy for votes.
    warm_start : bool, default=False
        Keep the members of the last fit whose names and parameters are unchanged, and train only
        the others. The data and the splits must be the same. The result equals a fresh fit.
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
    oof_blend_ : ndarray of shape (n_held_out, n_classes)
        The blend's probabilities for those rows, each by a rule fitted without it.
    oof_rows_ : ndarray of shape (n_held_out,)
        The row of ``X`` that each belongs to, in rising order.
    estimators_ : list
        The fitted members; a list of models for one that keeps those of several splits.
    named_estimators_ : Bunch
        The same by name.

    Examples
    --------
    >>> import bagblend as bb
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> members = [("bayes", GaussianNB()), ("trees", bb.BaggingClassifier())]
    >>> blend = bb.BlendingClassifier(members, random_state=0).fit(X, y)
    >>> blend.predict(X[[0, 50, 100]])
    array([0, 1, 2])
    """

    def __init__(
        self,
        estimators: Any = None,
        rule: str | Rule = "linear",
        *,
        cv: Any = 5,
        refit: bool = True,
        voting: str = "auto",
        scoring: Scoring | None = None,
        warm_start: bool = False,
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
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @staticmethod
    def default_estimators() -> list[tuple[str, Any]]:
        """Return new copies of the members that ``estimators=None`` stands for.

        Returns
        -------
        list of (str, estimator)

        Examples
        --------
        >>> import bagblend as bb
        >>> [name for name, _ in bb.BlendingClassifier.default_estimators()]
        ['forest', 'booster', 'linear']
        """
        return default_classifiers()

    @per_partition
    def predict_proba(self, X: Any) -> Floats:
        """Return the blend's probabilities: (n_rows, n_classes)."""
        return self._estimate(X)

    @per_partition
    def predict_members(self, X: Any) -> NDArray[Any]:
        """Return (n_rows, n_members, n_classes) probabilities, or (n_rows, n_members) votes."""
        return self._member_outputs(X)

    def _responses(self, estimators: dict[str, Any]) -> dict[str, Response]:
        voting = check_choice("voting", self.voting, ("auto", "soft", "hard"))
        responses: dict[str, Response] = {}
        voters = []
        for name, estimator in estimators.items():
            if hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator):
                raise ValueError(f"The member {name!r} is a regressor. Use BlendingRegressor.")
            responses[name] = "probabilities"
            if not hasattr(estimator, "predict_proba"):
                if hasattr(estimator, "decision_function"):
                    responses[name] = "scores"
                else:
                    voters.append(name)
        if voting == "soft" and voters:
            raise ValueError(
                "voting='soft' needs predict_proba or decision_function, which the member "
                f"{voters[0]!r} lacks. Use voting='auto' or 'hard'."
            )
        hard = voting == "hard" or len(voters) == len(estimators)
        return dict.fromkeys(estimators, "votes") if hard else responses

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
