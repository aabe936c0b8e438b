"""Other libraries' bagged trees and stumps, each set to do the same job on every core."""

import math
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn import ensemble

# The share of the rows that a bootstrap sample holds. LightGBM and XGBoost draw that many once.
DISTINCT_SHARE = 1 - 1 / math.e


def forests(
    X: Any,
    *,
    regression: bool = False,
    max_depth: int | None = None,
    per_node: str | None = None,
    max_samples: float | None = None,
    oob_score: bool = False,
) -> dict[str, Callable[[int], Any]]:
    """By name, a function from a number of members to an unfitted model, for installed peers.

    `per_node` is "sqrt" or None for all columns; `max_samples` is a fraction of the rows.
    """
    kind = "Regressor" if regression else "Classifier"
    column_share = math.isqrt(X.shape[1]) / X.shape[1] if per_node else 1.0
    row_share = DISTINCT_SHARE if max_samples is None else 1 - math.exp(-max_samples)
    shared = {"n_jobs": -1, "random_state": 0}

    def like_scikit_learn(module: Any) -> Callable[[int], Any]:
        return lambda members: getattr(module, "RandomForest" + kind)(
            members,
            max_depth=max_depth,
            max_features=per_node,
            max_samples=max_samples,
            oob_score=oob_score,
            **shared,
        )

    makers = {"scikit-learn": like_scikit_learn(ensemble)}
    # With NaN, scikit-learn-intelex hands the work back to scikit-learn.
    if find_spec("sklearnex") and not np.isnan(np.asarray(X)).any():
        import sklearnex.ensemble

        makers["scikit-learn-intelex"] = like_scikit_learn(sklearnex.ensemble)
    if find_spec("lightgbm"):
        import lightgbm

        makers["LightGBM"] = lambda members: getattr(lightgbm, "LGBM" + kind)(
            boosting_type="rf",
            n_estimators=members,
            num_leaves=min(2 ** (max_depth or 17), max(2, X.shape[0])),
            max_depth=max_depth or -1,
            min_child_samples=1,
            subsample=row_share,
            subsample_freq=1,
            feature_fraction_bynode=column_share,
            verbose=-1,
            **shared,
        )
    if find_spec("xgboost"):
        import xgboost

        makers["XGBoost"] = lambda members: getattr(xgboost, "XGBRF" + kind)(
            n_estimators=members,
            max_depth=max_depth or 0,
            min_child_weight=1e-3,
            subsample=row_share,
            colsample_bynode=column_share,
            **shared,
        )
    return makers
