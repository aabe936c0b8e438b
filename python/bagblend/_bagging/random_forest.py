"""Random forests, with scikit-learn's parameters."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from bagblend._bagging.forest import ForestClassifier, ForestRegressor
from bagblend._execution import RandomState
from bagblend._scoring import Scoring


class RandomForestClassifier(ForestClassifier):
    """Bagged trees that draw columns at each node (Breiman, 2001).

    It takes the parameters of scikit-learn's class, and has all that a `BaggingClassifier` has.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    criterion : {"gini", "entropy", "log_loss"}, default="gini"
        The impurity that splits lower. The last two are the same.
    max_depth : int, optional
        The most splits from the root to a leaf. By default, no limit.
    min_samples_split : int or float, default=2
        The fewest distinct rows that a node needs to be split. A float is a share of the rows.
    min_samples_leaf : int or float, default=1
        The fewest distinct rows in a leaf. A float is a share of the rows.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the sample's weight in a leaf.
    max_features : int, float, "sqrt", "log2" or None, default="sqrt"
        Columns that each node draws: a count, a share, or a function of their number.
    max_leaf_nodes : int, optional
        Grow each tree best split first, up to this many leaves.
    min_impurity_decrease : float, default=0.0
        The least decrease in impurity, times the node's share of the weight, worth a split.
    bootstrap : bool, default=True
        Give each tree rows drawn with replacement, instead of all rows.
    oob_score : bool, str or callable, default=False
        Score each row with the trees that left it out. True is accuracy. Also takes a
        scikit-learn metric's name, a scorer, or a function ``metric(y_true, y_pred)``.
    n_jobs : int, optional
        The number of threads; by default, every core. It never changes a result.
    random_state : int, RandomState or Generator, optional
        Seeds the samples and the trees.
    verbose : int, default=0
        Show a progress bar.
    warm_start : bool, default=False
        Keep the fitted trees and add to them. The result equals fitting all at once.
    class_weight : dict, "balanced" or "balanced_subsample", optional
        Multiplies ``sample_weight`` by class. "balanced" gives every class the same total weight,
        and "balanced_subsample" does so within each tree's sample.
    ccp_alpha : float, default=0.0
        Prune each subtree that lowers the impurity by less than this per leaf.
    max_samples : int or float, optional
        Draws per tree: a count, or a multiple of the number of rows. Needs ``bootstrap``.
    monotonic_cst : array-like of shape (n_columns,), optional
        1 where the probability of the second of two classes may only rise with a column, -1
        where it may only fall, and 0 elsewhere.

    Examples
    --------
    >>> import bagblend as bb
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> forest = bb.RandomForestClassifier(random_state=0).fit(X[::2], y[::2])
    >>> forest.score(X[1::2], y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Scoring = False,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Mapping[Any, float] | str | None = None,
        ccp_alpha: float = 0.0,
        max_samples: int | float | None = None,
        monotonic_cst: ArrayLike | None = None,
    ) -> None:
        self._store(locals())


class RandomForestRegressor(ForestRegressor):
    """Bagged trees that draw columns at each node (Breiman, 2001).

    It takes the parameters of scikit-learn's class, and has all that a `BaggingRegressor` has.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    criterion : {"squared_error", "friedman_mse", "poisson"}, default="squared_error"
        The impurity that splits lower.
    max_depth : int, optional
        The most splits from the root to a leaf. By default, no limit.
    min_samples_split : int or float, default=2
        The fewest distinct rows that a node needs to be split. A float is a share of the rows.
    min_samples_leaf : int or float, default=1
        The fewest distinct rows in a leaf. A float is a share of the rows.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the sample's weight in a leaf.
    max_features : int, float, "sqrt", "log2" or None, default=1.0
        Columns that each node draws: a count, a share, or a function of their number.
    max_leaf_nodes : int, optional
        Grow each tree best split first, up to this many leaves.
    min_impurity_decrease : float, default=0.0
        The least decrease in impurity, times the node's share of the weight, worth a split.
    bootstrap : bool, default=True
        Give each tree rows drawn with replacement, instead of all rows.
    oob_score : bool, str or callable, default=False
        Score each row with the trees that left it out. True is R². Also takes a
        scikit-learn metric's name, a scorer, or a function ``metric(y_true, y_pred)``.
    n_jobs : int, optional
        The number of threads; by default, every core. It never changes a result.
    random_state : int, RandomState or Generator, optional
        Seeds the samples and the trees.
    verbose : int, default=0
        Show a progress bar.
    warm_start : bool, default=False
        Keep the fitted trees and add to them. The result equals fitting all at once.
    ccp_alpha : float, default=0.0
        Prune each subtree that lowers the impurity by less than this per leaf.
    max_samples : int or float, optional
        Draws per tree: a count, or a multiple of the number of rows. Needs ``bootstrap``.
    monotonic_cst : array-like of shape (n_columns,), optional
        1 where the prediction may only rise with a column, -1
        where it may only fall, and 0 elsewhere.
    keep_targets : bool, default=False
        Keep the training targets in the leaves, for `predict_quantiles`.

    Examples
    --------
    >>> import bagblend as bb
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> forest = bb.RandomForestRegressor(random_state=0).fit(X[::2], y[::2])
    >>> forest.score(X[1::2], y[1::2]) > 0.25
    True
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Scoring = False,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: int | float | None = None,
        monotonic_cst: ArrayLike | None = None,
        keep_targets: bool = False,
    ) -> None:
        self._store(locals())
