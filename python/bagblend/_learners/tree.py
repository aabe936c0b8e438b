"""Exact decision trees."""

from collections.abc import Mapping
from typing import Any, ClassVar

from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Bunch

from bagblend import _core
from bagblend._dask import in_memory
from bagblend._estimator import Regressor
from bagblend._execution import RandomState
from bagblend._learners.pruning import pruning_path
from bagblend._learners.splitting import SplittingClassifier, SplittingLearner
from bagblend._learners.tree_parameters import core_tree, from_saved


class _Tree(SplittingLearner):
    _criteria: ClassVar[tuple[str, ...]]
    # Whether a row counts toward the min_samples limits as often as a bag drew it, or once.
    _count_repeats = True

    @in_memory
    def cost_complexity_pruning_path(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Bunch:
        """Grow an unpruned copy of this tree, and find where ``ccp_alpha`` starts to change it.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The features.
        y : array-like of shape (n_rows,)
            The labels or targets.
        sample_weight : array-like of shape (n_rows,), optional
            Real weights, none negative.

        Returns
        -------
        Bunch
            ``ccp_alphas`` holds 0 and then each value at which a branch is pruned, ascending.
            ``impurities`` holds the leaves' total impurity from each of those on.

        Examples
        --------
        >>> import bagblend as bb
        >>> X, y = [[1], [2], [3], [4]], [0.0, 2.0, 8.0, 8.0]
        >>> bb.TreeRegressor().cost_complexity_pruning_path(X, y).ccp_alphas.tolist()
        [0.0, 0.5, 12.25]
        """
        tree = self._unfitted_copy().set_params(ccp_alpha=0.0)
        if tree.criterion == "poisson" or tree.monotonic_cst is not None:
            raise ValueError(
                "A tree with criterion='poisson' or monotonic_cst does not keep the impurities "
                "that a pruning path needs. ccp_alpha still prunes it: search a grid of values."
            )
        alphas, impurities = pruning_path(tree.fit(X, y, sample_weight).tree_)
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    def _core_learner(self, classes: NDArray[Any] | None = None) -> _core.Learner:
        return core_tree(vars(self), self._criteria, classes, self._count_repeats)

    def _restore_parameters(self, saved: Mapping[str, Any], classes: NDArray[Any] | None) -> None:
        super()._restore_parameters(from_saved(saved, classes), classes)


class TreeClassifier(SplittingClassifier, _Tree):
    """A decision tree in which each split is the best among the columns considered.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss"}, default="gini"
        The impurity that splits decrease. "log_loss" is the same as "entropy", which is in bits.
    max_depth : int, optional
        The most splits on a path from the root to a leaf.
    min_samples_split : int or float, default=2
        The fewest rows that a node needs to be split. A float is a share of the training rows.
        In a bag, a row counts as often as it was drawn.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf, counted in the same way.
    max_features : int, float, "sqrt" or "log2", optional
        How many columns each node draws; more are drawn if those cannot split. "sqrt" in a bag
        makes a random forest.
    random_state : int, RandomState or Generator, optional
        Draws columns and random thresholds, and breaks ties between columns. A bag seeds its
        members itself.
    splitter : {"best", "random"}, default="best"
        "random" tries one threshold per column, drawn between the column's extremes in the node.
        In a bag, that makes extra trees.
    class_weight : dict or "balanced", optional
        Multiplies the weights of each label's rows; a label that is left out has weight 1.
        "balanced" gives every class the same total. In a bag, each member balances its own sample.
    max_leaf_nodes : int, optional
        The most leaves. The leaf whose split decreases the impurity most is split first.
    min_impurity_decrease : float, default=0.0
        A split must decrease the impurity by this much, where each node's impurity counts by its
        share of the tree's weight.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the tree's weight in a leaf; at most 0.5.
    ccp_alpha : float, default=0.0
        Prunes the grown tree to the one with the least ``impurity + ccp_alpha * leaves``.
    monotonic_cst : array-like of shape (n_columns,), optional
        For two classes: 1 if the probability of the second must never fall as the column's value
        grows, -1 if it must never rise, and 0 for no constraint.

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
    >>> tree = bb.TreeClassifier().fit([[1], [2], [3], [4]], ["no", "no", "yes", "no"])
    >>> tree.predict([[2.9], [5]]).tolist()
    ['yes', 'no']
    >>> tree.get_n_leaves()
    3
    """

    _criteria = ("gini", "entropy", "log_loss")

    def __init__(
        self,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        max_features: int | float | str | None = None,
        random_state: RandomState = None,
        splitter: str = "best",
        class_weight: Mapping[Any, float] | str | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        min_weight_fraction_leaf: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: ArrayLike | None = None,
    ) -> None:
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.random_state = random_state
        self.splitter = splitter
        self.class_weight = class_weight
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.ccp_alpha = ccp_alpha
        self.monotonic_cst = monotonic_cst


class TreeRegressor(Regressor, _Tree):
    """A regression tree in which each split is the best among the columns considered.

    Parameters
    ----------
    criterion : {"squared_error", "friedman_mse", "poisson"}, default="squared_error"
        The impurity that splits decrease. "friedman_mse" is the same as "squared_error".
        "poisson" is half the Poisson deviance, for counts and rates: targets must not be negative,
        and no split leaves a side whose targets are all 0.
    max_depth : int, optional
        The most splits on a path from the root to a leaf.
    min_samples_split : int or float, default=2
        The fewest rows that a node needs to be split. A float is a share of the training rows.
        In a bag, a row counts as often as it was drawn.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf, counted in the same way.
    max_features : int, float, "sqrt" or "log2", optional
        How many columns each node draws; more are drawn if those cannot split. "sqrt" in a bag
        makes a random forest.
    random_state : int, RandomState or Generator, optional
        Draws columns and random thresholds, and breaks ties between columns. A bag seeds its
        members itself.
    splitter : {"best", "random"}, default="best"
        "random" tries one threshold per column, drawn between the column's extremes in the node.
        In a bag, that makes extra trees.
    max_leaf_nodes : int, optional
        The most leaves. The leaf whose split decreases the impurity most is split first.
    min_impurity_decrease : float, default=0.0
        A split must decrease the impurity by this much, where each node's impurity counts by its
        share of the tree's weight.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the tree's weight in a leaf; at most 0.5.
    ccp_alpha : float, default=0.0
        Prunes the grown tree to the one with the least ``impurity + ccp_alpha * leaves``.
    monotonic_cst : array-like of shape (n_columns,), optional
        1 if the estimate must never fall as the column's value grows, -1 if it must never rise,
        and 0 for no constraint.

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
    >>> X, y = [[1], [2], [3], [4]], [1.0, 3.0, 2.0, 6.0]
    >>> bb.TreeRegressor().fit(X, y).predict(X)
    array([1., 3., 2., 6.])
    >>> bb.TreeRegressor(monotonic_cst=[1]).fit(X, y).predict(X)
    array([1. , 2.5, 2.5, 6. ])
    """

    _criteria = ("squared_error", "friedman_mse", "poisson")

    def __init__(
        self,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        max_features: int | float | str | None = None,
        random_state: RandomState = None,
        splitter: str = "best",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        min_weight_fraction_leaf: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: ArrayLike | None = None,
    ) -> None:
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.random_state = random_state
        self.splitter = splitter
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.ccp_alpha = ccp_alpha
        self.monotonic_cst = monotonic_cst
