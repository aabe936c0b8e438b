"""The forests with scikit-learn's parameters."""

import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import ensemble
from sklearn.datasets import make_classification
from sklearn.linear_model import Ridge

import bagblend as bb

NAMES = [
    "RandomForestClassifier",
    "RandomForestRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
]
each_forest = pytest.mark.parametrize("name", NAMES)
X, y = make_classification(300, 6, weights=[0.8], flip_y=0.1, random_state=0)


def forest(name, n_estimators=10, **options):
    return getattr(bb, name)(n_estimators, random_state=0, **options)


@each_forest
def test_the_signature_is_scikit_learns(name):
    ours, theirs = (
        [
            (p.name, p.kind, p.default)
            for p in inspect.signature(getattr(home, name)).parameters.values()
        ]
        for home in (bb, ensemble)
    )
    added = [("keep_targets", inspect.Parameter.KEYWORD_ONLY, False)] if "Regressor" in name else []
    assert ours == theirs + added


@each_forest
def test_a_forest_is_a_bag_of_trees(name):
    extra, classify = name.startswith("Extra"), name.endswith("Classifier")
    tree = (
        bb.TreeClassifier(max_features="sqrt") if classify else bb.TreeRegressor(max_features=1.0)
    )
    tree.set_params(splitter="random" if extra else "best")
    kind = bb.BaggingClassifier if classify else bb.BaggingRegressor
    bag = kind(tree, 10, bootstrap=not extra, random_state=0).fit(X[::2], y[::2])
    assert_array_equal(forest(name).fit(X[::2], y[::2]).predict_members(X), bag.predict_members(X))


@each_forest
@pytest.mark.parametrize("least", [10, 10 / 300])
def test_a_leaf_counts_distinct_rows(name, least):
    fitted = forest(name, min_samples_leaf=least, bootstrap=True).fit(X, y)
    assert min(tree.tree_.n_node_samples.min() for tree in fitted) == 10


@pytest.mark.parametrize("bootstrap", [True, False])
def test_class_weights_multiply_the_sample_weights(bootstrap):
    def fit(weights, **options):
        fitted = forest(NAMES[0], bootstrap=bootstrap, max_depth=3, **options)
        return fitted.fit(X, np.array(["a", "b"])[y], weights).predict_proba(X)

    weights = 1.0 + np.arange(300) % 3
    assert_allclose(fit(weights, class_weight={"b": 4}), fit(weights * (1 + 3 * y)))
    totals = np.bincount(y, weights)
    assert_allclose(fit(weights, class_weight="balanced"), fit(weights * (300 / totals)[y]))


def test_each_sample_is_balanced_on_request():
    for tree in forest(NAMES[0], class_weight="balanced_subsample").fit(X, y):
        assert_allclose(tree.tree_.value[0, 0], 0.5, atol=1e-6)


def test_class_weights_leave_the_out_of_bag_score_unweighted():
    fitted = forest(NAMES[0], 60, class_weight="balanced", oob_score=True).fit(X, y)
    assert fitted.oob_score_ == np.mean(fitted.oob_decision_function_.argmax(axis=1) == y)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        (NAMES[0], {"class_weight": {1: 3.0}, "oob_score": "roc_auc", "max_samples": 0.5}),
        (NAMES[0], {"class_weight": "balanced_subsample", "min_samples_leaf": 3}),
        (NAMES[1], {"monotonic_cst": [1, 0, 0, 0, 0, -1], "max_leaf_nodes": 9}),
        (NAMES[2], {"class_weight": "balanced", "max_features": 2}),
        (NAMES[3], {"criterion": "poisson", "ccp_alpha": 0.001}),
    ],
)
def test_a_forest_loads_as_itself_and_grows_on(name, options, tmp_path):
    fitted = forest(name, **options).fit(X, y)
    fitted.save(tmp_path / "forest")
    loaded = pickle.loads(pickle.dumps(bb.load(tmp_path / "forest")))
    assert (type(loaded), loaded.get_params()) == (type(fitted), fitted.get_params())
    loaded.set_params(warm_start=True, n_estimators=12).fit(X, y)
    whole = forest(name, 12, **options).fit(X, y)
    assert_array_equal(loaded.predict_members(X), whole.predict_members(X))


@pytest.mark.parametrize(
    "bag", [forest(NAMES[0], 20), bb.BaggingRegressor(None, 3, max_features=2)]
)
def test_a_bags_leaves_and_paths_are_its_members(bag):
    bag.fit(X[::2], y[::2])
    members = list(zip(bag, bag.estimators_features_, strict=True))
    assert_array_equal(bag.apply(X).T, [tree.apply(X[:, own]) for tree, own in members])
    paths, starts = bag.decision_path(X)
    each = [tree.decision_path(X[:, own]) for tree, own in members]
    assert_array_equal(paths.toarray(), sparse.hstack(each).toarray())
    assert_array_equal(np.diff(starts), [tree.tree_.node_count for tree in bag])


def test_several_outputs_have_leaves_of_their_own():
    both = forest(NAMES[1]).fit(X, np.column_stack([y, X[:, 0]]))
    assert_array_equal(both.apply(X)[:, :, 0], forest(NAMES[1]).fit(X, y).apply(X))
    with pytest.raises(ValueError, match="one output"):
        both.decision_path(X)


@pytest.mark.parametrize(
    "bag", [bb.BaggingRegressor(Ridge(), 2), bb.BaggingClassifier(bb.PocketClassifier(), 2)]
)
def test_only_trees_have_leaves(bag):
    with pytest.raises(ValueError, match="stumps and trees"):
        bag.fit(X, y).apply(X)


@pytest.mark.parametrize(
    ("name", "options", "target", "message"),
    [
        (NAMES[1], {"criterion": "absolute_error"}, y, "DecisionTreeRegressor"),
        (NAMES[0], {}, np.column_stack([y, y]), "MultiOutputClassifier"),
        (NAMES[0], {"class_weight": "even"}, y, "class_weight"),
        (NAMES[0], {"class_weight": {0: -1}}, y, "class_weight"),
        (NAMES[2], {"max_samples": 0.5}, y, "bootstrap=True"),
    ],
)
def test_what_is_not_offered_is_refused_with_the_way_out(name, options, target, message):
    with pytest.raises(ValueError, match=message):
        forest(name, **options).fit(X, target)
