import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import bagblend as bb
from cluster.instruments import WORKERS, Tracer, numbers, table

FRAME, LABELS, TARGET = table(120)
X = numbers(FRAME).to_numpy()
VOTERS = [("tree", bb.TreeClassifier(max_depth=2)), ("stump", bb.StumpClassifier())]
GUESSERS = [("tree", bb.TreeRegressor(max_depth=2)), ("stump", bb.StumpRegressor())]
MODELS = {
    "pocket": (bb.PocketClassifier(20), LABELS),
    "binary pocket": (bb.PocketClassifier(20), TARGET > 0),
    "one-class pocket": (bb.PocketClassifier(20), np.ones(120)),
    "stump": (bb.StumpClassifier(), LABELS.astype(object)),
    "tree": (bb.TreeRegressor(), TARGET),
    "soft bag": (bb.BaggingClassifier(n_estimators=4), LABELS),
    "hard bag": (bb.BaggingClassifier(n_estimators=4, voting="hard"), TARGET > 0),
    "one-class bag": (bb.BaggingClassifier(n_estimators=4), np.ones(120)),
    "other bag": (bb.BaggingClassifier(LogisticRegression(), 2), LABELS),
    "mean bag": (bb.BaggingRegressor(n_estimators=40, oob_score=True), TARGET),
    "two outputs": (bb.BaggingRegressor(n_estimators=3), np.c_[TARGET, -TARGET]),
    "soft blend": (bb.BlendingClassifier(VOTERS, cv=2), LABELS),
    "hard blend": (bb.BlendingClassifier(VOTERS, "uniform", voting="hard"), LABELS),
    "mean blend": (bb.BlendingRegressor(GUESSERS, cv=2, refit=False), TARGET),
}


@pytest.fixture(autouse=True)
def nothing_is_computed_unasked():
    def refuse(*args, **kwargs):
        raise AssertionError("A collection was computed.")

    with dask.config.set(scheduler=refuse):
        yield


def compute(collection):
    return collection.compute(scheduler="sync")


def with_an_empty_partition(frame):
    return dd.from_map(
        lambda rows: frame[rows], [slice(50), slice(0), slice(50, None)], meta=frame[:0]
    )


def predicting_methods(model):
    names = [name for name in dir(model) if name.startswith(("predict", "decision_f"))]
    names = [name for name in names if name != "predict_quantiles"]  # Tested with the quantiles.
    return [name for name in names if name != "predict_interval" or model.oob_score]


@pytest.mark.parametrize("name", MODELS)
def test_every_prediction_is_lazy_and_equals_the_local_one(name):
    model, y = MODELS[name]
    frame = numbers(FRAME).set_axis(np.arange(120) * 3)
    on_array, on_frame = clone(model).fit(X, y), clone(model).fit(frame, y)
    for method in predicting_methods(model):
        expected = getattr(on_array, method)(X)
        lazy = getattr(on_array, method)(da.from_array(X, chunks=((50, 0, 70), 2)))
        assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
        assert_array_equal(compute(lazy), expected, strict=True)

        expected = getattr(on_frame, method)(frame)
        lazy = getattr(on_frame, method)(with_an_empty_partition(frame))
        result = compute(lazy)
        assert_array_equal(result, expected)
        if expected.ndim <= 2:
            assert result.index.equals(frame.index)
            assert np.all(result.dtypes == lazy.dtypes)


def test_predictions_become_columns_of_the_frame_that_they_came_from(tmp_path):
    bag = bb.BaggingClassifier(n_estimators=5).fit(FRAME, LABELS)
    compute(dd.from_pandas(FRAME, npartitions=6).to_parquet(tmp_path, compute=False))
    rows = dd.read_parquet(tmp_path)
    rows = rows[rows.a > 0]
    result = compute(rows.assign(label=bag.predict(rows), top=bag.predict_proba(rows)["top"]))
    kept = FRAME[FRAME.a > 0]
    assert_array_equal(result.label, bag.predict(kept))
    assert_array_equal(result.top, bag.predict_proba(kept)[:, 2])


def test_sparse_blocks_and_blocks_of_unknown_length_are_predicted():
    tree = bb.TreeRegressor().fit(X, TARGET)
    blocks = da.from_array(X, chunks=(50, 2))
    assert_array_equal(compute(tree.predict(blocks.map_blocks(sparse.csr_matrix))), TARGET)
    assert_array_equal(compute(tree.predict(blocks[blocks[:, 0] > 0])), TARGET[X[:, 0] > 0])


def test_a_series_of_documents_is_predicted():
    texts = pd.Series([f"{label} {hue}" for label, hue in zip(LABELS, FRAME.hue, strict=True)])
    bag = bb.BaggingClassifier(make_pipeline(CountVectorizer(), MultinomialNB()), 2)
    bag.fit(texts, LABELS)
    assert_array_equal(compute(bag.predict(dd.from_pandas(texts, npartitions=3))), LABELS)


def test_a_later_fit_does_not_change_a_lazy_prediction():
    tree = bb.TreeRegressor().fit(X, TARGET)
    lazy = tree.predict(da.from_array(X, chunks=(50, 3)))
    tree.fit(X, -TARGET)
    assert_array_equal(compute(lazy), TARGET)


@pytest.mark.parametrize("as_frame", [False, True])
def test_the_model_goes_once_to_each_worker(client, as_frame):
    rows = numbers(FRAME) if as_frame else X
    bag = bb.BaggingClassifier(n_estimators=10).fit(rows, LABELS)
    bag.tracer = Tracer()
    lazy = dd.from_pandas(rows, npartitions=40) if as_frame else da.from_array(rows, (3, 3))
    result = bag.predict_proba(lazy).compute(scheduler=client)
    assert_array_equal(result, bag.predict_proba(rows))
    assert bag.tracer.arrivals(client) == [1] * WORKERS


def test_mistakes_are_reported_before_anything_is_computed():
    rows = dd.from_pandas(FRAME, npartitions=2)
    with pytest.raises(NotFittedError):
        bb.TreeRegressor().predict(rows)
    with pytest.raises(ValueError, match="hue"):
        bb.TreeRegressor().fit(FRAME, TARGET).predict(rows.drop(columns="hue"))
    tree = bb.TreeRegressor().fit(X, TARGET)
    with pytest.raises(ValueError, match="expecting 3 features"):
        tree.predict(da.ones((10, 2)))
    with pytest.raises(ValueError, match="two dimensions"):
        tree.predict(da.ones(3))
    with pytest.raises(TypeError, match="Convert it to a Dask array or DataFrame"):
        tree.predict(dask.delayed(X))


def test_scores_of_an_unforeseen_shape_are_an_error_and_not_a_wrong_array():
    bag = bb.BaggingClassifier(SVC(decision_function_shape="ovo"), 2).fit(X, np.arange(120) % 4)
    with pytest.raises(ValueError, match="map_blocks"):
        compute(bag.decision_function(da.from_array(X)))


def calls_that_need_rows():
    bag = bb.BaggingRegressor(n_estimators=40, oob_score=True).fit(X, TARGET)
    blend = bb.BlendingRegressor(GUESSERS, cv=2).fit(X, TARGET)
    rule = bb.rules.Linear().fit(X, TARGET)
    pair = {"X": X, "y": TARGET}
    weighted = {**pair, "sample_weight": np.ones(120)}
    grouped = {**weighted, "groups": np.arange(120)}
    return {
        "learner fit": (bb.TreeRegressor().fit, weighted),
        "learner score": (bb.StumpClassifier().fit(X, LABELS).score, weighted),
        "bag fit_weights": (bag.fit_weights, weighted),
        "bag score": (bag.score, weighted),
        "blend fit": (blend.fit, grouped),
        "blend score": (blend.score, weighted),
        "rule fit": (clone(rule).fit, {"P": X, **grouped}),
        "rule score": (rule.score, {"P": X, "y": TARGET}),
        "rule predict": (rule.predict, {"P": X}),
        "kernel": (bb.kernels.weighted_mean, {"values": X, "weights": np.ones(3)}),
    }


CALLS = calls_that_need_rows()


@pytest.mark.parametrize("name", CALLS)
def test_no_argument_is_loaded_whole_unasked(name):
    call, arguments = CALLS[name]
    for argument, values in arguments.items():
        for lazy in (da.from_array(values), dd.from_array(values)):
            with pytest.raises(TypeError, match=rf"(?s)^{argument} is a Dask .*\.sample\("):
                call(**{**arguments, argument: lazy})


def test_a_collection_is_refused_in_any_position():
    with pytest.raises(TypeError, match=r"^y is a Dask Array"):
        bb.BaggingRegressor().fit(X, da.from_array(TARGET))


@pytest.mark.parametrize(
    "call",
    [
        bb.diagnostics.ambiguity,
        bb.diagnostics.oob_curve,
        bb.diagnostics.oob_importance,
        bb.plot.members,
        bb.plot.oob_curve,
        bb.plot.importance,
        lambda bag, rows, y: bb.diagnostics.bias_variance(Ridge(), rows, y, X[:, :1], TARGET),
        lambda bag, X_test, y: bb.diagnostics.bias_variance(Ridge(), X[:, :1], TARGET, X_test, y),
    ],
)
def test_diagnostics_load_no_collection(call):
    column = X[:, :1]
    bag = bb.BaggingRegressor(n_estimators=10).fit(column, TARGET)
    for data in ((da.from_array(column), TARGET), (column, dd.from_array(TARGET))):
        with pytest.raises(TypeError, match="is a Dask"):
            call(bag, *data)
