"""Shapley values of a full-depth forest, beside shap's of scikit-learn's and XGBoost's own."""

import numpy as np
import xgboost
from sklearn.ensemble import RandomForestRegressor

import bagblend as bb
import workloads
from racing import Runner

TREES = 10


def test_shapley_values(race):
    import shap  # It warns, which only a running test may ignore.

    X, y, X_test, _ = workloads.VARIANTS["regression"]()
    X, y = X[:10_000, :20].astype(np.float32), y[:10_000]
    rows = X_test[:, :20].astype(np.float32)
    ours = bb.RandomForestRegressor(TREES, random_state=0).fit(X, y)
    theirs = RandomForestRegressor(TREES, random_state=0, n_jobs=-1).fit(X, y)
    explainer = shap.TreeExplainer(theirs)
    # A 63% sample has as many different rows as a bootstrap, and so as many leaves.
    settings = {"max_depth": 64, "reg_lambda": 0, "subsample": 0.632, "colsample_bynode": 1}
    booster = xgboost.XGBRFRegressor(n_estimators=TREES, tree_method="exact", **settings)
    booster = booster.fit(X, y).get_booster()
    race(
        Runner("bagblend", lambda: ours.explain(rows[:1000]), units=1000),
        Runner("shap", lambda: explainer.shap_values(rows[:40], check_additivity=False), units=40),
        Runner(
            "XGBoost",
            lambda: booster.predict(xgboost.DMatrix(rows[:40]), pred_contribs=True),
            units=40,
        ),
        unit="row",
        target={"shap": 50, "XGBoost": 5},
    )
