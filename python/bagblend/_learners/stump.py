"""Decision stumps: the one best split."""

from typing import Any

from numpy.typing import NDArray

from bagblend import _core
from bagblend._estimator import Regressor
from bagblend._execution import RandomState
from bagblend._learners.splitting import SplittingClassifier, SplittingLearner
from bagblend._parameters import check_choice


class StumpClassifier(SplittingClassifier):
    """The best single split over all columns and thresholds, for two or more classes.

    Parameters
    ----------
    criterion : {"gini", "entropy", "error"}, default="gini"
        The impurity that the split decreases. "error" is the textbook stump, which makes the
        fewest mistakes.
    random_state : int, RandomState or Generator, optional
        Breaks ties between columns. A bag seeds its members itself.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    feature_importances_ : ndarray of shape (n_columns,)
        Each column's share of the decrease in impurity.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_columns,)
        Only if ``X`` had column names.

    Examples
    --------
    >>> import bagblend as bb
    >>> stump = bb.StumpClassifier().fit([[1], [2], [3], [4]], ["no", "no", "yes", "yes"])
    >>> print(stump.to_text())
    if x[0] <= 2.5:
        'no' (1)
    else:
        'yes' (1)
    """

    def __init__(self, criterion: str = "gini", random_state: RandomState = None) -> None:
        self.criterion = criterion
        self.random_state = random_state

    def _core_learner(self, classes: NDArray[Any] | None = None) -> _core.Learner:
        criteria = ("gini", "entropy", "error")
        return _core.stump(criterion=check_choice("criterion", self.criterion, criteria))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags


class StumpRegressor(Regressor, SplittingLearner):
    """The single split with the least squared error.

    Parameters
    ----------
    random_state : int, RandomState or Generator, optional
        Breaks ties between columns. A bag seeds its members itself.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_columns,)
        Each column's share of the decrease in impurity.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_columns,)
        Only if ``X`` had column names.

    Examples
    --------
    >>> import bagblend as bb
    >>> bb.StumpRegressor().fit([[1], [2], [3], [4]], [1.0, 2.0, 8.0, 9.0]).predict([[0], [5]])
    array([1.5, 8.5])
    """

    def __init__(self, random_state: RandomState = None) -> None:
        self.random_state = random_state

    def _core_learner(self, classes: NDArray[Any] | None = None) -> _core.Learner:
        return _core.stump(criterion="squared_error")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags
