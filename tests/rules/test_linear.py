import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls
from scipy.special import expit
from sklearn.linear_model import QuantileRegressor

from bagblend.rules import Linear, Uniform, Votes, _log_loss, _softmax
from bagblend.rules._quadratic import Quadratic
from reference.blends import softmax_weights
from reference.predictions import numbers, probabilities


@pytest.fixture(params=["matrix", "matrix-free"])
def tolerance(request, monkeypatch):
    """Runs a test on both solvers of the log loss, and gives the precision of each."""
    if request.param == "matrix":
        return 1e-9
    monkeypatch.setattr(_log_loss, "MAX_NEWTON_PARAMETERS", 0)
    return 1e-4


@pytest.mark.parametrize("seed", range(4))
def test_without_a_penalty_it_equals_nnls_and_lstsq(seed):
    P, y = numbers(200, 20, seed)
    assert_allclose(Linear(l2=0).fit(P, y).weights_, nnls(P, y)[0], atol=1e-9)
    free = Linear(positive=False, l2=0).fit(P, y)
    assert_allclose(free.weights_, np.linalg.lstsq(P, y)[0], atol=1e-9)


def test_weights_and_an_intercept_equal_weighted_lstsq():
    P, y = numbers()
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    rule = Linear(False, fit_intercept=True, l2=0).fit(P, y + 5, sample_weight=weights)
    rows = np.column_stack([P, np.ones(len(y))]).repeat(weights, axis=0)
    expected = np.linalg.lstsq(rows, (y + 5).repeat(weights))[0]
    assert_allclose([*rule.weights_, rule.intercept_], expected, atol=1e-9)


def test_the_penalty_is_the_documented_one():
    P, y = numbers()
    root = np.sqrt(len(y) * 0.5 * (P - y[:, None]).var(axis=0).min())
    expected = nnls(np.vstack([P, root * np.eye(6)]), np.append(y, [root / 6] * 6))[0]
    assert_allclose(Linear(l2=0.5).fit(P, y).weights_, expected, atol=1e-9)


@pytest.mark.parametrize("change", ["offset", "trend"])
def test_a_huge_offset_or_trend_leaves_the_residuals_of_nnls(change):
    P, y = numbers(500, 10)
    added = np.full(500, 1e9) if change == "offset" else 1e6 * np.arange(500)
    P, y = P + added[:, None], y + added
    expected = P @ nnls(P, y)[0] - y
    assert_allclose(Linear(l2=0).fit(P, y).predict(P) - y, expected, atol=1e-4)
    assert (Linear().fit(P, y).predict(P) - y).std() < 1.02 * expected.std()


@pytest.mark.parametrize("unit", [1e-200, 1e300])
def test_units_do_not_change_the_weights(unit):
    P, y = numbers()
    expected = Linear().fit(P, y).weights_
    assert_allclose(Linear().fit(P * unit, y * unit).weights_, expected, atol=1e-9)


@pytest.mark.parametrize("positive", [True, False])
def test_duplicate_collinear_and_constant_members_change_nothing(positive):
    P, y = numbers()
    wide = np.column_stack([P, P[:, 0], P[:, 1] + P[:, 2], np.zeros(len(y))])
    rule = Linear(positive, l2=0).fit(wide, y)
    expected = Linear(positive, l2=0).fit(P, y).predict(P)
    assert_allclose(rule.predict(wide), expected, atol=1e-8)
    assert np.abs(rule.weights_).max() < 2


@pytest.mark.parametrize("target", [0.0, 50.0])
@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("n_rows", [1, 2, 30])
def test_a_constant_target_is_reproduced(target, fit_intercept, n_rows):
    P, y = np.full((n_rows, 3), target), np.full(n_rows, target)
    assert_allclose(Linear(fit_intercept=fit_intercept).fit(P, y).predict(P), y, atol=1e-9)


def test_an_always_wrong_member_gets_a_negative_weight_only_if_free(tolerance):
    P, y = numbers()
    P[:, 0] = -y
    assert Linear(positive=False).fit(P, y).weights_[0] < -0.9
    assert Linear().fit(P, y).weights_[0] == 0
    P, y = probabilities(n_classes=2)
    P[:, 0] = np.eye(2)[1 - y]
    rule = Linear(positive=False).fit(P, y)
    assert rule.weights_[0] < 0
    assert rule.score(P, y) == 1


def test_the_chosen_penalty_beats_none_when_rows_are_few():
    P, y = numbers(2060, 50)
    scores = [Linear(False, l2=l2).fit(P[:60], y[:60]).score(P[60:], y[60:]) for l2 in ("auto", 0)]
    assert scores[0] > scores[1] + 0.1


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize("l2", [0, 0.05])
def test_class_weights_minimise_the_log_loss(n_classes, hard, l2, tolerance):
    P, y = probabilities(n_classes=n_classes)
    evidence = np.eye(n_classes)[P.argmax(axis=2)] if hard else np.log(P.clip(1e-3))
    outputs = Votes(P.argmax(axis=2), np.arange(n_classes)) if hard else P
    expected = softmax_weights(evidence, y, l2)
    assert_allclose(Linear(l2=l2).fit(outputs, y).weights_, expected, atol=1e-5 + tolerance)


@pytest.mark.parametrize("l2", [1e-6, 1e-2])
def test_the_gradient_vanishes_when_rows_come_in_many_parts(l2, tolerance, monkeypatch):
    monkeypatch.setattr(_softmax, "_PART_VALUES", 1000)
    P, y = probabilities(600, 12, n_classes=2)
    weights = np.random.default_rng(0).exponential(size=len(y))
    odds = np.diff(np.log(P.clip(1e-3)))[:, :, 0]
    rule = Linear(False, fit_intercept=True, l2=l2).fit(P, y, sample_weight=weights)
    misses = (rule.predict_proba(P)[:, 1] - y) * weights / weights.sum()
    assert_allclose(misses @ odds, 2 * l2 * (1 / 12 - rule.weights_), atol=1e-7 + tolerance)
    assert_allclose(misses.sum(), -2 * l2 / 12 * rule.intercept_[1], atol=1e-7 + tolerance)


def test_thousands_of_weak_voters_become_strong():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=500)
    # One member in twenty is right more often than chance; the rest lean to class 0.
    codes = rng.choice(3, (500, 2000), p=[0.5, 0.25, 0.25])
    codes[:, ::20] = np.where(rng.random((500, 100)) < 0.6, y[:, None], codes[:, ::20])
    train, test = (Votes(part, np.arange(3)) for part in (codes[:300], codes[300:]))
    assert Uniform().fit(train, y[:300]).score(test, y[300:]) < 0.5
    assert Linear().fit(train, y[:300]).score(test, y[300:]) > 0.95


@pytest.mark.parametrize("n_classes", [2, 3])
def test_an_unpenalised_intercept_matches_the_class_shares(n_classes, tolerance):
    P, y = probabilities(n_classes=n_classes)
    y[:100] = 0
    shares = Linear(fit_intercept=True, l2=0).fit(P, y).predict_proba(P).mean(axis=0)
    assert_allclose(shares, np.bincount(y) / len(y), atol=1e-5 + tolerance)


def test_both_ways_to_minimise_a_quadratic_agree():
    rng = np.random.default_rng(0)
    for _ in range(20):
        root = rng.normal(size=(15, 12))
        quadratic = Quadratic(root.T @ root, rng.normal(size=12), rng.normal(size=12), 1.0)
        expected = quadratic._minimize_one_at_a_time(10)
        assert_allclose(quadratic.minimize(10, np.ones(12)), expected, atol=1e-9)


def test_a_thousand_and_one_ill_scaled_members_reach_the_optimum():
    P, y = numbers(1100, 1001)
    P *= np.logspace(-4, 4, 1001)
    best = nnls(P / P.std(axis=0), y)[1]
    assert np.linalg.norm(Linear(l2=0).fit(P, y).predict(P) - y) == pytest.approx(best, rel=1e-8)


def test_held_out_rows_decide_the_intercept():
    P, y = numbers(2000)
    assert Linear().fit(P, y + 3).intercept_ == pytest.approx(3, abs=0.05)
    # Here each fold has an offset of its own, so the other folds' intercept misleads.
    groups = np.arange(2000) % 5
    assert Linear().fit(P, 2 * y + groups - 2, groups=groups).intercept_ == 0


def test_held_out_rows_raise_the_clip_for_a_member_that_is_too_sure():
    rng = np.random.default_rng(0)
    chances = rng.uniform(0.05, 0.95, 3000)
    y = (rng.random(3000) < chances).astype(int)
    sure = np.where(chances < 0.15, 0, np.where(chances > 0.85, 1, chances))
    P = np.column_stack([1 - sure, sure])[:, np.newaxis]
    blended = Linear().fit(P, y).predict_proba(P)[:, 1]
    assert np.abs(blended - chances).mean() < 0.02


def test_automatic_signs_are_negative_only_where_that_clearly_helps():
    P, y = numbers(2000, 2)
    assert Linear("auto").fit(np.column_stack([P, y[::-1]]), y).weights_.min() >= 0
    doubled_error = np.column_stack([P[:, 0], 2 * P[:, 0] - y])
    assert_allclose(Linear("auto").fit(doubled_error, y).weights_, [2, -1], atol=0.01)


def test_absolute_error_reaches_the_optimum_of_median_regression():
    P, y = numbers(500, 3)
    y = y + np.random.default_rng(1).exponential(size=500) ** 2
    best = np.abs(QuantileRegressor(alpha=0).fit(P, y).predict(P) - y).mean()
    rule = Linear(False, scoring="neg_mean_absolute_error").fit(P, y)
    assert np.abs(rule.predict(P) - y).mean() == pytest.approx(best, rel=2e-3)


def test_rare_events_keep_their_ranking():
    rng = np.random.default_rng(0)
    chances = expit(rng.normal(-9, 1.2, 300_000))
    y = (rng.random(len(chances)) < chances).astype(int)
    knowing, ignorant = chances, np.full(len(y), y.mean())
    P = np.stack([np.column_stack([1 - own, own]) for own in (knowing, ignorant)], axis=1)
    blended = Linear().fit(P, y).predict_proba(P)[:, 1]
    assert np.corrcoef(np.log(blended), np.log(chances))[0, 1] > 0.97
    assert np.quantile(blended, 0.9) > 5 * np.quantile(blended, 0.1)
