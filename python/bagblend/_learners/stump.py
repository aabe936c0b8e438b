"""Decision stumps: the one best split."""

from typing import Any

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
        "error" is the textbook stump, which makes the fewest mistakes.
    random_state : int, RandomState or Generator, optional
        Breaks ties between columns. A bag seeds its members itself.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_columns,)
        Only if ``X`` had column names.
    """

    def __init__(self, criterion: str = "gini", random_state: RandomState = None) -> None:
        self.criterion = criterion
        self.random_state = random_state

    def _core_learner(self) -> _core.Learner:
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
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_columns,)
        Only if ``X`` had column names.
    """

    def __init__(self, random_state: RandomState = None) -> None:
        self.random_state = random_state

    def _core_learner(self) -> _core.Learner:
        return _core.stump(criterion="squared_error")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags
