"""What ``scoring`` means everywhere: a metric of estimates that are already made.

An *estimate* is (n_rows,) numbers, (n_rows, n_outputs) numbers, or (n_rows, n_classes)
probabilities. With classes, the *target* holds positions among the sorted labels.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, make_scorer

#: A scikit-learn metric's name, a scorer, or a plain ``metric(y_true, y_pred)``.
Scoring: TypeAlias = str | Callable[..., float]

#: Where scikit-learn's log loss clips.
SMALLEST_LIKELIHOOD = float(np.finfo(np.float64).eps)

# scikit-learn's metrics say what they take by the name of their second parameter.
_METHOD_BY_PARAMETER = {
    "y_score": "predict_proba",
    "y_prob": "predict_proba",
    "y_proba": "predict_proba",
    "pred_decision": "decision_function",
}


@dataclass(frozen=True, eq=False)
class Metric:
    """A checked ``scoring``. Higher scores are better."""

    name: str
    scorer: Callable[..., float]
    classes: NDArray[Any] | None
    # Scorers that take either would prefer log odds, which round some probabilities together.
    needs_decisions: bool = False

    def score(
        self,
        estimate: NDArray[Any],
        target: NDArray[Any],
        sample_weight: NDArray[np.float64] | None = None,
        X: Any = None,
    ) -> float:
        """Score an estimate of these rows. ``X`` is only for scorers that read it themselves."""
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        X = estimate if X is None else X
        if self.classes is None:
            return float(self.scorer(_KnownNumbers(estimate), X, target, **weights))
        if self.name == "neg_log_loss":
            # The scorer itself refuses rows that lack a class, and takes longer than many members.
            own = estimate[np.arange(len(target)), target].astype(np.float64, copy=False)
            return float(np.average(np.log(own.clip(SMALLEST_LIKELIHOOD)), weights=sample_weight))
        known = (_KnownDecisions if self.needs_decisions else _KnownClasses)(estimate, self.classes)
        return float(self.scorer(known, X, self.classes[target], **weights))


def check_scoring(
    scoring: Scoring,
    target: NDArray[Any],
    classes: NDArray[Any] | None,
    sample_weight: NDArray[np.float64] | None = None,
    X: Any = None,
) -> Metric:
    """Return the metric, after trying it on these rows, so that it cannot fail after training."""
    if isinstance(scoring, str):
        metric = Metric(scoring, get_scorer(scoring), classes)
    elif not callable(scoring):
        raise ValueError(
            "scoring must be the name of one scikit-learn metric, a scorer, or a function "
            f"metric(y_true, y_pred), not {scoring!r}."
        )
    else:
        scorer = _scorer_of(scoring, classes) if is_plain_metric(scoring) else scoring
        metric = Metric("score", scorer, classes)
    # A fraction, so that a metric of labels refuses a regressor even if its targets are whole.
    estimate = target + np.pi / 8 if classes is None else _leaning_to(target, len(classes))
    try:
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                metric.score(estimate, target, sample_weight, X)
        except AttributeError:
            metric = replace(metric, needs_decisions=True)
            metric.score(estimate, target, sample_weight, X)
    except (AttributeError, TypeError, ValueError) as error:
        kind = "numbers" if classes is None else f"{len(classes)} classes"
        remedy = "Choose a metric for those, or set its options with sklearn.metrics.make_scorer."
        if sample_weight is not None and "sample_weight" in str(error):
            remedy = "Give it a sample_weight parameter, or fit without weights."
        raise ValueError(
            f"scoring={scoring!r} cannot score predictions of {kind}: {error}\n{remedy}"
        ) from error
    return metric


def reads_features(scoring: Scoring | None) -> bool:
    """Tell whether ``scoring`` is a scorer of the user's own, which may read ``X`` itself."""
    is_made = hasattr(scoring, "set_score_request")
    return callable(scoring) and not is_made and not is_plain_metric(scoring)


def is_plain_metric(scoring: Any) -> bool:
    """Tell a ``metric(y_true, y_pred)`` from a name or a ``scorer(estimator, X, y)``."""
    if not callable(scoring):
        return False
    parameters = inspect.signature(scoring).parameters.values()
    positional = [p for p in parameters if p.kind < p.VAR_POSITIONAL]
    needs_three = len(positional) > 2 and positional[2].default is inspect.Parameter.empty
    return len(positional) >= 2 and not needs_three and positional[1].name != "X"


def _scorer_of(function: Callable[..., float], classes: NDArray[Any] | None) -> Any:
    """Find what a plain metric takes, and which way is better, from right and wrong answers."""
    if classes is None:
        methods, target = ["predict"], np.arange(1.0, 9.0)
        estimates = [target, target[::-1] + 0.5, target[::-1] - 0.5]
    else:
        named = _METHOD_BY_PARAMETER.get(list(inspect.signature(function).parameters)[1])
        methods = [named] if named else ["predict", "predict_proba"]
        target = np.arange(4 * len(classes)) % len(classes)
        estimates = [_leaning_to(guess, len(classes)) for guess in (target, np.roll(target, 1))]
    scorers, failures = [], []
    for method in methods:
        try:
            trial = Metric("score", make_scorer(function, response_method=method), classes, True)
            right, *wrong = (trial.score(estimate, target) for estimate in estimates)
        except Exception as error:  # A function may refuse the wrong kind of input in any way.
            failures.append(f" Given the output of {method}, it raised: {error}")
            continue
        if right > max(wrong) or right < min(wrong):
            higher = right > max(wrong)
            scorers.append(make_scorer(function, response_method=method, greater_is_better=higher))
    if len(scorers) != 1:
        raise ValueError(
            f"scoring={function!r} does not show which predictions it takes, or whether higher is "
            "better. Pass sklearn.metrics.make_scorer(metric, response_method=..., "
            f"greater_is_better=...).{''.join(failures)}"
        )
    return scorers[0]


def _leaning_to(codes: NDArray[Any], n_classes: int) -> NDArray[np.float64]:
    probabilities = np.full((len(codes), n_classes), 0.25 / n_classes)
    probabilities[np.arange(len(codes)), codes] += 0.75
    return probabilities


class _KnownNumbers(RegressorMixin, BaseEstimator):
    def __init__(self, estimate: NDArray[Any]) -> None:
        self.estimate = estimate

    def predict(self, X: Any) -> NDArray[Any]:
        return self.estimate


class _KnownClasses(ClassifierMixin, BaseEstimator):
    def __init__(self, estimate: NDArray[Any], classes: NDArray[Any]) -> None:
        self.estimate = estimate
        self.classes = self.classes_ = classes

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.classes_[self.estimate.argmax(axis=1)])

    def predict_proba(self, X: Any) -> NDArray[Any]:
        return self.estimate


class _KnownDecisions(_KnownClasses):
    def decision_function(self, X: Any) -> NDArray[Any]:
        """Return the log odds of two classes, or the log probabilities of more."""
        clipped = self.estimate.astype(np.float64).clip(
            SMALLEST_LIKELIHOOD, 1 - SMALLEST_LIKELIHOOD
        )
        return np.asarray(logit(clipped[:, 1]) if len(self.classes) == 2 else np.log(clipped))
