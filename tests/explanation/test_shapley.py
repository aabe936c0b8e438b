"""Shapley values against their definition, against shap, and against the prediction."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.datasets import make_classification, make_friedman1
from sklearn.linear_model import Ridge

import bagblend as bb
from reference.shapley import as_arrays, shapley_by_subsets


def table(n_rows=200, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["a", "b", "gaps"])
    codes = rng.integers(18, size=n_rows)
    target = (X.a * X.b + X.gaps + np.sin(codes)).to_numpy()
    X["hue"] = [f"hue {code}" for code in codes]
    X.loc[::5, "gaps"] = np.nan
    X.loc[::11, "hue"] = None
    return X, target, np.array(["low", "mid", "top"])[np.digitize(target, [-0.6, 0.6])]


X, TARGET, LABELS = table()
NEW = table(9, seed=1)[0].assign(hue=lambda rows: rows.hue.where(rows.index != 3, "new"))


def total(explanation):
    return explanation.base_values + explanation.values.sum(axis=1)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("learner", "y"),
    [
        (bb.TreeRegressor(max_depth=7, random_state=0), TARGET),
        (bb.TreeClassifier(min_samples_leaf=3, random_state=0), LABELS),
        (bb.TreeClassifier(random_state=0), TARGET > 0),
        (bb.StumpClassifier(), LABELS),
        (bb.StumpRegressor(), np.ones(200)),
    ],
)
def test_a_tree_s_values_are_those_of_the_definition(learner, y, weighted):
    tree = learner.fit(X, y, 1 + np.arange(200) % 7 / 3 if weighted else None)
    explanation = tree.explain(NEW)
    expected = shapley_by_subsets(tree, NEW)
    assert explanation.names == list(X)
    assert_allclose(explanation.values, expected.reshape(explanation.values.shape), atol=1e-12)
    prediction = getattr(tree, "predict_proba", tree.predict)(NEW)
    assert_allclose(total(explanation), prediction, atol=1e-12)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # Importing shap warns.
@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_a_forest_s_values_are_shap_s(n_classes):
    import shap

    if n_classes:
        features, y = make_classification(
            400, 12, n_informative=8, n_classes=n_classes, random_state=0
        )
        bag = bb.BaggingClassifier(bb.TreeClassifier(max_features=2), 5, random_state=0)
    else:
        features, y = make_friedman1(400, 12, random_state=0)
        bag = bb.BaggingRegressor(n_estimators=5, random_state=0)
    bag.fit(features[:370], y[:370])
    trees = [as_arrays(tree, scale=1 / 5) for tree in bag.estimators_]
    theirs = shap.TreeExplainer({"trees": trees, "input_dtype": np.float64})
    ours = bag.explain(features[370:])
    assert_allclose(ours.values, theirs.shap_values(features[370:]), rtol=0, atol=1e-9)
    assert_allclose(np.ravel(ours.base_values[0]), theirs.expected_value, rtol=0, atol=1e-9)
    whole = shap.Explanation(ours.values, ours.base_values, ours.data, feature_names=ours.names)
    assert_array_equal(whole[3, "x2"].values, ours.values[3, 2])


@pytest.mark.parametrize("voting", ["soft", "hard"])
@pytest.mark.parametrize("y", [LABELS, TARGET > 0], ids=["three", "two"])
@pytest.mark.parametrize("rule", ["uniform", "greedy", "linear"])
def test_values_add_up_to_what_a_weighted_bag_of_classifiers_sums(rule, y, voting):
    tree = bb.TreeClassifier(min_samples_leaf=4)
    bag = bb.BaggingClassifier(tree, 12, max_features=3, voting=voting, random_state=0)
    bag.fit(X[:130], y[:130]).fit_weights(X[130:], y[130:], rule)
    summed = total(bag.explain(NEW))
    probabilities = softmax(summed, axis=1) if rule == "linear" else summed
    assert_allclose(probabilities, bag.predict_proba(NEW), atol=1e-12)


def test_values_add_up_under_learned_weights_and_for_several_outputs():
    bag = bb.BaggingRegressor(n_estimators=12, random_state=0)
    bag.fit(X[:130], TARGET[:130] + 9).fit_weights(X[130:], TARGET[130:] + 20)
    assert_allclose(total(bag.explain(NEW)), bag.predict(NEW), atol=1e-12)
    bag.fit(X, np.c_[TARGET, TARGET**2])
    assert bag.explain(NEW).values.shape == (9, 4, 2)
    assert_allclose(total(bag.explain(NEW)), bag.predict(NEW), atol=1e-12)


def test_values_add_up_in_a_full_depth_forest_whatever_the_threads_and_blocks():
    features, y = make_friedman1(3000, 30, noise=1, random_state=0)
    bag = bb.BaggingRegressor(n_estimators=4, random_state=0, n_jobs=1).fit(features, y)
    alone = bag.explain(features[:150])
    assert_allclose(total(alone), bag.predict(features[:150]), rtol=0, atol=1e-9)
    bag.set_params(n_jobs=2)
    assert_array_equal(bag.explain(features[7:140]).values, alone.values[7:140])
    assert_array_equal(bag.explain(sparse.csr_array(features[:3])).values, alone.values[:3])


@pytest.mark.parametrize("n_columns", [1, 1001])
def test_values_add_up_in_a_chain_of_a_thousand_levels(n_columns):
    steps = np.arange(1001.0)
    features, y = (steps[:, None], steps % 2) if n_columns == 1 else (np.eye(1001), steps)
    tree = bb.TreeRegressor(random_state=0).fit(features, y)
    assert tree.get_depth() == 1000
    rows = np.vstack([features[::100], np.ones(n_columns)])
    assert_allclose(total(tree.explain(rows)), tree.predict(rows), rtol=0, atol=1e-9)


def test_a_loaded_bag_gives_the_same_values(tmp_path):
    bag = bb.BaggingClassifier(n_estimators=5).fit(X, LABELS, 1 + np.arange(200) / 7)
    bag.save(tmp_path / "bag")
    assert_array_equal(bb.load(tmp_path / "bag").explain(NEW).values, bag.explain(NEW).values)


@pytest.mark.parametrize("y", [TARGET, LABELS], ids=["numbers", "classes"])
@pytest.mark.parametrize("container", ["frame", "array"])
def test_a_dask_collection_is_explained_lazily(container, y):
    import dask.array as da
    import dask.dataframe as dd

    rows = X if container == "frame" else X[["a", "gaps"]].to_numpy()
    lazy = dd.from_pandas(rows, 3) if container == "frame" else da.from_array(rows, (70, 2))
    kind = bb.BaggingRegressor if y is TARGET else bb.BaggingClassifier
    bag = kind(n_estimators=3).fit(rows, y)
    found, expected = bag.explain(lazy), bag.explain(rows)
    assert_array_equal(found.values.compute(scheduler="sync"), expected.values)
    assert_array_equal(found.base_values.compute(scheduler="sync"), expected.base_values)


@pytest.mark.parametrize(
    ("bag", "cause"),
    [
        (bb.BaggingClassifier(bb.PocketClassifier(5), 2), "pockets"),
        (bb.BaggingRegressor(Ridge(), 2), "Ridge"),
    ],
)
def test_only_native_trees_are_explained(bag, cause):
    bag.fit(X[["a", "b"]], TARGET > 0)
    with pytest.raises(ValueError, match=cause):
        bag.explain(X[["a", "b"]])


def test_a_tree_from_a_version_1_file_must_be_fitted_again(request):
    bag = bb.load(request.config.rootpath / "tests/storage/version_1/forest.bag")
    with pytest.raises(ValueError, match="again"):
        bag.explain(pd.DataFrame(np.nan, [0], bag.feature_names_in_))


def test_too_many_wide_sparse_rows_are_refused_at_once():
    X = sparse.eye_array(1000, 2**20, format="csr")
    tree = bb.TreeClassifier(max_depth=2).fit(X, np.arange(1000) % 2)
    with pytest.raises(ValueError, match="at most 256 rows"):
        tree.explain(X)
