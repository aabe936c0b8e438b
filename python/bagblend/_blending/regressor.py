"""The blender for numbers."""

from typing import Any

from sklearn.base import is_classifier

from bagblend._blending.base import Blender
from bagblend._blending.default_members import default_regressors
from bagblend._blending.members import Response
from bagblend._dask import per_partition
from bagblend._estimator import Regressor
from bagblend._execution import RandomState
from bagblend._scoring import Scoring
from bagblend.rules import Rule
from bagblend.rules._outputs import Floats


class BlendingRegressor(Regressor, Blender):
    """Combines different regressors by a rule learned from their held-out predictions.

    Parameters
    ----------
    estimators : list of (str, estimator), optional
        The members, by name; "drop" in place of an estimator leaves it out. By default a forest,
        a booster and a linear model, which take a raw table: see `default_estimators`.
    rule : str or rule, default="linear"
        "best", "uniform", "linear", "greedy", "conditional", "stack", or an object from
        `bagblend.rules`.
    cv : int, float, splitter or "prefit", default=5
        A number of folds or a hold-out fraction, shuffled; any scikit-learn splitter or list of
        splits; or "prefit" for members that were fitted on other rows.
        With a number of folds, a bag's out-of-bag estimates take the place of its folds.
    refit : bool, default=True
        Train each member again on all rows. Otherwise its models from the splits are averaged,
        as they always are for a booster that stops early by the held-out rows.
    scoring : str, scorer or function, optional
        A scikit-learn metric's name, a scorer, or ``metric(y_true, y_pred)``. It scores the
        members and the blend, and a "linear", "best" or "greedy" rule with no metric of its own
        optimises it. By default the negated mean squared error.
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
    rule_ : rule
        The fitted rule.
    weights_ : ndarray of shape (n_members,), or None for a stack
    member_scores_ : ndarray of shape (n_members,)
        Scores on the held-out rows; higher is better. NaN if the rule needed no such rows.
    oof_predictions_ : ndarray of shape (n_held_out, n_members)
        The held-out predictions.
    oof_blend_ : ndarray of shape (n_held_out,)
        The blend's predictions for those rows, each by a rule fitted without it.
    oof_rows_ : ndarray of shape (n_held_out,)
        The row of ``X`` that each belongs to, in rising order.
    estimators_ : list
        The fitted members; a list of models for one that keeps those of several splits.
    named_estimators_ : Bunch
        The same by name.

    Examples
    --------
    >>> import bagblend as bb
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = load_diabetes(return_X_y=True)
    >>> members = [("line", LinearRegression()), ("trees", bb.BaggingRegressor())]
    >>> blend = bb.BlendingRegressor(members, random_state=0).fit(X, y)
    >>> blend.oof_predictions_.shape
    (442, 2)
    """

    def __init__(
        self,
        estimators: Any = None,
        rule: str | Rule = "linear",
        *,
        cv: Any = 5,
        refit: bool = True,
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
        >>> [name for name, _ in bb.BlendingRegressor.default_estimators()]
        ['forest', 'booster', 'linear']
        """
        return default_regressors()

    @per_partition
    def predict_members(self, X: Any) -> Floats:
        """Return every member's prediction: (n_rows, n_members)."""
        return self._member_outputs(X)

    def _responses(self, estimators: dict[str, Any]) -> dict[str, Response]:
        for name, estimator in estimators.items():
            if hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator):
                raise ValueError(f"The member {name!r} is a classifier. Use BlendingClassifier.")
        return dict.fromkeys(estimators, "values")
