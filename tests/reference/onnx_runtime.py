"""Runs an exported model in ONNX Runtime, fed as the manual says, and compares it with ours."""

import numpy as np
import onnx
import pandas as pd
from onnxruntime import InferenceSession, SessionOptions
from sklearn.base import is_classifier

import bagblend as bb

TYPES = {"tensor(double)": np.float64, "tensor(float)": np.float32}


def open_session(exported):
    onnx.checker.check_model(exported, full_check=True)
    options = SessionOptions()
    options.intra_op_num_threads = 1
    return InferenceSession(exported.SerializeToString(), options)


def feed(session, X, missing_text=""):
    inputs = session.get_inputs()
    if len(inputs) == 1 and inputs[0].type in TYPES:
        return {inputs[0].name: np.asarray(X, TYPES[inputs[0].type])}
    fed = {}
    for each, (_, column) in zip(inputs, X.items(), strict=True):
        if column.dtype.kind == "M":
            column = (column - pd.Timestamp(0)).dt.total_seconds()
        if each.type in TYPES:
            values = column.astype(TYPES[each.type]).to_numpy()
        else:
            values = np.array([missing_text if pd.isna(v) else str(v) for v in column], object)
        fed[each.name] = values.reshape(-1, 1)
    return fed


def assert_exports(model, X, **options):
    """Checks labels for equality, and returns the largest difference between the numbers."""
    session = open_session(bb.export.to_onnx(model, **options))
    *labels, numbers = session.run(None, feed(session, X, options.get("missing_text", "")))
    expected = model.predict(X)
    if is_classifier(model):
        assert labels[0].tolist() == expected.tolist()
        votes = (expected[:, None] == model.classes_).astype(float)
        expected = model.predict_proba(X) if hasattr(model, "predict_proba") else votes
    np.testing.assert_allclose(numbers, expected, 1e-12, 1e-12, strict=True)
    return abs(numbers - expected).max()


def on_thresholds(bag, X, n_rows=600):
    """Rows of a frame, with each number on one of the bag's thresholds or a float beside it."""
    random = np.random.default_rng(0)
    splits = [
        (np.asarray(columns)[tree.tree_.feature[inner]], tree.tree_.threshold[inner])
        for tree, columns in zip(bag.estimators_, bag.estimators_features_, strict=True)
        for inner in [(tree.tree_.children_left >= 0) & np.isfinite(tree.tree_.threshold)]
    ]
    columns, thresholds = map(np.concatenate, zip(*splits, strict=True))
    rows = X.sample(n_rows, replace=True, random_state=0, ignore_index=True)
    for index, name in enumerate(X):
        if X[name].dtype.kind in "iuf" and (columns == index).any():
            values = random.choice(thresholds[columns == index], n_rows)
            rows[name] = np.nextafter(values, values + random.integers(-1, 2, n_rows))
    return rows
