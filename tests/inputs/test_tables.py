"""Data as users hold it gives the same model as clean data."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import bagblend as bb

X = np.arange(12.0).reshape(-1, 1)
y = np.repeat([0, 1], 6)
WIDE = np.random.default_rng(0).integers(0, 5, (60, 4)).astype(float)
DAYS = [datetime.datetime(2020, 1, 1 + day) for day in range(12)]
splitters = pytest.mark.parametrize("learner", [bb.StumpClassifier, bb.TreeClassifier])


def bag():
    return bb.BaggingClassifier(n_estimators=5, random_state=0)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda a: a[::-1].copy()[::-1],
        lambda a: np.broadcast_to(a, a.shape),
        *(lambda a, t=t: a.astype(t) for t in ("f2", "f4", ">f8", "g", "u1", "i8", "O")),
        sparse.csc_matrix,
        sparse.coo_array,
        pd.DataFrame,
        lambda a: pd.DataFrame(a).astype({0: "Int8", 1: "Float32", 2: "int64[pyarrow]", 3: "O"}),
        lambda a: pd.DataFrame(a).astype(pd.SparseDtype(float, 0)),
        pl.DataFrame,
        lambda a: pl.DataFrame(a).cast({"column_0": pl.UInt8, "column_1": pl.Decimal(4, 1)}),
    ],
)
def test_any_container_equals_a_clean_array(convert, monkeypatch):
    monkeypatch.setattr("bagblend._inputs.sparse._BLOCK_CELLS", 100)
    labels = np.arange(60) % 3
    expected = bag().fit(WIDE, labels).predict_proba(WIDE)
    assert_array_equal(bag().fit(convert(WIDE), labels).predict_proba(convert(WIDE)), expected)


@splitters
@pytest.mark.parametrize("features", [X * 1e-9, X + 1.7e9, X.astype(int) + 2**40])
def test_units_and_offsets_lose_nothing(learner, features):
    assert learner().fit(features, y).score(features, y) == 1


@pytest.mark.parametrize("target", [y * 1e-9, y + 1e9])
def test_a_target_of_two_values_gets_two_leaves(target):
    assert bb.TreeRegressor().fit(X, target).get_n_leaves() == 2


@splitters
@pytest.mark.parametrize(
    "table",
    [
        np.where(y, np.nan, 7.0)[:, None],
        np.ma.masked_array(X * 0, y),
        [[7]] * 6 + [[None]] * 6,
        np.array([[0.5]] * 6 + [[None]] * 6, dtype=object),
        pd.DataFrame({"a": [0.5] * 6 + [None, np.nan, pd.NA] * 2}, dtype=object),
        *(
            frame({"a": series([value] * 6 + [None] * 6)})
            for value in (7, True, "red", DAYS[0], DAYS[0].date(), DAYS[1] - DAYS[0])
            for frame, series in (
                (pl.DataFrame, pl.Series),
                (pd.DataFrame, pd.Series),
                (pd.DataFrame, pd.array),
                (pd.DataFrame, pd.Categorical),
            )
        ),
    ],
)
def test_missing_is_told_from_present(learner, table):
    assert learner().fit(table, y).score(table, y) == 1


def test_categories_are_matched_by_value():
    hues = ["red"] * 4 + ["blue"] * 4 + [None] * 4
    tree = bb.TreeClassifier().fit(pd.DataFrame({"hue": hues}), np.repeat([0, 1, 2], 4))
    new = ["blue", None, "red"]
    for table in (
        pd.DataFrame({"hue": pd.Categorical(new, categories=["red", "green", "blue", "pink"])}),
        pl.DataFrame({"hue": new}),
        pl.DataFrame({"hue": new}, schema={"hue": pl.Categorical}),
    ):
        assert tree.predict(table).tolist() == [1, 2, 0]
    assert tree.predict(pd.DataFrame({"hue": [np.nan]})) == 2


@pytest.mark.parametrize(
    "column", [lambda v, order: pd.Categorical(v, order, ordered=True), pl.Series]
)
def test_ordered_categories_keep_their_order(column):
    order = ["low", "mid", "high"]
    if column is pl.Series:
        table = pl.DataFrame({"a": pl.Series(order, dtype=pl.Enum(order))})
    else:
        table = pd.DataFrame({"a": column(order, order)})
    text = bb.StumpClassifier().fit(table, ["no", "no", "yes"]).to_text()
    assert (
        text == "if a in ['low', 'mid'] or unseen or missing:\n    'no' (1)\nelse:\n    'yes' (1)"
    )


def test_times_compare_across_units_zones_and_libraries():
    table = pd.DataFrame({"at": pd.to_datetime(DAYS, utc=True)})
    tree = bb.TreeClassifier().fit(table, np.arange(12))
    other = pd.DataFrame({"at": table["at"].dt.as_unit("ns").dt.tz_convert("Asia/Tokyo")})
    assert_array_equal(tree.predict(other), np.arange(12))
    assert_array_equal(tree.predict(pl.DataFrame({"at": DAYS})), np.arange(12))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, pd.DataFrame])
def test_floats_are_not_copied(dtype, container):
    table = container(WIDE.astype(dtype))
    assert np.shares_memory(bb._inputs.features.dense_features(table), np.asarray(table))


def test_a_column_that_was_empty_in_training_may_hold_text_later():
    table = pd.DataFrame({"size": X[:, 0], "note": pd.array([None] * 12, dtype="string")})
    assert_array_equal(bb.TreeClassifier().fit(table, y).predict(table.assign(note="new")), y)
    assert bb.TreeClassifier().fit([[0, None], [1, None]], [0, 1]).predict([[1, 5]]) == 1


def mixed_frame(n_rows):
    rng = np.random.default_rng(0)
    words = rng.choice(np.array(["a", "b", "c", None]), n_rows)
    return pd.DataFrame(
        {
            "narrow": rng.random(n_rows, dtype="f4"),
            "large": rng.integers(2**40, size=n_rows),
            "flag": rng.random(n_rows) < 0.5,
            "gaps": pd.array(rng.choice(np.array([1, 2, None]), n_rows), "Int64"),
            "text": words,
            "kind": pd.Categorical(words[::-1], ["c", "unused", "a", "b"]),
        }
    )


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize("n_rows", [1, 7, 100])
def test_a_few_rows_are_predicted_as_among_many(convert, n_rows):
    frame = mixed_frame(5000)
    model = bb.TreeRegressor(random_state=0).fit(convert(frame), np.arange(5000))
    frame.loc[::5, "text"] = "unseen"
    expected, table = model.predict(frame)[:200], convert(frame)
    assert_array_equal(model.predict(table)[:200], expected)
    parts = [model.predict(table[start : start + n_rows]) for start in range(0, 200, n_rows)]
    assert_array_equal(np.concatenate(parts)[:200], expected)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"c": [datetime.time(hour) for hour in range(12)]}),
        pl.DataFrame({"c": [datetime.time(hour) for hour in range(12)]}),
        pd.DataFrame({"c": pd.period_range("2020-01", periods=12, freq="M")}),
        pd.DataFrame({"c": list(np.array(DAYS, "M8[D]"))}, dtype=object),
        pl.DataFrame({"c": pl.Series(range(12), dtype=pl.Int128)}),
    ],
)
def test_unseen_times_of_every_kind_fall_in_order(frame):
    model = bb.StumpRegressor().fit(frame[::2], y[::2])
    assert_array_equal(model.predict(frame[1::8]), [0, 1])


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_dates_may_become_categories_and_back(unit):
    dates = pd.DataFrame({"day": np.array(DAYS, f"M8[{unit}]")})
    for seen, asked in ((dates, dates.astype("category")), (dates.astype("category"), dates)):
        assert_array_equal(bb.TreeClassifier().fit(seen, y).predict(asked), y)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("n_rows", [12, 48])
def test_times_and_numbers_do_not_stand_in_for_each_other(frame, n_rows, tmp_path):
    days = np.resize(np.array(DAYS, "M8[us]"), n_rows)
    dates, numbers = frame({"day": days}), frame({"day": days.astype(float)})
    labels = np.resize(y, n_rows)
    for seen, asked in ((dates, numbers), (numbers, dates)):
        fitted = bag().fit(seen, labels)
        fitted.save(tmp_path / "bag")
        for model in (fitted, bb.load(tmp_path / "bag"), bb.TreeClassifier().fit(seen, labels)):
            assert_array_equal(model.predict(seen), labels)
            with pytest.raises(ValueError, match=r"'day' holds \w+, but held"):
                model.predict(asked)
    model = bag().fit(dates, labels)
    assert len(model.predict(frame({"day": [np.nan]}))) == 1
    with pytest.raises(ValueError, match="Parse it as times"):
        model.predict(frame({"day": ["2020-01-01"]}))
    with pytest.raises(ValueError, match="warm_start"):
        model.set_params(warm_start=True, n_estimators=6).fit(numbers, labels)


def test_badly_decoded_text_is_a_category_like_any_other():
    frame = pd.DataFrame({"file": ["\udc80"] * 6 + ["\udc81"] * 6}, dtype=object)
    assert_array_equal(bb.TreeClassifier().fit(frame, y).predict(frame), y)


def test_a_long_polars_column_of_nothing_but_gaps_is_missing():
    model = bb.TreeClassifier().fit(pl.DataFrame({"c": ["a"] * 6 + [None] * 6}), y)
    assert model.predict(pl.DataFrame({"c": [None] * 5000}, {"c": pl.String})).all()


@pytest.mark.parametrize(
    "model",
    [
        bb.TreeClassifier(),
        bb.BaggingClassifier(n_estimators=5, random_state=0),
        bb.BlendingClassifier([("tree", bb.TreeClassifier())], "uniform"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_reordered_numbered_columns_are_refused(model):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)))
    expected = model.fit(frame, frame[0] > 0).predict(frame)
    np.testing.assert_array_equal(model.predict(frame.to_numpy()), expected)
    with pytest.raises(ValueError, match=r"columns \[2, 1, 0\].*fitted on \[0, 1, 2\]"):
        model.predict(frame[[2, 1, 0]])
    model.fit(frame.to_numpy(), frame[0] > 0).predict(frame[[2, 1, 0]])


def test_a_loaded_bag_refuses_reordered_numbered_columns(tmp_path):
    frame = pd.DataFrame(WIDE)
    bag().fit(frame, frame[0] > 1).save(tmp_path / "bag")
    assert bb.load(tmp_path / "bag").score(frame, frame[0] > 1) == 1
    with pytest.raises(ValueError, match=r"columns \[3, 2, 1, 0\]"):
        bb.load(tmp_path / "bag").predict(frame[[3, 2, 1, 0]])


@pytest.mark.parametrize("dtype", ["duration[ns][pyarrow]", object])
def test_nanoseconds_are_kept_apart(dtype):
    table = pd.DataFrame({"wait": np.arange(12).astype("m8[ns]")}).astype(dtype)
    assert bb.TreeClassifier().fit(table, y).score(table, y) == 1
