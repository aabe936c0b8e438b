"""Other libraries' bagged trees and stumps, each set to do the same job on every core."""

import math
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn import ensemble

import workloads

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
            # In MB. Otherwise it holds a histogram for every leaf allowed: 20 GB on workload A.
            histogram_pool_size=4096,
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


@cache
def forest_of_workload_a() -> Any:
    """scikit-learn's random forest of 100 trees, which takes too long to fit twice."""
    X, y, _, _ = workloads.workload_a()
    return forests(X, per_node="sqrt")["scikit-learn"](100).fit(X, y)


@cache
def onnx_session() -> Any:
    import onnxruntime
    import skl2onnx

    row = workloads.workload_a().X_test[:1]
    model = skl2onnx.to_onnx(forest_of_workload_a(), row, options={"zipmap": False})
    options = onnxruntime.SessionOptions()
    # One thread suits one row.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def onnx_forest(row: Any) -> dict[str, Callable[[], Any]]:
    """By name, a call that predicts `row` with that forest in ONNX Runtime, if it is installed."""
    if not (find_spec("onnxruntime") and find_spec("skl2onnx")):
        return {}
    session = onnx_session()
    return {"ONNX Runtime": lambda: session.run(["label"], {"X": row})[0]}
