"""A saved bag comes back whole."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

import bagblend as bb
from bagblend import _core

X, y = make_classification(90, 4, random_state=0)
df = pd.DataFrame(X, columns=['a"', "ü", "c\n", "d"]).assign(hue=np.array(["red", "青"])[y])


@pytest.fixture
def reload(tmp_path):
    def through_a_file(bag):
        bag.save(tmp_path / "bag")
        return bb.load(tmp_path / "bag")

    return through_a_file


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.array([-1, 1], "i1"),
        np.array([1, 2**64 - 1], "u8"),
        np.array([1, 2], "f4"),
        np.array(["1", "sí"]),
        np.array(["no", "yes"], object),
        np.array(["2020-01-01", "2021-01-01"], "M8[D]"),
    ],
)
def test_labels_keep_their_type_and_frames_their_meaning(labels, reload):
    bag = bb.BaggingClassifier(n_estimators=20, oob_score=True, random_state=0).fit(df, labels[y])
    loaded = reload(bag)
    assert_array_equal(loaded.predict(df), bag.predict(df), strict=True)
    assert_array_equal(loaded.feature_names_in_, df.columns)
    assert_array_equal(loaded.oob_decision_function_, bag.oob_decision_function_)
    assert (loaded.oob_score_, loaded.get_params()) == (bag.oob_score_, bag.get_params())


@pytest.mark.parametrize(
    "bag",
    [
        bb.BaggingClassifier(bb.PocketClassifier(50), 5, max_samples=0.5, sampling="balanced"),
        bb.BaggingClassifier(bb.StumpClassifier("error"), 5, max_features=0.5, voting="hard"),
        bb.BaggingRegressor(bb.TreeRegressor(max_features="sqrt", min_samples_leaf=0.1), 5),
        bb.BaggingRegressor(bb.StumpRegressor(), 20, sampling=bb.Blocks(3), oob_score=True),
    ],
)
def test_a_loaded_bag_keeps_its_weights_and_can_grow(bag, reload):
    loaded = reload(bag.fit(X, y).fit_weights(X + 0.1, y))
    assert repr(loaded) == repr(bag)
    assert_array_equal(loaded.estimator_weights_, bag.estimator_weights_)
    assert_array_equal(loaded.predict(X), bag.predict(X))
    assert_array_equal(vars(loaded).get("_oob_residuals"), vars(bag).get("_oob_residuals"))
    for each in (bag, loaded):
        with pytest.warns(UserWarning, match="fit_weights again"):
            each.set_params(warm_start=True, n_estimators=25).fit(X, y)
    assert_array_equal(loaded.predict_members(X), bag.predict_members(X))


def test_a_file_without_notes_or_names_loads(tmp_path):
    native = _core.fit_bag(
        _core.Dataset(X, labels=y), _core.stump(criterion="gini"), members=7, seed=3
    )
    _core.save([native], tmp_path / "bag")
    loaded = bb.load(tmp_path / "bag")
    same = bb.BaggingClassifier(bb.StumpClassifier(), 7, random_state=3).fit(X, y)
    assert_array_equal(loaded.classes_, [0, 1])
    assert_array_equal(loaded.predict_proba(X), same.predict_proba(X))
    assert loaded.estimators_[0].to_text() == same.estimators_[0].to_text()
    assert_array_equal(loaded.fit(X, y).predict_proba(X), same.predict_proba(X))


@pytest.mark.parametrize("kind", [bb.BaggingClassifier, bb.BaggingRegressor])
def test_a_bag_with_the_default_criterion_of_cpp_can_grow(kind, tmp_path):
    data = _core.Dataset(X, **{"labels" if kind is bb.BaggingClassifier else "targets": y})
    tree = _core.tree(
        criterion="auto", max_depth=None, min_samples_split=2, min_samples_leaf=1, max_features=None
    )
    _core.save([_core.fit_bag(data, tree, members=3, seed=3)], tmp_path / "bag")
    grown = bb.load(tmp_path / "bag").set_params(warm_start=True, n_estimators=5).fit(X, y)
    whole = kind(n_estimators=5, random_state=3).fit(X, y)
    assert_array_equal(grown.predict_members(X), whole.predict_members(X))


@pytest.mark.parametrize(
    "notes",
    [
        "[1",
        "[1]",
        pytest.param("[" * 100_000, id="deep"),
        '{"parameters": {"estimator": "os.system"}}',
        '{"parameters": {"estimator__max_depth": 1}}',
        '{"parameters": {"n_jobs": "many"}}',
        '{"parameters": {"verbose": [1]}}',
        '{"label_dtype": "(10000,10000)f8"}',
        '{"label_dtype": "|V100000000"}',
        '{"label_dtype": "|b1"}',
        '{"label_dtype": 8}',
    ],
)
def test_unsound_metadata_is_refused(notes, tmp_path):
    native = bb.BaggingClassifier(n_estimators=2).fit(X, y + 1)._model.native_bag
    _core.save([native.with_metadata({"python": notes}, {})], tmp_path / "bag")
    with pytest.raises(ValueError, match="metadata is damaged"):
        bb.load(tmp_path / "bag")


def test_a_pickle_holds_nothing_large_twice(reload, tmp_path):
    features, target = make_classification(5000, 4, random_state=0)
    bag = bb.BaggingRegressor(bb.StumpRegressor(), oob_score=True).fit(features, target)
    sizes = len(pickle.dumps(reload(bag))), len(pickle.dumps(bag))
    assert max(sizes) < (tmp_path / "bag").stat().st_size + 2000


def test_what_a_file_cannot_hold_is_refused_and_the_old_file_stays(tmp_path):
    path = tmp_path / "bag"
    path.write_text("old")
    with pytest.raises(ValueError, match="pickle or skops"):
        bb.BaggingClassifier(LogisticRegression(), 2).fit(X, y).save(path)
    with pytest.raises(ValueError, match="cannot hold labels"):
        bb.BaggingClassifier().fit(X, [Fraction(int(label), 3) for label in y]).save(path)
    assert path.read_text() == "old"
