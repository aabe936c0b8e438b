"""Out-of-bag estimates, their score, and sample weights."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import balanced_accuracy_score, mean_absolute_error, r2_score
from sklearn.tree import DecisionTreeRegressor

import bagblend as bb

X = np.arange(12.0).reshape(-1, 1)
y = np.repeat([0, 1], 6)
both_kinds = pytest.mark.parametrize("member", [None, DecisionTreeRegressor()])


def left_out(bag, n_rows):
    return np.column_stack([~np.isin(range(n_rows), rows) for rows in bag.estimators_samples_])


@both_kinds
@pytest.mark.filterwarnings("ignore:oob_score_ is NaN")
def test_a_row_that_no_member_left_out_has_no_estimate(member):
    bag = bb.BaggingRegressor(member, 2, oob_score=True, random_state=0).fit(X, np.full(12, 50))
    assert_array_equal(bag.oob_prediction_, np.where(left_out(bag, 12).any(axis=1), 50, np.nan))


@both_kinds
def test_samples_that_hold_every_row_are_skipped(member):
    bag = bb.BaggingRegressor(member, 20, oob_score=True, random_state=0).fit(X[:3], [1, 2, 3])
    assert not left_out(bag, 3).any(axis=0).all()
    assert np.isfinite(bag.oob_prediction_).all()


@both_kinds
@pytest.mark.parametrize("metric", [True, mean_absolute_error])
def test_the_score_is_the_weighted_metric_of_the_members_that_left_each_row_out(member, metric):
    rng = np.random.default_rng(0)
    features, target, weights = rng.random((60, 3)), rng.random(60), rng.random(60)
    bag = bb.BaggingRegressor(member, 40, oob_score=metric, max_features=2, random_state=0)
    bag.fit(features, target, weights)
    expected = np.average(bag.predict_members(features), axis=1, weights=left_out(bag, 60))
    assert_allclose(bag.oob_prediction_, expected)
    metric = r2_score if metric is True else metric
    assert bag.oob_score_ == pytest.approx(metric(target, expected, sample_weight=weights))


# name: (learner, members, rows, classes or 0 for regression, the bag's options)
NATIVE_BAGS = {
    "stumps": (bb.StumpClassifier(), 260, 4200, 2, {"max_features": 2}),
    "stumps on few rows": (bb.StumpClassifier(), 70, 63, 3, {"max_samples": 3}),
    "voting stumps": (bb.StumpClassifier(), 70, 1025, 5, {"voting": "hard", "max_samples": 3}),
    "stumps of many classes": (bb.StumpClassifier(), 20, 900, 70, {}),
    "regression stumps": (bb.StumpRegressor(), 70, 1000, 0, {"sampling": bb.Blocks(90)}),
    "shallow trees": (bb.TreeClassifier(max_depth=3), 20, 900, 3, {}),
    "nearly full trees": (bb.TreeRegressor(max_depth=9), 12, 4000, 0, {}),
    "deep trees": (bb.TreeClassifier(max_features=1), 12, 4163, 3, {}),
    "trees on few rows": (bb.TreeRegressor(), 12, 40, 0, {}),
    "pockets": (bb.PocketClassifier(max_updates=9), 150, 1000, 2, {}),
    "pockets of four classes": (bb.PocketClassifier(max_updates=9), 70, 300, 4, {}),
}


@pytest.mark.filterwarnings("ignore:oob_score_ is NaN")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", NATIVE_BAGS)
def test_an_estimate_adds_the_members_that_left_its_row_out_in_order(name, dtype):
    learner, members, rows, classes, options = NATIVE_BAGS[name]
    rng = np.random.default_rng(0)
    features = rng.normal(size=(rows, 5)).astype(dtype)
    target = features.sum(axis=1) + rng.normal(size=rows)
    if classes:
        target = target.argsort().argsort() * classes // rows
    if "pockets" not in name:
        features[rng.random(features.shape) < 0.1] = np.nan
    kind = bb.BaggingClassifier if classes else bb.BaggingRegressor
    bag = kind(learner, members, oob_score=True, random_state=0, **options).fit(features, target)

    answers, is_out = bag.predict_members(features), left_out(bag, rows)[..., None]
    answers = np.eye(classes)[answers] if answers.dtype.kind == "i" else np.atleast_3d(answers)
    sums, voters = (answers * is_out).cumsum(axis=1)[:, -1], is_out.sum(axis=1)
    found = bag.oob_decision_function_ if classes else bag.oob_prediction_[:, None]
    assert_array_equal(found, sums / np.where(voters > 0, voters, np.nan))


def test_estimates_carry_over_from_one_batch_of_members_to_the_next():
    """A batch holds 2²⁴ (member, row) pairs."""
    rng = np.random.default_rng(0)
    features, target = rng.random((2**17, 1)), rng.random(2**17)
    bag = bb.BaggingRegressor(bb.StumpRegressor(), 135, max_samples=5000, oob_score=True)
    bag.set_params(random_state=0).fit(features, target)
    is_out = left_out(bag, 300)
    sums = (bag.predict_members(features[:300]) * is_out).cumsum(axis=1)[:, -1]
    assert_array_equal(bag.oob_prediction_[:300], sums / is_out.sum(axis=1))


@pytest.mark.parametrize("unit", [1e-200, 1e300])
def test_the_score_ignores_the_unit_of_the_target(unit):
    bag = bb.BaggingRegressor(oob_score=True, random_state=0)
    assert bag.fit(X, y * unit).oob_score_ == pytest.approx(bag.fit(X, y).oob_score_)


@pytest.mark.parametrize("sampling", ["uniform", "stratified", "balanced", bb.Blocks(20)])
@pytest.mark.parametrize("bootstrap", [True, False])
def test_random_labels_score_as_chance(sampling, bootstrap):
    rng = np.random.default_rng(0)
    bag = bb.BaggingClassifier(
        n_estimators=30,
        sampling=sampling,
        bootstrap=bootstrap,
        max_samples=None if bootstrap else 300,
        oob_score=balanced_accuracy_score,
        random_state=0,
    ).fit(rng.random((5000, 3)), rng.random(5000) < 0.05)
    assert bag.oob_score_ == pytest.approx(0.5, abs=0.05)


def test_groups_keep_near_copies_from_inflating_the_score():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(200), 5)
    features, labels = rng.random((200, 3))[groups], rng.integers(2, size=200)[groups]
    bag = bb.BaggingClassifier(n_estimators=30, oob_score=True, random_state=0)
    assert bag.fit(features, labels).oob_score_ > 0.95
    assert bag.fit(features, labels, groups=groups.astype(str)).oob_score_ < 0.62


def test_an_unscored_class_or_most_of_the_weight_voids_the_score():
    bag = bb.BaggingClassifier(sampling="stratified", oob_score=True, random_state=0)
    with pytest.warns(UserWarning, match="every row of class 2"):
        assert np.isnan(bag.fit(X, [*y[:-1], 2]).oob_score_)
    bag.set_params(sampling="uniform")
    with pytest.warns(UserWarning, match="by weight"):
        assert np.isnan(bag.fit(X, y, [1000] + [1] * 11).oob_score_)


@both_kinds
def test_a_row_of_weight_zero_is_in_no_sample(member):
    bag = bb.BaggingRegressor(member, 3, bootstrap=False).fit(X, y, [0] + [1] * 11)
    assert all(sorted(rows) == list(range(1, 12)) for rows in bag.estimators_samples_)


def test_the_scale_of_weights_does_not_set_the_sample_size():
    bag = bb.BaggingClassifier(max_samples=1.0).fit(X, y, np.full(12, 1 / 12))
    assert {len(rows) for rows in bag.estimators_samples_} == {12}


@pytest.mark.parametrize("member", [None, bb.PocketClassifier()])
def test_rows_of_weight_zero_might_as_well_be_absent(member):
    bag = bb.BaggingClassifier(member, 9, random_state=0)
    expected = bag.fit(X[1:], y[1:]).predict_proba(X)
    assert_array_equal(bag.fit(X, [7, *y[1:]], [0] + [1] * 11).predict_proba(X), expected)


@pytest.mark.parametrize("member", [None, bb.PocketClassifier(), LogisticRegression()])
@pytest.mark.parametrize("junk", [np.inf, np.nan, 3.0])
def test_a_row_of_weight_zero_has_no_estimate_whatever_it_holds(member, junk):
    bag = bb.BaggingClassifier(member, 20, oob_score=True, random_state=0)
    expected = bag.fit(X, y).oob_decision_function_, bag.oob_score_
    bag.fit(np.vstack([[junk], X]), [0, *y], [0] + [1] * 12)
    assert_array_equal(bag.oob_decision_function_, [[np.nan, np.nan], *expected[0]])
    assert bag.oob_score_ == expected[1]


@pytest.mark.parametrize("member", [None, LogisticRegression()])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("scoring", "expected"),
    [
        ("roc_auc", lambda y, p, **w: metrics.roc_auc_score(y, p, **w)),
        ("neg_log_loss", lambda y, p, **w: -metrics.log_loss(y, p, **w)),
        (
            metrics.make_scorer(metrics.f1_score, pos_label="yes"),
            lambda y, p, **w: metrics.f1_score(y == "yes", p > 0.5, **w),
        ),
    ],
)
def test_a_scorer_gets_what_it_needs(member, weighted, scoring, expected):
    rng = np.random.default_rng(0)
    features, weights = rng.normal(size=(200, 2)), rng.uniform(1, 2, 200) if weighted else None
    labels = np.where(features[:, 0] > rng.normal(size=200), "yes", "no")
    bag = bb.BaggingClassifier(member, 8, oob_score=scoring, random_state=0)
    estimates = bag.fit(features, labels, weights).oob_decision_function_[:, 1]
    rows = ~np.isnan(estimates)
    assert not rows.all()
    weights = weights[rows] if weighted else None
    assert bag.oob_score_ == pytest.approx(
        expected(labels[rows], estimates[rows], sample_weight=weights)
    )


def test_an_unsuitable_scorer_is_refused_before_training():
    class Untrainable(LinearRegression):
        def fit(self, X, y):
            raise AssertionError

    with pytest.raises(ValueError, match="cannot score predictions of numbers"):
        bb.BaggingRegressor(Untrainable(), oob_score="roc_auc").fit(X, y)
