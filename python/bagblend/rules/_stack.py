"""The stacking rule: any estimator on top of the members' predictions."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import is_classifier

from bagblend._inputs.containers import is_frame
from bagblend._members import (
    fit_member,
    one_hot,
    predict_probabilities,
    predict_values,
    seeded_clone,
)
from bagblend._parameters import check_flag
from bagblend.rules._base import Rule
from bagblend.rules._features import StandardFeatures, mean_and_scale
from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import ClassOutputs, Floats, Outputs, Votes
from bagblend.rules._stack_models import fit_logistic, fit_ridge


class Stack(Rule):
    """Any estimator, fitted to the members' predictions.

    It gets one column per member for numbers or two classes, else one per member and class.

    Parameters
    ----------
    estimator : estimator, optional
        By default, ridge or logistic regression with a penalty chosen by
        cross-validation. A classifier makes a 2-D ``P`` predict labels.
    passthrough : bool, default=False
        Put the columns of ``X`` after the predictions. A data frame stays one, and the
        predictions are its columns "member_0", "member_1", ...

    Attributes
    ----------
    estimator_ : estimator
        The fitted final estimator.
    l2_ : float
        The default estimator's penalty on the squared coefficients, beside the mean loss.
    weights_ : None
        A stack has no weights.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from bagblend.rules import Stack
    >>> P = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> Stack(DecisionTreeClassifier()).fit(P, [0, 1, 1, 0]).predict(P)
    array([0, 1, 1, 0])
    """

    def __init__(self, estimator: Any = None, passthrough: bool = False) -> None:
        self.estimator = estimator
        self.passthrough = passthrough

    @property
    def _uses_features(self) -> bool:  # type: ignore[override]
        return self.passthrough

    def _check_parameters(self, n_members: int) -> None:
        check_flag("passthrough", self.passthrough)

    def _learn(self, rows: HeldOut) -> None:
        classify = isinstance(rows.outputs, ClassOutputs)
        inputs = self._inputs(rows.outputs, rows.X)
        self.weights_ = None
        if self.estimator is None:
            self.encoder_ = StandardFeatures().fit(inputs)
            _widen_narrow_members(self.encoder_, rows)
            fit = fit_logistic if classify else fit_ridge
            self.estimator_, self.l2_ = fit(self.encoder_.transform(inputs), rows)
            return
        if classify and not is_classifier(self.estimator):
            raise ValueError(f"Stack needs a classifier to blend classes, not {self.estimator!r}.")
        if not classify and is_classifier(self.estimator):
            classify, self.classes_ = True, np.unique(rows.y)
        self.estimator_ = fit_member(
            seeded_clone(self.estimator, 0, keep_own_seeds=True),
            inputs,
            rows.y if classify else rows.target,
            classify=classify,
            sample_weight=rows.sample_weight,
        )

    def _estimate(self, outputs: Outputs, X: Any) -> Floats:
        inputs = self._inputs(outputs, X)
        if hasattr(self, "encoder_"):
            inputs = self.encoder_.transform(inputs)
        if not hasattr(self, "classes_"):
            return predict_values(self.estimator_, inputs)
        probabilities = predict_probabilities(self.estimator_, inputs, self.classes_)
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))

    def _inputs(self, outputs: Outputs, X: Any) -> Any:
        values = outputs.values
        if isinstance(outputs, Votes):
            values = one_hot(values, len(outputs.classes))
        if values.ndim == 3:
            values = values[:, :, 1] if values.shape[2] == 2 else values.reshape(len(values), -1)
        values = np.asarray(values, dtype=np.float64)
        return values if X is None else _side_by_side(values, X)


def _widen_narrow_members(encoder: StandardFeatures, rows: HeldOut) -> None:
    """Scale the members' columns by their common unit, at least.

    A member that hardly varies on the held-out rows may vary fully on others, which its own scale
    would blow up.
    """
    n_classes = 0 if rows.classes is None else len(rows.classes)
    scales = encoder.scale_[: rows.outputs.n_members * (n_classes if n_classes > 2 else 1)]
    common = scales[np.isfinite(scales)].max(initial=0)
    if rows.classes is None:
        # One wild member must not shrink the others.
        common = min(common, mean_and_scale(rows.target[:, np.newaxis])[1][0])
    np.maximum(scales, common, out=scales)


def _side_by_side(predictions: NDArray[Any], X: Any) -> Any:
    if sparse.issparse(X):
        return sparse.hstack([sparse.csr_array(predictions), X], format="csr")
    if not is_frame(X) or not all(isinstance(name, str) for name in X.columns):
        return np.column_stack([predictions, X])
    frame = nw.from_native(X, eager_only=True)
    prefix = "member_"
    while any(name.startswith(prefix) for name in frame.columns):
        prefix = f"_{prefix}"
    columns = [
        nw.new_series(f"{prefix}{index}", values, backend=frame.implementation)
        for index, values in enumerate(predictions.T)
    ]
    names = [column.name for column in columns] + frame.columns
    return frame.with_columns(columns).select(names).to_native()
