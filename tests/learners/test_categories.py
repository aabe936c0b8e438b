"""Each tree's own table of a text column: what it holds, and that it leaks nothing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

import bagblend as bb
from bagblend import _core
from strategies import forcing


def text(codes):
    return np.char.add("v", codes.astype(str))


def towns(n_rows, n_values, seed=0):
    """A text column whose values' effects have nothing to do with their order, and a number."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(n_values, size=n_rows)
    X = pd.DataFrame({"town": text(codes), "size": rng.normal(size=n_rows)})
    X.loc[::17, "town"] = None
    effect = np.where(X.town.isna(), 3, rng.normal(size=n_values)[codes])
    return X, effect + X["size"].to_numpy() / 2 + rng.normal(size=n_rows) / 2


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("n_values", [10, 100, 2000])
def test_random_labels_score_nothing_out_of_bag(n_values, grouped):
    rng = np.random.default_rng(n_values)
    # A group is two copies of a row.
    units = np.arange(4000).repeat(2) if grouped else np.arange(6000)
    X = pd.DataFrame({name: text(rng.integers(n_values, size=6000))[units] for name in "abc"})
    y = rng.integers(2, size=6000)[units]
    bag = bb.BaggingClassifier(n_estimators=40, oob_score=True, random_state=0)
    bag.fit(X, y, groups=units if grouped else None)
    assert abs(roc_auc_score(y, bag.oob_decision_function_[:, 1]) - 0.5) < 0.04


def test_a_forest_does_better_with_the_tables_than_with_codes():
    X, y = towns(6000, 300)
    ordered = X.astype({"town": pd.CategoricalDtype(sorted(X.town.dropna().unique()), True)})
    errors = []
    for table in (X, ordered):
        bag = bb.BaggingRegressor(bb.TreeRegressor(min_samples_leaf=5), 30, random_state=0)
        bag.fit(table[:3000], y[:3000])
        errors.append(np.mean((bag.predict(table[3000:]) - y[3000:]) ** 2))
    assert errors[0] < 0.8 * errors[1]


def test_the_means_are_those_of_the_member_s_distinct_rows_shrunk_by_five():
    X, y = towns(900, 40)
    bag = bb.BaggingRegressor(n_estimators=2, random_state=0).fit(X, y)
    core = bag.estimators_[1]._bag
    means, counts = map(np.array, _core.describe_encodings(core, 0))
    rows = np.unique(bag.estimators_samples_[1])
    gains = pd.Series(y[rows] - y[rows].mean()).groupby(X.town.fillna("gap").to_numpy()[rows])
    listed = [*core.schema.categories[0], "unseen", "gap"]
    expected = (gains.sum() / (gains.size() + 5)).reindex(listed, fill_value=0).to_numpy()
    assert_allclose(means / means[-1], expected / expected[-1], rtol=1e-5)
    assert_array_equal(counts, (gains.size() - 1).reindex(listed, fill_value=0))


def test_one_split_takes_a_set_of_values_and_a_stump_keeps_codes():
    X = pd.DataFrame({"hue": list("abcdef") * 20})
    y = np.arange(120) % 2
    tree = bb.TreeClassifier(max_depth=1, random_state=0).fit(X, y)
    assert tree.score(X, y) == 1
    assert any(f"hue in {list(side)}" in tree.to_text() for side in ("ace", "bdf"))
    assert_array_equal(tree.feature_importances_, [1])
    assert bb.StumpClassifier().fit(X, y).score(X, y) < 0.7


@pytest.mark.parametrize("n_values", [4, 60])
def test_a_tree_learns_labels_that_the_category_decides(n_values):
    rng = np.random.default_rng(0)
    codes = rng.integers(n_values, size=2400)
    X, y = pd.DataFrame({"town": text(codes)}), rng.integers(3, size=n_values)[codes]
    for seed in range(5):
        assert bb.TreeClassifier(random_state=seed).fit(X, y).score(X, y) == 1


def test_an_unseen_value_gets_the_overall_mean_and_a_gap_its_own():
    X, y = towns(3000, 40)
    bag = bb.BaggingRegressor(n_estimators=30, random_state=0).fit(X, y)
    unseen, gap = bag.predict(pd.DataFrame({"town": ["new", None], "size": 0.0}))
    assert abs(unseen - y.mean()) < 0.7
    assert abs(gap - 3) < 0.5


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_threads_and_fast_paths_change_no_bit(n_classes, weighted, tmp_path):
    X, y = towns(3000, 200)
    if n_classes:
        y = pd.qcut(y, n_classes, labels=False)
    kind = bb.BaggingClassifier if n_classes else bb.BaggingRegressor
    weights = 1 + np.arange(3000) % 7 / 3 if weighted else None

    def saved(n_jobs):
        bag = kind(n_estimators=3, max_samples=0.6, bootstrap=False, random_state=0, n_jobs=n_jobs)
        bag.fit(X, y, weights).set_params(n_jobs=None).save(tmp_path / "bag")
        return (tmp_path / "bag").read_bytes()

    with forcing():
        plain = saved(1)
    assert saved(2) == plain
    for strategy in ("histogram_search", "lane_search", "member_ranks"):
        with forcing(strategy):
            assert saved(1) == plain
