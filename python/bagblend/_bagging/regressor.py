"""The bag of regressors."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import get_tags

from bagblend._bagging.base import Bagging
from bagblend._bagging.intervals import predict_intervals
from bagblend._bagging.quantiles import predict_quantiles
from bagblend._bagging.sampling import Blocks
from bagblend._dask import per_partition
from bagblend._estimator import Regressor
from bagblend._execution import RandomState
from bagblend._learners import TreeRegressor, is_native
from bagblend._parameters import check_flag
from bagblend._scoring import Scoring
from bagblend.rules._outputs import Numbers, Outputs


class BaggingRegressor(Regressor, Bagging):
    """Regressors trained on random samples of the rows and columns, and averaged.

    Parameters
    ----------
    estimator : regressor, optional
        `TreeRegressor` by default. Native learners train in C++; any other scikit-learn-style
        regressor trains through joblib, on the same samples. Given several outputs, a native
        learner is fitted once for each, as in a bag of that output alone.
    n_estimators : int, default=100
        The number of members.
    max_samples : int or float, optional
        Draws per member: a count, or a multiple of the number of rows. By default, as many as rows.
    max_features : int or float, default=1.0
        Columns per member: a count, or a share. So 1 is one column, and 1.0 is all of them.
    bootstrap : bool, default=True
        Draw rows with replacement.
    bootstrap_features : bool, default=False
        Draw columns with replacement.
    sampling : "uniform" or Blocks, default="uniform"
        Draw single rows, or runs of consecutive rows for a time series.
    oob_score : bool, str or callable, default=False
        Score each row with the members that left it out. True is R². Also takes a scikit-learn
        metric's name, a scorer, or a function ``metric(y_true, y_pred)``.
    keep_targets : bool, default=False
        Keep the training targets in the leaves of native trees or stumps, for `predict_quantiles`.
    warm_start : bool, default=False
        Keep the fitted members and add to them. The result equals fitting all at once.
    n_jobs : int, optional
        None is every core for native learners, and joblib's default for others. It never changes
        a result.
    random_state : int, RandomState or Generator, optional
        Seeds the samples and the members. An integer gives the same bag as in C++.
    verbose : int, default=0
        Show a progress bar.

    Attributes
    ----------
    estimator_ : regressor
        The unfitted estimator of which the members are copies.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_columns,)
        Only if ``X`` had column names.
    oob_score_ : float
        Only with ``oob_score``. NaN if over half the weight has no estimate.
    oob_prediction_ : ndarray of shape (n_rows,) or (n_rows, n_outputs)
        Only with ``oob_score``. NaN for a row that no member left out.

    Examples
    --------
    >>> import bagblend as bb
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> bag = bb.BaggingRegressor(oob_score=True, random_state=0).fit(X, y)
    >>> round(bag.oob_score_, 1)
    0.4
    >>> bag.predict(X[:3]).shape
    (3,)
    """

    _default_estimator = TreeRegressor
    _oob_attribute = "oob_prediction_"

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 100,
        *,
        max_samples: int | float | None = None,
        max_features: int | float = 1.0,
        bootstrap: bool = True,
        bootstrap_features: bool = False,
        sampling: str | Blocks = "uniform",
        oob_score: bool | Scoring = False,
        keep_targets: bool = False,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        super().__init__(
            estimator,
            n_estimators,
            max_samples=max_samples,
            max_features=max_features,
            bootstrap=bootstrap,
            bootstrap_features=bootstrap_features,
            sampling=sampling,
            oob_score=oob_score,
            warm_start=warm_start,
            n_jobs=n_jobs,
            random_state=random_state,
            verbose=verbose,
        )
        self.keep_targets = keep_targets

    @per_partition
    def predict(self, X: Any, **params: Any) -> NDArray[np.float64]:
        """Return the members' mean prediction, or their blend after `fit_weights`.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The rows to predict.
        **params
            For the members' ``predict``.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_outputs)
        """
        return self._predict(self._members.predict_values, "predict", X, params)

    @per_partition
    def predict_members(self, X: Any) -> NDArray[np.float64]:
        """Return each member's prediction.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The rows to predict.

        Returns
        -------
        ndarray of shape (n_rows, n_members) or (n_rows, n_members, n_outputs)
        """
        return self._predict(self._members.member_outputs, "predict", X, {})

    @per_partition
    def predict_quantiles(self, X: Any, quantiles: ArrayLike) -> NDArray[np.float64]:
        """Return quantiles of each row's target, as in Meinshausen's quantile regression forest.

        Each training target is weighted by its share of the leaves that the row reaches. The bag
        must have been fitted with ``keep_targets=True``.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The rows to predict.
        quantiles : float or array-like of shape (n_quantiles,)
            From 0 to 1, in any order. A single number drops the result's last axis.

        Returns
        -------
        ndarray of shape (n_rows, n_quantiles) or (n_rows, n_outputs, n_quantiles)
            For each quantile, the smallest training target whose cumulative share reaches it.

        Examples
        --------
        >>> import bagblend as bb
        >>> X, y = [[0]] * 5 + [[1]] * 5, [1, 2, 3, 4, 5, 10, 20, 30, 40, 50]
        >>> bag = bb.BaggingRegressor(keep_targets=True, random_state=0).fit(X, y)
        >>> bag.predict_quantiles([[0], [1]], [0.05, 0.5, 0.95]).tolist()
        [[1.0, 3.0, 5.0], [10.0, 30.0, 50.0]]
        """
        return self._predict(partial(predict_quantiles, self._members, quantiles), "predict", X, {})

    @per_partition
    def predict_interval(self, X: Any, level: float = 0.9) -> NDArray[np.float64]:
        """Return intervals that are wider where the members disagree, with no refit.

        The bag must have been fitted with ``oob_score=True``, whose residuals set the widths.
        Coverage is an average over rows like the training rows, by their sample weights. The
        intervals lie around the plain average of the members, even after `fit_weights`.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The rows to predict.
        level : float, default=0.9
            The share of targets to cover, between 0 and 1.

        Returns
        -------
        ndarray of shape (n_rows, 2) or (n_rows, n_outputs, 2)
            The lower and upper ends.

        Examples
        --------
        >>> import bagblend as bb
        >>> from sklearn.datasets import load_diabetes
        >>> X, y = load_diabetes(return_X_y=True)
        >>> bag = bb.BaggingRegressor(oob_score=True, random_state=0).fit(X[:300], y[:300])
        >>> lower, upper = bag.predict_interval(X[300:]).T
        >>> round(float(((lower <= y[300:]) & (y[300:] <= upper)).mean()), 1)
        0.9
        """
        return self._predict(
            partial(predict_intervals, self._members, self._out_of_bag(), level), "predict", X, {}
        )

    def _member_outputs(self, X: Any) -> Outputs:
        if self._members.output_shape:
            raise ValueError("Weights are learned for one output. Fit a bag for each output.")
        return Numbers(self.predict_members(X), n_jobs=self.n_jobs)

    def _resolve_keep_targets(self, estimator: Any) -> bool:
        keep = check_flag("keep_targets", self.keep_targets)
        if keep and not is_native(estimator):
            raise ValueError(
                "keep_targets needs TreeRegressor or StumpRegressor from bagblend, not "
                f"{type(estimator).__name__}. Bag one of those, or use predict_interval."
            )
        return keep

    def _resolve_voting(self, estimator: Any) -> str:
        return "soft"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        member = get_tags(self._member_estimator()).regressor_tags
        tags.regressor_tags.poor_score = member is not None and member.poor_score
        return tags
