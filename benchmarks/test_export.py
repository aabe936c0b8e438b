"""Exported bags in ONNX Runtime, on real tables: the same answers, and what they cost."""

import numpy as np
import pandas as pd
import pytest

import bagblend as bb
from reference.onnx_runtime import assert_exports, feed, on_thresholds, open_session
from tables import TABLES, read_table
from workloads import REAL_SETS, Split, as_numbers, read_real

MEMBERS = 10


def read(folder, name):
    """Returns a split, and whether its target is a class."""
    if name in REAL_SETS:
        return read_real(folder, name), name != "california_housing"
    table = read_table(folder, name)
    return Split(table.X, table.y, table.X_test, table.y_test), table.classifies


@pytest.mark.parametrize("name", [*TABLES, *REAL_SETS])
def test_onnx_runtime_gives_our_predictions(name, request, benchmark, note):
    folder = request.config.getoption("--data")
    if folder is None:
        pytest.skip("needs --data")
    data, classifies = read(folder, name)
    make_bag, tree, stump = (
        (bb.BaggingClassifier, bb.TreeClassifier, bb.StumpClassifier)
        if classifies
        else (bb.BaggingRegressor, bb.TreeRegressor, bb.StumpRegressor)
    )
    differences = {}
    learners = {"stumps": stump(), "mixed leaves": tree(min_samples_leaf=5), "trees": tree()}
    for title, learner in learners.items():
        bag = make_bag(learner, MEMBERS, random_state=0).fit(data.X_train, data.y_train)
        rows = pd.concat([data.X_test, on_thresholds(bag, data.X_test)])
        differences[title] = assert_exports(bag, rows)
    if classifies:
        X, y, X_test, _ = as_numbers(data)
        pockets = make_bag(bb.PocketClassifier(100), MEMBERS, random_state=0).fit(X, y)
        differences["pockets"] = assert_exports(pockets, np.vstack([X, X_test]))

    session = open_session(bb.export.to_onnx(bag))
    benchmark.pedantic(session.run, (None, feed(session, data.X_test)), rounds=3)
    note({f"largest difference, {title}": f"{gap:.0e}" for title, gap in differences.items()})
