"""Text and categories give honest scores, match by value, and leave no rare value in a model."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import bagblend as bb

NUMBERS = np.random.default_rng(0).permutation(600) * 7 + 1000
HIGH = np.median(NUMBERS) < NUMBERS
DAYS = [datetime.date(2000, 1, 1) + datetime.timedelta(int(n)) for n in NUMBERS]
frames = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])


@frames
@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["?", *(str(n / 10) for n in NUMBERS[1:])], r"numbers as text.*odd cells \['\?'\]"),
        ([str(n - 1000) for n in NUMBERS], "numbers as text"),
        ([f"{n:,}" for n in NUMBERS], "numbers as text"),
        ([day.isoformat() for day in DAYS], "dates as text"),
    ],
)
def test_numbers_and_dates_as_text_are_refused_unless_declared(frame, cells, cause):
    with pytest.raises(ValueError, match=f"'size' holds {cause}.*Parse.*declare"):
        bb.StumpClassifier().fit(frame({"size": cells}), HIGH)
    declared = pd.DataFrame({"size": cells}, dtype="category")
    bb.StumpClassifier().fit(declared if frame is pd.DataFrame else pl.from_pandas(declared), HIGH)


@pytest.mark.parametrize("pattern", ["{:05}", "9{:04}", "AB{} 1CD"])
def test_postcodes_stay_categories(pattern):
    codes = np.arange(300) % 100
    table = pd.DataFrame({"postcode": [pattern.format(code) for code in codes]})
    assert bb.TreeClassifier().fit(table, codes % 2).score(table, codes % 2) == 1


@pytest.mark.parametrize("member", [bb.StumpClassifier(), bb.TreeClassifier()])
@pytest.mark.parametrize("copies", [1, 4])
def test_values_that_new_rows_lack_do_not_raise_the_out_of_bag_score(member, copies):
    rows = np.repeat(np.arange(600), copies)
    table = pd.DataFrame({"id": [f"id{n}" for n in NUMBERS[rows]]})
    bag = bb.BaggingClassifier(member, 30, oob_score=True, random_state=0)
    assert bag.fit(table, HIGH[rows], groups=rows if copies > 1 else None).oob_score_ < 0.6


def test_a_small_table_learns_values_that_occur_once():
    table = pd.DataFrame({"pet": ["cat", "dog", "eel"]})
    assert bb.TreeClassifier().fit(table, [0, 1, 2]).predict(table).tolist() == [0, 1, 2]


def test_no_value_of_a_nearly_unique_column_is_kept(tmp_path):
    table = pd.DataFrame({"mail": [f"u{n % 190}@example.org" for n in range(200)] + ["none"] * 20})
    labels = table["mail"] == "none"
    bag = bb.BaggingClassifier(n_estimators=5, random_state=0).fit(table, labels)
    bag.save(tmp_path / "bag")
    assert b"example.org" not in (tmp_path / "bag").read_bytes() + pickle.dumps(bag)
    assert bag.score(table, labels) == 1


@frames
@pytest.mark.parametrize("n_rows", [1, 100])
@pytest.mark.parametrize("member", [bb.StumpRegressor(), bb.TreeRegressor()])
def test_a_new_category_is_not_a_gap(frame, n_rows, member, tmp_path):
    table = frame({"c": ["a", "b", "c", "d", "e", None] * 50})
    bag = bb.BaggingRegressor(member, 5, random_state=0).fit(table, [1, 2, 3, 4, 5, 100] * 50)
    bag.save(tmp_path / "bag")
    for model in (bag, bb.load(tmp_path / "bag"), bag.estimators_[0]):
        assert model.predict(frame({"c": ["new"] * n_rows})).max() <= 5
        assert model.predict(table[5:6]) == pytest.approx(100)


def test_a_declared_level_that_training_lacks_keeps_its_place():
    table = pd.DataFrame({"size": pd.Categorical(list("SML"), list("SML"), ordered=True)})
    assert bb.StumpClassifier().fit(table[:2], [0, 1]).predict(table).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    "times",
    [
        pd.Series(DAYS),
        pd.Series(pd.to_datetime(DAYS, utc=True)),
        pd.Series(pd.to_datetime(DAYS).to_period("D")),
        pd.Series(pd.to_timedelta(NUMBERS)),
    ],
)
def test_times_as_categories_match_plain_times(times):
    plain = times.to_frame("at")
    model = bb.StumpClassifier().fit(plain.astype("category"), HIGH)
    assert_array_equal(model.predict(plain), HIGH)
    assert_array_equal(model.predict(plain.astype("category")), HIGH)


def test_a_number_and_its_text_are_never_different_categories():
    with pytest.raises(ValueError, match="holds both 1 and '1'"):
        bb.TreeClassifier().fit(pd.DataFrame({"c": [1, "1", "a"]}), [0, 0, 1])
    model = bb.TreeClassifier().fit(pd.DataFrame({"c": [0, 1, "2", "a"]}), [0, 1, 2, 3])
    assert model.predict(pd.DataFrame({"c": ["1", 2, "a"]})).tolist() == [1, 2, 3]
    assert model.predict(pd.DataFrame({"c": ["1"]})) == 1


def test_members_share_the_codes_of_their_bag():
    table = pd.DataFrame(
        {"x": NUMBERS, "c": [f"v{n % 50}" for n in NUMBERS], "d": list("ab") * 300}
    )
    bag = bb.BaggingClassifier(n_estimators=8, max_features=2, random_state=0).fit(table, HIGH)
    members = list(bag.estimators_)
    assert (
        len({id(codes) for each in members for codes in each._model.encoding.codes.values()}) == 2
    )
    own = [each.predict_proba(table[each.feature_names_in_]) for each in members]
    np.testing.assert_allclose(np.mean(own, axis=0), bag.predict_proba(table))
