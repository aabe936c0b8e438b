"""Other libraries at their defaults, each given a raw table in the way that it asks for."""

from typing import Any

import catboost
import lightgbm
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder

from tables import Table


def default_catboost(table: Table, n_jobs: int) -> Any:
    kind = catboost.CatBoostClassifier if table.classifies else catboost.CatBoostRegressor
    gaps = dict.fromkeys(table.text_columns, "")
    return make_pipeline(
        FunctionTransformer(lambda X: X.fillna(gaps)),
        kind(
            cat_features=table.text_columns,
            thread_count=n_jobs,
            allow_writing_files=False,
            verbose=False,
        ),
    )


def default_lightgbm(table: Table, n_jobs: int) -> Any:
    kind = lightgbm.LGBMClassifier if table.classifies else lightgbm.LGBMRegressor
    categories = dict.fromkeys(table.text_columns, "category")
    return make_pipeline(
        FunctionTransformer(lambda X: X.astype(categories)), kind(n_jobs=n_jobs, verbose=-1)
    )


def default_forest(table: Table, n_jobs: int) -> Any:
    kind = RandomForestClassifier if table.classifies else RandomForestRegressor
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    return make_pipeline(
        make_column_transformer((codes, table.text_columns), remainder="passthrough"),
        kind(n_jobs=n_jobs, random_state=0),
    )


PEERS = {"CatBoost": default_catboost, "LightGBM": default_lightgbm, "forest": default_forest}
