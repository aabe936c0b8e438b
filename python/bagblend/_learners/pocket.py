"""The pocket perceptron."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend import _core
from bagblend._dask import per_partition
from bagblend._estimator import Classifier
from bagblend._execution import RandomState
from bagblend._learners.base import NativeLearner
from bagblend._parameters import check_count, check_flag


class PocketClassifier(Classifier, NativeLearner):
    """A perceptron that keeps the weights with the fewest mistakes that it met.

    From zero, each update corrects one of the current mistakes, drawn at random. With several
    classes there is one vector per class, and the highest score wins.

    Parameters
    ----------
    max_updates : int, default=1000
        The most updates to make. Training stops sooner if no mistake is left.
    standardize : bool, default=True
        Train on standardised columns. ``coef_`` is in the units of ``X`` either way.
    fit_intercept : bool, default=True
        Learn an intercept. Without one, the boundary passes through the origin.
    random_state : int, RandomState or Generator, optional
        Decides which mistakes are drawn. A bag seeds its members itself.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    n_features_in_ : int
        The number of columns of ``X``.
    feature_names_in_ : ndarray of shape (n_columns,)
        Only if ``X`` had column names.

    Examples
    --------
    >>> import bagblend as bb
    >>> pocket = bb.PocketClassifier(random_state=0).fit([[0], [1], [4], [5]], [0, 0, 1, 1])
    >>> pocket.predict([[-1], [6]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        max_updates: int = 1000,
        standardize: bool = True,
        fit_intercept: bool = True,
        random_state: RandomState = None,
    ) -> None:
        self.max_updates = max_updates
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.random_state = random_state

    def _core_learner(self, classes: NDArray[Any] | None = None) -> _core.Learner:
        return _core.pocket(
            max_updates=check_count("max_updates", self.max_updates),
            standardize=check_flag("standardize", self.standardize),
            fit_intercept=check_flag("fit_intercept", self.fit_intercept),
        )

    @property
    def coef_(self) -> NDArray[np.float64]:
        """Weights of shape (1, n_columns) for two classes, else (n_classes, n_columns)."""
        return _core.describe_pocket(self._bag, 0)[0]

    @property
    def intercept_(self) -> NDArray[np.float64]:
        """Intercepts of shape (1,) for two classes, else (n_classes,)."""
        return _core.describe_pocket(self._bag, 0)[1]

    @per_partition
    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Return ``X @ coef_.T + intercept_``.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The rows to score.

        Returns
        -------
        ndarray of shape (n_rows,) for two classes, else (n_rows, n_classes)
            With two classes, a positive score means ``classes_[1]``.

        Examples
        --------
        >>> import bagblend as bb
        >>> pocket = bb.PocketClassifier(random_state=0).fit([[0], [1], [4], [5]], [0, 0, 1, 1])
        >>> (pocket.decision_function([[-1], [6]]) > 0).tolist()
        [False, True]
        """
        margins = self._run(partial(_core.pocket_margins, self._bag, 0), X)
        return margins[:, 0] if margins.shape[1] == 1 else margins
