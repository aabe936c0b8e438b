"""skl2onnx converts pipelines that end in a native learner or bag."""

import numpy as np
import pandas as pd
import pytest
import skl2onnx
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import bagblend as bb
from reference.onnx_runtime import feed, open_session

X, y = load_wine(return_X_y=True)
NAMES = np.array(["rosé", "red", "white"])[y]
FRAME = pd.DataFrame({"alcohol": X[:, 0], "cask": np.array(["oak", "ash"])[np.arange(len(y)) % 2]})


class OwnBag(bb.BaggingClassifier):
    pass


@pytest.fixture(autouse=True)
def _registered():
    bb.export.register_with_skl2onnx()


def run(model, rows, **options):
    session = open_session(skl2onnx.to_onnx(model, rows[:1], **options))
    return session.run(None, feed(session, rows))


@pytest.mark.parametrize("labels", [y, NAMES, y == 1], ids=["numbers", "text", "bool"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("learner", [bb.TreeClassifier(max_depth=2), bb.PocketClassifier(20)])
def test_a_classifier_converts_with_and_without_zipmap(learner, dtype, labels):
    rows = X.astype(dtype)
    pipeline = make_pipeline(StandardScaler(), OwnBag(learner, 7, random_state=0)).fit(rows, labels)
    # skl2onnx's scaler rounds in its own way, and some of these values lie on thresholds.
    [scaled], bag = run(pipeline[0], rows), pipeline[-1]
    found, probabilities = run(pipeline, rows, options={"zipmap": False})
    assert found.tolist() == bag.predict(scaled).tolist()
    np.testing.assert_allclose(probabilities, bag.predict_proba(scaled), atol=1e-6)
    found, maps = run(pipeline, rows)
    assert found.tolist() == bag.predict(scaled).tolist()
    by_class = [[row[label] for label in pipeline.classes_.tolist()] for row in maps]
    np.testing.assert_allclose(by_class, probabilities, atol=1e-6)


@pytest.mark.parametrize(("n_outputs", "dtype"), [(1, np.float32), (2, np.float64)])
def test_a_regressor_converts(n_outputs, dtype):
    rows = X[:, 2:].astype(dtype)
    bag = bb.RandomForestRegressor(5, random_state=0)
    chooser = make_column_transformer(("passthrough", [0, 3, 5]))
    pipeline = make_pipeline(chooser, bag).fit(rows, X[:, :n_outputs].squeeze())
    [estimates] = run(pipeline, rows)
    np.testing.assert_allclose(estimates, pipeline.predict(rows).reshape(-1, n_outputs), 1e-6)


@pytest.mark.parametrize("encodes", [False, True])
def test_a_frame_with_text_converts(encodes):
    encoder = make_column_transformer((OneHotEncoder(), ["cask"]), remainder="passthrough")
    bag = bb.BaggingClassifier(n_estimators=5, random_state=0)
    frame = FRAME.astype({"alcohol": np.float32, "cask": object})
    pipeline = make_pipeline(*[encoder][:encodes], bag).fit(frame, NAMES)
    labels, _ = run(pipeline, frame)
    assert labels.tolist() == pipeline.predict(frame).tolist()


def test_what_cannot_convert_is_refused():
    with pytest.raises(TypeError, match="bag of Ridge"):
        skl2onnx.to_onnx(bb.BaggingRegressor(Ridge(), 2).fit(X, y), X)
    with pytest.raises(ValueError, match="an input for each of its 2 columns"):
        skl2onnx.to_onnx(bb.TreeRegressor().fit(FRAME, y), X[:, :2])
