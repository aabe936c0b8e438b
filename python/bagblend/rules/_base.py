"""What all rules share: reading predictions, and turning a blend into an answer."""

from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from bagblend import _core
from bagblend._dask import in_memory
from bagblend._inputs import (
    as_table,
    check_sample_weight,
    count_rows,
    encode_groups,
)
from bagblend._inputs.containers import as_array
from bagblend._inputs.lazy import refuse_collection
from bagblend._inputs.numbered_columns import check_numbered_columns
from bagblend._pickling import Pickled
from bagblend._scoring import Scoring, reads_features
from bagblend.rules._checks import Unlabelled, check_classes, check_values, read_target
from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import ClassOutputs, Floats, Numbers, Outputs, Probabilities, Votes


class Rule(Pickled, BaseEstimator):
    """The base of all rules.

    Attributes
    ----------
    weights_ : ndarray of shape (n_members,)
        Each member's weight.
    classes_ : ndarray of shape (n_classes,)
        The labels, if the rule blends classes.
    n_features_in_ : int
        The number of members.
    feature_names_in_ : ndarray of shape (n_members,)
        The members' names, if ``P`` was a data frame.

    Examples
    --------
    >>> from bagblend.rules import Linear, Rule
    >>> isinstance(Linear(), Rule)
    True
    """

    # Whether fitting looks at the predictions, and whether it looks at the features.
    _learns: ClassVar[bool] = True
    _uses_features = False

    @in_memory
    def fit(
        self, P: Any, y: Any, X: Any = None, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Learn the rule from predictions on rows that the members did not train on.

        Parameters
        ----------
        P : array-like of shape (n_rows, n_members) or (n_rows, n_members, n_classes)
            Numbers, or probabilities of the sorted classes. Also `Votes` or `Probabilities`.
        y : array-like of shape (n_rows,)
            The targets or labels.
        X : array-like or data frame of shape (n_rows, n_features), optional
            The rows' features, for rules and scorers that use them.
        sample_weight : array-like of shape (n_rows,), optional
            Rows of weight zero are dropped.
        groups : array-like of shape (n_rows,), optional
            A group's rows stay together when the rule cross-validates its own penalty.

        Returns
        -------
        self
        """
        # A copy learns, so that a failure leaves this rule as it was.
        fresh = type(self)(**self.get_params(deep=False))
        outputs = fresh._read(P, reset=True)
        fresh._check_parameters(outputs.n_members)
        n_rows = outputs.n_rows
        weights = check_sample_weight(sample_weight, n_rows)
        check_values(outputs, weights)
        outputs, target, labels = read_target(outputs, y, weights)
        wanted = self._uses_features or (X is not None and self._learns_from_features)
        features = self._features(X, n_rows) if wanted else None
        rows = HeldOut(outputs, target, labels, features, weights, encode_groups(groups, n_rows))
        if weights is not None and not weights.all():
            rows = rows.take(np.flatnonzero(weights))
        settings = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        self.__dict__ = settings | vars(fresh._fit_checked(rows))
        return self

    def predict(self, P: Any, X: Any = None) -> NDArray[Any]:
        """Return the blended number or the most probable class of each row: (n_rows,)."""
        return self._decide(self._estimate(*self._read_new(P, X)))

    @available_if(lambda rule: hasattr(rule, "classes_"))
    def predict_proba(self, P: Any, X: Any = None) -> Floats:
        """Return the blended probabilities: (n_rows, n_classes)."""
        return self._estimate(*self._read_new(P, X))

    @in_memory
    def score(self, P: Any, y: Any, X: Any = None, sample_weight: Any = None) -> float:
        """Return the accuracy for classes, and R² for numbers."""
        predictions = self.predict(P, X)
        metric = accuracy_score if hasattr(self, "classes_") else r2_score
        return float(metric(y, predictions, sample_weight=sample_weight))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_kind_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.target_tags.required = True
        return tags

    @property
    def _scoring(self) -> Scoring | None:
        return getattr(self, "scoring", None)

    @property
    def _learns_from_features(self) -> bool:
        return self._uses_features or reads_features(self._scoring)

    def _check_parameters(self, n_members: int) -> None:
        """Refuse bad parameters. A blender calls this before it spends time on the members."""

    def _learn(self, rows: HeldOut) -> None:
        raise NotImplementedError

    def _estimate(self, outputs: Outputs, X: Any) -> Floats:
        """Return the blend's (n_rows,) numbers or (n_rows, n_classes) probabilities."""
        raise NotImplementedError

    def _needed_members(self) -> NDArray[np.bool_]:
        """Tell which members' outputs can change a prediction."""
        return np.ones(self.n_features_in_, dtype=bool)

    def _fit_checked(self, rows: HeldOut) -> Self:
        self.n_features_in_ = rows.outputs.n_members
        if isinstance(rows.outputs, ClassOutputs):
            self.classes_ = rows.outputs.classes
        self._learn(rows)
        self._kind_ = type(rows.outputs)
        return self

    def _decide(self, estimate: Floats) -> NDArray[Any]:
        return estimate if estimate.ndim == 1 else self.classes_[estimate.argmax(axis=1)]

    def _read(self, P: Any, *, reset: bool) -> Outputs:
        values = P.values if isinstance(P, Outputs) else P
        if isinstance(values, np.ma.MaskedArray):
            values = as_array(values)
        dtype = None if isinstance(P, Votes) else (np.float64, np.float32)
        refuse_collection(values, "P")
        check_numbered_columns(self, values, "P", reset=reset)
        values = validate_data(
            self, values, reset=reset, dtype=dtype, allow_nd=True, ensure_all_finite=False
        )
        if isinstance(P, ClassOutputs):
            outputs: Outputs = replace(P, values=values, classes=check_classes(P.classes))
        elif values.ndim == 2:
            outputs = Numbers(values, n_jobs=P.n_jobs if isinstance(P, Outputs) else None)
        else:
            # Until y or the fitted rule says what the classes are.
            outputs = Unlabelled(values)
        return outputs

    def _read_new(self, P: Any, X: Any) -> tuple[Outputs, Any]:
        check_is_fitted(self)
        outputs = self._read(P, reset=False)
        check_values(outputs)
        labels = outputs.classes if isinstance(outputs, ClassOutputs) else None
        if isinstance(outputs, Unlabelled):
            positions = np.arange(outputs.values.shape[2])
            outputs = Probabilities(outputs.values, positions)
        if type(outputs) is not self._kind_:
            raise ValueError(
                f"P holds {type(outputs).__name__.lower()}, but the rule was fitted on "
                f"{self._kind_.__name__.lower()}. Pass P in the same form as to fit."
            )
        if isinstance(outputs, ClassOutputs) and len(outputs.classes) != len(self.classes_):
            raise ValueError(
                f"P has {len(outputs.classes)} classes, but the rule was fitted on "
                f"{len(self.classes_)}."
            )
        if labels is not None and labels.tolist() != self.classes_.tolist():
            raise ValueError(
                f"P has the classes {labels}, but the rule was fitted on {self.classes_}."
            )
        return outputs, self._features(X, outputs.n_rows) if self._uses_features else None

    def _features(self, X: Any, n_rows: int) -> Any:
        if X is None:
            raise ValueError(f"{self!r} needs the rows' features. Pass them as X.")
        table = as_table(X)
        if count_rows(table) != n_rows:
            raise ValueError(f"P has {n_rows} rows and X has {count_rows(table)}.")
        return table


class FixedWeights(Rule):
    """A rule that gives each member one weight for all rows, as a bag's own blend does."""

    link_: Literal["average", "sum", "softmax"]
    intercept_: Any

    @property
    def _floor(self) -> float:
        return getattr(self, "floor_", _core.PROBABILITY_FLOOR)

    def _set_average(self, weights: Floats) -> None:
        # Whole numbers are kept for combining, since a tied vote must stay tied.
        self._raw_weights_ = weights
        self.weights_ = weights / weights.sum()
        self.intercept_ = np.zeros(len(self.classes_)) if hasattr(self, "classes_") else 0.0
        self.link_ = "average"

    def _set_sum(self, weights: Floats, intercept: Any = 0.0) -> None:
        self._raw_weights_ = self.weights_ = weights
        if hasattr(self, "classes_"):
            self.intercept_ = np.zeros(len(self.classes_)) + intercept
            self.link_ = "softmax"
        else:
            self.intercept_ = float(np.squeeze(intercept))
            self.link_ = "sum"

    def _needed_members(self) -> NDArray[np.bool_]:
        return np.asarray(self._raw_weights_ != 0)

    def _estimate(self, outputs: Outputs, X: Any) -> Floats:
        if self.link_ == "average":
            return outputs.average(self._raw_weights_)
        totals = outputs.total(self._raw_weights_, self._floor)
        blend = _core.Blend(link=self.link_, intercept=np.atleast_1d(self.intercept_))
        return blend.apply_link(totals.reshape(len(totals), -1)).reshape(totals.shape)
