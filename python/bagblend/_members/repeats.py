"""Chooses the form in which a member gets the rows that were drawn more than once."""

from typing import Any, Literal, TypeAlias

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from bagblend._estimator import Estimator
from bagblend._members.metadata import is_routed, weight_parameter
from bagblend._members.nesting import candidates, children, is_search, own_parameters, walk

#: Distinct rows with their counts as weights; each row as often as it was drawn; or each row once.
Repeats: TypeAlias = Literal["counts", "copies", "once"]


def repeats_for(estimator: Any) -> Repeats:
    """Prefer counts. Copies are only for an estimator that never tests itself on its own rows."""
    if _takes_counts(estimator):
        return "counts"
    return "once" if holds_rows_out(estimator) else "copies"


def holds_rows_out(estimator: Any) -> bool:
    """Tell whether any part of the estimator validates on some of its training rows."""
    parts = [part for _, part in walk(estimator)]
    swapped_in = [each for part in parts if is_search(part) for each in candidates(part)]
    return any(map(_validates, parts)) or any(map(holds_rows_out, swapped_in))


def _validates(estimator: Any) -> bool:
    own = own_parameters(estimator)
    # scikit-learn's GradientBoosting has no early_stopping, and stops if n_iter_no_change is set.
    stops_early = own.get("early_stopping", own.get("n_iter_no_change"))
    calibrates = own.get("probability") is True
    is_our_ensemble = isinstance(estimator, Estimator) and has_fit_parameter(estimator, "groups")
    return bool("cv" in own or own.get("oob_score") or stops_early or calibrates or is_our_ensemble)


def _takes_counts(estimator: Any) -> bool:
    """Tell whether weights are taken, and also by every predictor that they are handed on to."""
    if isinstance(estimator, FrozenEstimator):
        return True
    if weight_parameter(estimator) is None:
        return False
    if is_routed(estimator):
        return True
    if isinstance(estimator, Pipeline):
        return _takes_counts(estimator.steps[-1][1])
    # Other libraries' ensembles do not address weights to a pipeline's step.
    addresses = isinstance(estimator, Estimator) or is_search(estimator)
    return all(
        _takes_counts(child) and (addresses or weight_parameter(child) == "sample_weight")
        for child in children(estimator).values()
        if hasattr(child, "predict")
    )
