"""Ambiguity and the out-of-bag diagnostics match their definitions, for any members."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import bagblend as bb
from bagblend import _core
from bagblend.diagnostics import ambiguity, oob_curve, oob_importance
from reference import diagnostics as reference

BAGS = {
    "trees": bb.BaggingClassifier(bb.TreeClassifier(min_samples_leaf=4)),
    "voting trees": bb.BaggingClassifier(bb.TreeClassifier(max_depth=3), voting="hard"),
    "stumps": bb.BaggingRegressor(bb.StumpRegressor(), max_features=2),
    "regression trees": bb.BaggingRegressor(),
    "pockets": bb.BaggingClassifier(bb.PocketClassifier(50), bootstrap_features=True),
    "other classifiers": bb.BaggingClassifier(DecisionTreeClassifier(max_depth=3), max_features=3),
    "other regressors": bb.BaggingRegressor(DecisionTreeRegressor()),
}
TREES = [bb.TreeRegressor(), DecisionTreeRegressor()]


def problem(n_rows=450, *, classify=False, gaps=False):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 4))
    y = 3 * X[:, 0] + X[:, 1] ** 2 + 0.3 * rng.normal(size=n_rows)
    if gaps:
        X[rng.random(X.shape) < 0.1] = np.nan
    return X, np.array(["a", "b", "c"])[np.digitize(y, [0, 2])] if classify else y


@pytest.fixture(
    scope="module", params=[(name, uneven) for name in BAGS for uneven in (0, 1)], ids=str
)
def fitted(request):
    name, uneven = request.param
    bag = clone(BAGS[name]).set_params(n_estimators=6, random_state=1)
    X, y = problem(classify=is_classifier(bag), gaps=name != "pockets")
    weights = np.arange(len(y)) % 4 * 0.5 if uneven else np.ones(len(y))
    X = np.asfortranarray(X, np.float32) if uneven else X
    return bag.fit(X, y, sample_weight=weights if uneven else None), X, y, weights


def test_ambiguity_matches_its_definition_and_adds_up(fitted):
    bag, X, y, weights = fitted
    parts = ambiguity(bag, X, y, sample_weight=weights)
    assert_allclose(parts, reference.ambiguity(bag, X, y, bag.estimator_weights_, weights))
    assert parts.member_error == pytest.approx(parts.spread + parts.ensemble_error, rel=1e-13)


def scorings(bag):
    return None, "accuracy" if is_classifier(bag) else "neg_mean_absolute_error"


def test_the_curve_matches_its_definition(fitted):
    for scoring in scorings(fitted[0]):
        curve = oob_curve(*fitted[:3], scoring=scoring)
        assert_allclose([curve.error, curve.scored], reference.oob_curve(*fitted, scoring))


def test_importance_matches_its_definition(fitted):
    for scoring in scorings(fitted[0]):
        found = oob_importance(*fitted[:3], scoring=scoring, n_repeats=2, random_state=5)
        expected = reference.oob_importance(*fitted, 2, 5, scoring)
        assert_allclose([found.mean, found.std], expected, atol=1e-12)


@pytest.mark.parametrize("name", ["trees", "other regressors"])
def test_importance_counts_members_by_their_learned_weights(name):
    bag = clone(BAGS[name]).set_params(n_estimators=4, random_state=0)
    X, y = problem(200, classify=is_classifier(bag))
    bag.fit(X, y).fit_weights(X, y, bb.rules.Weighted([0, 1, -2, 5]))
    expected = reference.oob_importance(bag, X, y, np.ones(200), 1, 0)
    assert_allclose(oob_importance(bag, X, y)[:2], expected, atol=1e-12)


def plain_and_forced(strategy, work):
    try:
        _core.force_strategies([])
        plain = work()
        _core.force_strategies([strategy])
        forced = work()
    finally:
        used = _core.force_strategies(None)
    assert used == [strategy]
    return plain, forced


def test_walking_only_the_changed_paths_gives_the_same_importance():
    X, y = problem(gaps=True)
    bag = bb.BaggingRegressor(n_estimators=5, random_state=0).fit(X, y)
    # The same terms, added in another order.
    both = plain_and_forced("permuted_paths", lambda: oob_importance(bag, X, y)[:2])
    assert_allclose(*both, rtol=1e-12)


@pytest.mark.parametrize("name", ["trees", "voting trees", "stumps", "pockets"])
def test_tables_of_leaves_give_the_same_out_of_bag_estimates(name):
    bag = clone(BAGS[name]).set_params(n_estimators=9, random_state=0)
    X, y = problem(classify=is_classifier(bag))
    members = bag.fit(X, y)._members
    assert_array_equal(*plain_and_forced("leaf_tables", lambda: members.out_of_bag(X, None)))


@pytest.mark.parametrize("tree", [bb.TreeClassifier, DecisionTreeClassifier])
def test_a_column_that_moves_a_rare_event_is_seen_by_default(tree):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 5))
    y = rng.random(6000) < np.where(X[:, 3] > 1, 0.2, 0.02)
    bag = bb.BaggingClassifier(tree(min_samples_leaf=200), 20, random_state=0).fit(X, y)
    assert not oob_importance(bag, X, y, scoring="accuracy").mean.any()
    found = oob_importance(bag, X, y)
    assert found.mean[3] > 10 * np.abs(np.delete(found.mean, 3)).max()
    curve = oob_curve(bag, X, y)
    assert curve.metric == found.metric == "Brier score"
    assert curve.error[-1] < 2 * y.var()


@pytest.mark.parametrize(
    ("scoring", "best", "name"),
    [
        ("roc_auc", 1, "1 - roc_auc"),
        ("neg_log_loss", 0, "log loss"),
        (make_scorer(f1_score, pos_label="yes"), 0, "negated score"),
    ],
)
def test_scoring_means_what_it_means_for_oob_score(scoring, best, name):
    X, y = problem(200)
    labels, weights = np.where(y > 1, "yes", "no"), 1 + np.arange(200) % 3
    bag = bb.BaggingClassifier(n_estimators=9, oob_score=scoring, random_state=0)
    curve = oob_curve(bag.fit(X, labels, sample_weight=weights), X, labels, scoring=scoring)
    assert (curve.error[-1], curve.metric) == (pytest.approx(best - bag.oob_score_), name)
    assert oob_importance(bag, X, labels, scoring=scoring).mean.argmax() == 0


@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision", "neg_brier_score"])
def test_members_that_leave_out_no_row_of_a_class_do_not_stop_a_metric(scoring):
    X, y = problem(60)
    labels = y >= np.sort(y)[-2]
    bag = bb.BaggingClassifier(n_estimators=12, random_state=0).fit(X, labels)
    assert np.isfinite(oob_importance(bag, X, labels, scoring=scoring).mean).all()
    assert np.isfinite(oob_curve(bag, X, labels, scoring=scoring).error[-1])


def test_a_metric_for_another_task_is_refused():
    X, y = problem(60)
    with pytest.raises(ValueError, match="cannot score predictions of numbers"):
        oob_curve(bb.BaggingRegressor(n_estimators=3).fit(X, y), X, y, scoring="accuracy")


@pytest.mark.parametrize("diagnostic", [oob_curve, oob_importance])
def test_other_data_is_noticed(fitted, diagnostic):
    bag, X, y, _ = fitted
    edited = X.copy()
    edited[1, 2] = 7
    for other in (edited, y), (X[::-1], y[::-1]), (X, np.roll(y, 1)), (X[1:], y[1:]):
        with pytest.raises(ValueError, match="that the bag was trained on"):
            diagnostic(bag, *other)


@pytest.mark.parametrize("tree", TREES)
def test_the_same_data_is_recognised_in_any_form(tree):
    X = np.random.default_rng(0).integers(0, 9, (40, 3)).astype(float)
    y = X[:, 0] - X[0, 0]
    bag = bb.BaggingRegressor(tree, 3, random_state=0).fit(X, y)
    expected = oob_curve(bag, X, y).error
    frame = pd.DataFrame(X)
    arrays = X.tolist(), X.astype(object), np.asfortranarray(X, np.int8)
    for table in *arrays, frame.astype({0: "int64", 1: "float32"}), frame.astype("Int64"):
        assert_array_equal(oob_curve(bag, table, np.where(y == 0, -0.0, y)).error, expected)
    with pytest.raises(ValueError, match="not the data"):
        oob_curve(bag, frame.astype({0: "int64"}).replace(1, 2), y)


@pytest.mark.parametrize("member", [None, DummyRegressor()])
def test_text_and_gaps_are_recognised_in_any_frame(member):
    columns = {"hue": ["red", None, "blue"] * 5, "count": [1, 2, None] * 5}
    y = np.arange(15.0)
    frame = pd.DataFrame(columns)
    bag = bb.BaggingRegressor(member, 3, random_state=0).fit(frame, y)
    expected = oob_curve(bag, frame, y).error
    for table in pl.DataFrame(columns), frame.convert_dtypes(), frame.astype("category"):
        assert_array_equal(oob_curve(bag, table, y).error, expected)
    with pytest.raises(ValueError, match="not the data"):
        oob_curve(bag, frame.fillna({"hue": "red"}), y)


def test_a_shuffle_moves_every_row():
    donors = _core.importance_shuffle(500, 1, 2, 3)
    assert_array_equal(np.sort(donors), np.arange(500))
    assert (donors != np.arange(500)).all()


@pytest.mark.parametrize("tree", TREES)
def test_a_noise_column_has_no_importance(tree):
    X, y = problem(1000)
    mean = oob_importance(bb.BaggingRegressor(tree, 30, random_state=0).fit(X, y), X, y).mean
    assert mean[0] > mean[1] > 1
    assert np.abs(mean[2:]).max() < 0.02


def test_a_curve_of_many_batches_ends_at_the_out_of_bag_score():
    X, y = problem(3000, classify=True)
    bag = bb.BaggingClassifier(bb.StumpClassifier(), 6000, max_samples=20, oob_score=True)
    curve = oob_curve(bag.set_params(random_state=0).fit(X, y), X, y, scoring="accuracy")
    assert curve.error[-1] == pytest.approx(1 - bag.oob_score_)
    assert (curve.n_members[-1], curve.scored[-1]) == (6000, 1)


@pytest.mark.parametrize("unit", [2.0**-400, 2.0**400])
def test_results_follow_the_unit_of_the_target(unit):
    X, y = problem()

    def results(target):
        bag = bb.BaggingRegressor(n_estimators=5, random_state=0).fit(X, target)
        return np.concatenate([ambiguity(bag, X, target), *oob_importance(bag, X, target)[:2]])

    assert_allclose(results(y * unit), results(y) * unit**2)


@pytest.mark.parametrize("tree", TREES)
@pytest.mark.parametrize("hold", [pd.DataFrame, pl.DataFrame, sparse.csr_array, sparse.csc_matrix])
def test_containers_give_the_same_results(tree, hold):
    X, y = problem(100)
    results = []
    for table in X, hold(X):
        bag = bb.BaggingRegressor(clone(tree).set_params(max_depth=2), 4, random_state=0)
        data = bag.fit(table, y), table, y
        results.append([*ambiguity(*data), *oob_curve(*data).error, *oob_importance(*data).mean])
    assert_allclose(*results, atol=1e-12)


@pytest.mark.parametrize("native", [True, False])
def test_a_text_column_is_shuffled_and_checked(native):
    frame = pd.DataFrame({"size": np.arange(60.0), "hue": ["red", "blue", "green"] * 20})
    y = 1.0 * (frame["hue"] == "red")
    encoded = make_pipeline(make_column_transformer((OneHotEncoder(), ["hue"])), Ridge())
    bag = bb.BaggingRegressor(None if native else encoded, 4, random_state=0).fit(frame, y)
    found = oob_importance(bag, frame, y)
    assert found.names == ["size", "hue"]
    assert found.mean[0] == 0 < found.mean[1]
    with pytest.raises(ValueError, match="not the data"):
        oob_curve(bag, frame.assign(hue="red"), y)


def test_several_outputs_add_their_errors():
    X, y = problem(100)
    Y, ones = np.column_stack([y, X[:, 2]]), np.ones(100)
    bag = bb.BaggingRegressor(n_estimators=4, random_state=0).fit(X, Y)
    assert_allclose(ambiguity(bag, X, Y), reference.ambiguity(bag, X, Y, bag.estimator_weights_))
    assert_allclose(oob_curve(bag, X, Y).error, reference.oob_curve(bag, X, Y, ones)[0])
    with pytest.raises(ValueError, match="y has shape"):
        ambiguity(bag, X, y)


@pytest.mark.parametrize("tree", TREES)
@pytest.mark.parametrize("diagnostic", [oob_curve, oob_importance])
def test_a_bag_that_leaves_nothing_out_is_refused(tree, diagnostic):
    X, y = problem(30)
    with pytest.raises(ValueError, match="leave out too few rows"):
        diagnostic(bb.BaggingRegressor(tree, 2, bootstrap=False).fit(X, y), X, y)


@pytest.mark.parametrize("rule", ["uniform", "best", "greedy", bb.rules.Conditional(l2=0.1)])
@pytest.mark.parametrize("voting", [None, "soft", "hard"])
def test_ambiguity_holds_for_blenders_that_average(rule, voting):
    X, y = problem(150, classify=voting is not None)
    tree = bb.TreeClassifier if voting else bb.TreeRegressor
    members = [(f"depth{depth}", tree(max_depth=depth)) for depth in (1, 3, 6)]
    blend = (
        bb.BlendingClassifier(members, voting=voting) if voting else bb.BlendingRegressor(members)
    )
    blend.set_params(rule=rule, random_state=0).fit(X, y)
    shares = blend.weights_ if isinstance(rule, str) else blend.rule_.member_weights(X)
    assert_allclose(ambiguity(blend, X, y), reference.ambiguity(blend, X, y, shares), atol=1e-14)


@pytest.mark.parametrize("name", ["trees", "regression trees", "other regressors"])
def test_ambiguity_takes_learned_averages_and_refuses_linear_blends(name):
    bag = clone(BAGS[name]).set_params(n_estimators=4, random_state=0)
    X, y = problem(200, classify=is_classifier(bag))
    bag.fit(X[:100], y[:100]).fit_weights(X[100:], y[100:], bb.rules.Weighted([0, 1, 2, 5]))
    assert_allclose(ambiguity(bag, X, y), reference.ambiguity(bag, X, y, bag.estimator_weights_))
    with pytest.raises(ValueError, match="weighted average"):
        ambiguity(bag.fit_weights(X[100:], y[100:], "linear"), X, y)


@pytest.mark.parametrize("tree", TREES)
def test_ambiguity_adds_up_beside_a_large_offset(tree):
    X, y = problem(100)
    parts = ambiguity(bb.BaggingRegressor(tree, 5, random_state=0).fit(X, y + 1e9), X, y + 1e9)
    assert parts.member_error == pytest.approx(parts.spread + parts.ensemble_error, rel=1e-13)


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"tokens": [["a", "b"], ["c"]] * 5, "count": pd.array([1, None] * 5)}),
        pl.DataFrame({"tokens": [["a", "b"], ["c"]] * 5}),
        np.arange(40).reshape(10, 2, 2),
        ["some text", "more"] * 5,
    ],
)
def test_any_input_of_other_members_is_recognised(table):
    y = np.ones(10)
    bag = bb.BaggingRegressor(DummyRegressor(), 3, random_state=0).fit(table, y)
    assert oob_curve(bag, table, y).error[-1] == 0
    with pytest.raises(ValueError, match="not the data"):
        oob_curve(bag, table[::-1], y)
