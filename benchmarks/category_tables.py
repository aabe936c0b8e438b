"""A forest on raw frames, over the same forest on the categories' codes.

python benchmarks/category_tables.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.preprocessing import OrdinalEncoder

import bagblend as bb
from racing import timed
from tables import TABLES, Table, read_table


def as_codes(table: Table) -> tuple[pd.DataFrame, pd.DataFrame]:
    text = table.text_columns
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    X, X_test = table.X.copy(), table.X_test.copy()
    if text:
        X[text], X_test[text] = encoder.fit_transform(X[text]), encoder.transform(X_test[text])
    return X, X_test


def loss_and_seconds(table: Table, X: pd.DataFrame, X_test: pd.DataFrame) -> np.ndarray:
    """The loss is the squared error, which for classes is the Brier score."""
    kind = bb.RandomForestClassifier if table.classifies else bb.RandomForestRegressor
    forest = kind(100, max_features="sqrt" if table.classifies else 1 / 3, random_state=0)
    seconds = min(timed(lambda: forest.fit(X, table.y))[0] for _ in range(2))
    if table.classifies:
        errors = forest.predict_proba(X_test) - (table.y_test[:, np.newaxis] == forest.classes_)
    else:
        errors = forest.predict(X_test) - table.y_test
    return np.array([np.mean(errors**2), seconds])


def main() -> None:
    lines = {}
    for table in (read_table(Path(sys.argv[1]), name) for name in TABLES):
        raw = loss_and_seconds(table, table.X, table.X_test)
        ratios = raw / loss_and_seconds(table, *as_codes(table))
        lines[table.name] = *ratios, max(table.X[table.text_columns].nunique(), default=0)
    results = pd.DataFrame(lines, index=["loss", "time", "most values"]).T
    many = results["most values"] >= 50
    results.loc["typical, 50 values or more"] = gmean(results[many])
    print(results.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
