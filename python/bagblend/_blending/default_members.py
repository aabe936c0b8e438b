"""The members of a blender that was given none. Each takes a raw table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline

from bagblend._bagging import BaggingClassifier, BaggingRegressor
from bagblend._learners import TreeClassifier, TreeRegressor
from bagblend._members import routing_enabled
from bagblend.encoders import PiecewiseEncoder, TargetMeanEncoder
from bagblend.encoders._base import Encoder

_BOOSTER = {
    "learning_rate": 0.1,
    "max_iter": 1000,
    "max_leaf_nodes": 20,
    "max_features": 0.3,
    "early_stopping": True,
    "n_iter_no_change": 20,
}


def default_classifiers() -> list[tuple[str, Any]]:
    """Return the default members for labels."""
    # Without a tolerance, classes that are easy to separate would take every round.
    booster = HistGradientBoostingClassifier(**_BOOSTER, l2_regularization=1.0, tol=1e-4)
    linear = LogisticRegression(C=0.5, tol=3e-4, max_iter=1000)
    return [
        # Larger leaves suit a forest alone, but then it adds less to the booster.
        ("forest", BaggingClassifier(TreeClassifier(max_features="sqrt"))),
        ("booster", _encoded(TargetMeanEncoder("labels"), booster)),
        ("linear", _encoded(PiecewiseEncoder(), linear)),
    ]


def default_regressors() -> list[tuple[str, Any]]:
    """Return the default members for numbers."""
    # Any other tolerance would depend on the target's unit.
    booster = HistGradientBoostingRegressor(
        **_BOOSTER, min_samples_leaf=5, l2_regularization=5.0, tol=0.0
    )
    return [
        ("forest", BaggingRegressor(TreeRegressor(max_features="sqrt", min_samples_leaf=5))),
        ("booster", _encoded(TargetMeanEncoder("numbers"), booster)),
        ("linear", _encoded(PiecewiseEncoder(), Ridge(alpha=3.0))),
    ]


def weights_for(member: Any, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scale the weights to average 1 for a member behind our encoders, as its penalty assumes."""
    first = member.steps[0][1] if isinstance(member, Pipeline) else None
    return weights / weights[weights > 0].mean() if isinstance(first, Encoder) else weights


def _encoded(encoder: Any, model: Any) -> Pipeline:
    if routing_enabled():
        model.set_fit_request(sample_weight=True)
    return Pipeline([("encoder", encoder), ("model", model)])
