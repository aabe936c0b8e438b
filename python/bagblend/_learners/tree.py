"""Exact decision trees."""

from typing import Any, ClassVar

from bagblend import _core
from bagblend._estimator import Regressor
from bagblend._execution import RandomState
from bagblend._learners.splitting import SplittingClassifier, SplittingLearner
from bagblend._parameters import check_choice, check_count, check_count_or_fraction


class _Tree(SplittingLearner):
    _criteria: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        criterion: str,
        max_depth: int | None,
        min_samples_split: int | float,
        min_samples_leaf: int | float,
        max_features: int | float | str | None,
        random_state: RandomState,
    ) -> None:
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.random_state = random_state

    def _core_learner(self) -> _core.Learner:
        max_features: Any = self.max_features
        if isinstance(max_features, str):
            check_choice("max_features", max_features, ("sqrt", "log2"))
        elif max_features is not None:
            max_features = check_count_or_fraction("max_features", max_features)
        return _core.tree(
            criterion=check_choice("criterion", self.criterion, self._criteria),
            max_depth=None if self.max_depth is None else check_count("max_depth", self.max_depth),
            min_samples_split=check_count_or_fraction(
                "min_samples_split", self.min_samples_split, least=2
            ),
            min_samples_leaf=check_count_or_fraction("min_samples_leaf", self.min_samples_leaf),
            max_features=max_features,
        )


class TreeClassifier(SplittingClassifier, _Tree):
    """A decision tree in which each split is the best among the columns considered.

    Parameters
    ----------
    criterion : {"gini", "entropy"}, default="gini"
    max_depth : int, optional
    min_samples_split : int or float, default=2
        The fewest rows that a node needs to be split. A float is a share of the training rows.
        In a bag, a row counts as often as it was drawn.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf, counted in the same way.
    max_features : int, float, "sqrt" or "log2", optional
        How many columns each node draws; more are drawn if those cannot split. "sqrt" in a bag
        makes a random forest.
    random_state : int, RandomState or Generator, optional
        Draws the columns and breaks ties between them. A bag seeds its members itself.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_columns,)
        Only if ``X`` had column names.
    """

    _criteria = ("gini", "entropy")

    def __init__(
        self,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        max_features: int | float | str | None = None,
        random_state: RandomState = None,
    ) -> None:
        super().__init__(
            criterion, max_depth, min_samples_split, min_samples_leaf, max_features, random_state
        )


class TreeRegressor(Regressor, _Tree):
    """A regression tree in which each split is the best among the columns considered.

    Parameters
    ----------
    criterion : {"squared_error"}, default="squared_error"
    max_depth, min_samples_split, min_samples_leaf, max_features, random_state
        As in `TreeClassifier`.

    Attributes
    ----------
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_columns,)
        Only if ``X`` had column names.
    """

    _criteria = ("squared_error",)

    def __init__(
        self,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        max_features: int | float | str | None = None,
        random_state: RandomState = None,
    ) -> None:
        super().__init__(
            criterion, max_depth, min_samples_split, min_samples_leaf, max_features, random_state
        )
