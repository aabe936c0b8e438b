"""The bag of classifiers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import get_tags

from bagblend._bagging.base import Bagging
from bagblend._bagging.sampling import Blocks
from bagblend._dask import per_partition
from bagblend._estimator import Classifier, log_of
from bagblend._execution import RandomState
from bagblend._learners import TreeClassifier
from bagblend._parameters import check_choice
from bagblend._scoring import Scoring
from bagblend.rules._outputs import Outputs, Probabilities, Votes


class BaggingClassifier(Classifier, Bagging):
    """Classifiers trained on random samples of the rows and columns, and combined by vote.

    Parameters
    ----------
    estimator : classifier, optional
        `TreeClassifier` by default. Native learners train in C++; any other scikit-learn-style
        classifier trains through joblib, on the same samples.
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
    sampling : {"uniform", "stratified", "balanced"} or Blocks, default="uniform"
        "stratified" keeps the classes' shares in every sample. "balanced" draws equally from each
        class: the smallest class's size, unless ``max_samples`` gives the total.
    voting : {"auto", "soft", "hard"}, default="auto"
        Average probabilities ("soft") or count votes ("hard"). "auto" is soft if members have
        probabilities. A tie goes to the first class.
    oob_score : bool, str or callable, default=False
        Score each row with the members that left it out. True is accuracy. A scikit-learn metric's
        name, such as "roc_auc", or a scorer gets probabilities if it needs them. A function
        ``metric(y_true, y_pred)`` gets labels.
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
    estimator_ : classifier
        The unfitted estimator of which the members are copies.
    classes_ : ndarray of shape (n_classes,)
    n_classes_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_columns,)
        Only if ``X`` had column names.
    oob_score_ : float
        Only with ``oob_score``. NaN if a whole class, or over half the weight, has no estimate.
    oob_decision_function_ : ndarray of shape (n_rows, n_classes)
        Only with ``oob_score``. Out-of-bag probabilities; NaN for a row that no member left out.

    Examples
    --------
    >>> import bagblend as bb
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> bag = bb.BaggingClassifier(oob_score="roc_auc", random_state=0).fit(X, y)
    >>> round(bag.oob_score_, 2)
    0.99
    >>> bag.predict_proba(X[:3]).shape
    (3, 2)
    """

    _default_estimator = TreeClassifier
    _oob_attribute = "oob_decision_function_"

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
        voting: str = "auto",
        oob_score: bool | Scoring = False,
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
        self.voting = voting

    @per_partition
    def predict(self, X: Any, **params: Any) -> NDArray[Any]:
        """Predict the class that `predict_proba` puts first.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The rows to predict.
        **params
            For the members' predicting method.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        codes = self._predict(self._members.predict_classes, "predict", X, params)
        return self.classes_.take(codes)

    @per_partition
    def predict_proba(self, X: Any, **params: Any) -> NDArray[np.float64]:
        """Return the members' mean probabilities, or under hard voting their vote shares.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The rows to predict.
        **params
            For the members' predicting method.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
        """
        return self._predict(self._members.predict_probabilities, "predict_proba", X, params)

    @per_partition
    def predict_log_proba(self, X: Any, **params: Any) -> NDArray[np.float64]:
        """Return the logarithm of `predict_proba`.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The rows to predict.
        **params
            For the members' predicting method.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
        """
        return log_of(self.predict_proba(X, **params))

    @per_partition
    def decision_function(self, X: Any, **params: Any) -> NDArray[np.float64]:
        """Return the scores behind `predict`: probabilities, or a linear blend's logits.

        If the members come from another library, all have a ``decision_function`` for every class
        and are blended uniformly, this is its mean, as in scikit-learn. In the few rows where that
        would contradict `predict`, the predicted class is put just ahead.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The rows to predict.
        **params
            For the members' predicting method.

        Returns
        -------
        ndarray of shape (n_rows,) for two classes, else (n_rows, n_classes)
            With two classes, the lead of ``classes_[1]``.
        """
        return self._predict(self._members.decision_function, "decision_function", X, params)

    @per_partition
    def predict_members(self, X: Any) -> NDArray[Any]:
        """Return what each member contributes: its label, or under soft voting its probabilities.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The rows to predict.

        Returns
        -------
        ndarray of shape (n_rows, n_members), or (n_rows, n_members, n_classes) under soft voting
        """
        outputs = self._member_outputs(X)
        return self.classes_.take(outputs.values) if isinstance(outputs, Votes) else outputs.values

    def _member_outputs(self, X: Any) -> Outputs:
        members = self._members
        soft = members.blend.voting == "soft"
        values = self._predict(
            members.member_outputs if soft else members.member_votes, "predict", X, {}
        )
        return (Probabilities if soft else Votes)(values, self.classes_, n_jobs=self.n_jobs)

    def _member_methods(self) -> dict[str, str]:
        estimator = self._member_estimator()
        soft = self.voting != "hard" and hasattr(estimator, "predict_proba")
        callers = ("predict", "predict_proba", "predict_log_proba", "decision_function")
        methods = {"fit": "fit"} | dict.fromkeys(callers, "predict_proba" if soft else "predict")
        if hasattr(estimator, "decision_function"):
            methods["decision_function"] = "decision_function"
        return methods

    def _resolve_voting(self, estimator: Any) -> str:
        voting = check_choice("voting", self.voting, ("auto", "soft", "hard"))
        has_probabilities = hasattr(estimator, "predict_proba")
        if voting == "soft" and not has_probabilities:
            raise ValueError(
                f'voting="soft" needs predict_proba, which {type(estimator).__name__} lacks. '
                'Use voting="hard" or "auto".'
            )
        return "soft" if has_probabilities and voting != "hard" else "hard"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        member = get_tags(self._member_estimator()).classifier_tags
        if member is not None:
            tags.classifier_tags.poor_score = member.poor_score
            tags.classifier_tags.multi_class = member.multi_class
        return tags
