import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from bagblend.rules import (
    Best,
    Conditional,
    Greedy,
    Linear,
    Probabilities,
    Stack,
    Uniform,
    Votes,
    Weighted,
)
from bagblend.rules._held_out import HeldOut
from bagblend.rules._least_squares import LeastSquares, SquaredErrors
from bagblend.rules._outputs import Numbers
from bagblend.rules._resolve import learn_blend
from reference.predictions import numbers, probabilities

FIXED = [Best(), Uniform(), Weighted([1, 0, 3]), Weighted([1, -1, 3]), Linear(), Greedy()]
FIXED.append(Linear(fit_intercept=True))
RULES = [*FIXED, Conditional(), Stack()]


@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_probabilities_sum_to_one_and_fixed_weights_reproduce_them(rule, hard):
    P, codes = probabilities(140, 3, 7)
    P, classes, X = P.astype(np.float32), np.array(list("abcdefg")), codes[:, None] % 2
    outputs = Votes(P.argmax(axis=2), classes) if hard else P
    fitted = pickle.loads(pickle.dumps(clone(rule).fit(outputs, classes[codes], X)))
    blended = fitted.predict_proba(outputs, X)
    assert_allclose(blended.sum(axis=1), 1, rtol=0, atol=1e-12)
    assert_array_equal(fitted.predict(outputs, X), classes[blended.argmax(axis=1)])
    if rule in FIXED:
        values = np.eye(7)[outputs.values] if hard else P.astype(float)
        if fitted.link_ == "softmax":
            values = values if hard else np.log(values.clip(getattr(fitted, "floor_", 1e-3)))
        total = np.einsum("itk,t->ik", values, fitted.weights_) + fitted.intercept_
        assert_allclose(blended, total if fitted.link_ == "average" else softmax(total, 1), 1e-6)


@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_frames_zero_weights_and_the_scale_of_weights_change_nothing(rule):
    P, y = numbers(100, 3)
    X = P[:, :1]
    expected = clone(rule).fit(P[:80], y[:80], X[:80]).predict(P, X)
    frame, weights = pd.DataFrame(P, columns=list("abc")), 1e300 * (np.arange(100) < 80)
    gappy = frame.copy()
    gappy.iloc[80:] = np.nan
    fitted = clone(rule).fit(gappy, pd.Series(y), X, sample_weight=weights)
    assert_allclose(fitted.predict(frame, X), expected, atol=1e-6)
    assert not hasattr(fitted, "predict_proba")
    with pytest.raises(ValueError, match="same order"):
        fitted.predict(frame[list("cba")], X)
    if rule in FIXED:
        assert_allclose(P @ fitted.weights_ + fitted.intercept_, expected, atol=1e-6)


@parametrize_with_checks([Linear(l2=0.1), Greedy(n_steps=5), Best(), Uniform()])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


def test_a_failed_fit_keeps_the_last_one_and_a_new_fit_replaces_it_whole():
    P, y = probabilities()
    rule = Linear().fit(P, y)
    before = rule.predict_proba(P)
    with pytest.raises(ValueError, match="l2 must be"):
        rule.set_params(l2=-1).fit(*numbers())
    assert_array_equal(rule.predict_proba(P), before)
    assert not hasattr(rule.set_params(l2=0).fit(*numbers()), "classes_")


def test_a_tied_vote_goes_to_the_first_class():
    votes = Votes(np.array([[1, 1, 0], [0, 0, 1]]), np.array([-1, 1]))
    assert Weighted([1, 2, 3]).fit(votes, [-1, 1]).predict(votes).tolist() == [-1, -1]


def test_conditional_finds_where_each_expert_is_right():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 3)), rng.integers(2, size=1500)
    side = X[:, 0] + X[:, 1] > 0
    guess = rng.integers(2, size=1500)
    codes = np.column_stack([np.where(side, y, guess), np.where(side, guess, y)])
    P, train, test = np.eye(2)[codes], slice(1000), slice(1000, None)
    rule = Conditional().fit(P[train], y[train], X[train])
    assert rule.score(P[test], y[test], X[test]) > 0.98
    assert Linear().fit(P[train], y[train]).score(P[test], y[test]) < 0.8
    weights = rule.member_weights(X[test])
    assert weights.min() >= 0
    assert_allclose(weights.sum(axis=1), 1)
    assert np.mean((weights[:, 0] > 0.5) == side[test]) > 0.97


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(("unit", "offset"), [(1, 1e9), (1e-200, 0), (1e300, 0)])
def test_conditional_gates_numbers_on_text_in_any_unit(frame, unit, offset):
    rng = np.random.default_rng(0)
    y, noise, red = rng.normal(size=200), rng.normal(size=200), rng.random(200) < 0.5
    size = np.where(rng.random(200) < 0.1, np.nan, rng.normal(size=200)) * unit
    X = frame({"size": size, "hue": np.where(red, "red", "blue")})
    P = np.column_stack([np.where(red, y, noise), np.where(red, noise, y)]) * unit + offset
    blend = Conditional().fit(P, y * unit + offset, X).predict(P, X)
    assert np.std((blend - offset) / unit - y) < 0.05


def test_a_stacked_tree_solves_the_xor_of_two_members():
    codes = np.random.default_rng(0).integers(2, size=(200, 2))
    y = codes[:, 0] ^ codes[:, 1]
    for P in (codes, np.eye(2)[codes], Votes(codes, np.arange(2))):
        assert Stack(DecisionTreeClassifier()).fit(P, y).score(P, y) == 1
    assert Linear(positive=False).fit(np.eye(2)[codes], y).score(np.eye(2)[codes], y) < 0.85


@pytest.mark.parametrize("make", [numbers, probabilities])
def test_metadata_routing_does_not_change_a_default_stack(make):
    P, y = make()
    with sklearn.config_context(enable_metadata_routing=True):
        routed = Stack().fit(P, y).predict(P)
    assert_array_equal(routed, Stack().fit(P, y).predict(P))


def test_a_class_that_y_lacks_must_be_named():
    P, y = probabilities()
    with pytest.raises(ValueError, match="P has 3 classes and y has 2"):
        Linear().fit(P, y % 2)
    assert Linear().fit(Probabilities(P, [0, 1, 2]), y % 2).predict_proba(P).shape == (300, 3)


def test_a_bags_blend_carries_the_rules_weights_intercept_and_link():
    P, y = probabilities()
    votes, rule = Votes(P.argmax(axis=2), np.arange(3)), Linear(fit_intercept=True)
    blend, fitted = learn_blend("linear", votes, y), clone(rule).fit(votes, y)
    assert (blend.voting, blend.link) == ("hard", "softmax")
    assert_array_equal(blend.weights, fitted.weights_)
    assert_array_equal(blend.intercept, fitted.intercept_)
    with pytest.raises(ValueError, match="one fixed weight"):
        learn_blend("stack", votes, y)


@pytest.mark.parametrize(
    ("rule", "P", "message"),
    [
        (Linear(), [[0, 1], [1, np.nan]], "NaN for member 1 in row 1"),
        (Linear(), np.ma.masked_equal(np.eye(2), 0), "NaN for member 1 in row 0"),
        (Linear(), [[0, 1e200], [1, -1e200]], "Member 1 predicts values over"),
        (Linear(), np.ones((2, 2, 2)), "must hold probabilities"),
        (Linear(), Votes(np.array([[1], [-1]]), np.array([-1, 1])), "positions in classes"),
        (Linear(l2=-1), np.eye(2), "l2 must be"),
        (Greedy(n_steps=0), np.eye(2), "n_steps must be"),
        (Best("nonsense"), np.eye(2), "nonsense"),
        (Weighted([1]), np.eye(2), "each of the 2 members"),
        (Weighted([0, 0]), np.eye(2), "not all zero"),
        (Stack(passthrough=None), np.eye(2), "passthrough must be"),
        (Conditional(), np.eye(2), "Pass them as X"),
    ],
)
def test_bad_input_is_named_and_leaves_no_fitted_rule(rule, P, message):
    with pytest.raises(ValueError, match=message):
        rule.fit(P, [0, 1])
    with pytest.raises(NotFittedError):
        rule.predict(P)


@pytest.mark.parametrize("classes", [["z", "a", "m"], ["a", "m", "m"]])
def test_classes_out_of_order_are_refused(classes):
    P, codes = probabilities()
    for outputs in (Probabilities(P, classes), Votes(P.argmax(axis=2), classes)):
        with pytest.raises(ValueError, match="distinct and sorted"):
            Greedy("roc_auc_ovr").fit(outputs, np.array(classes)[codes])


def test_predictions_of_other_classes_are_refused():
    P, y = probabilities()
    rule = Linear().fit(P, y)
    assert_array_equal(rule.predict(Probabilities(P, [0, 1, 2])), rule.predict(P))
    with pytest.raises(ValueError, match=r"classes \[1 2 3\], but"):
        rule.predict(Probabilities(P, [1, 2, 3]))


def test_reordered_columns_are_refused_when_their_names_are_numbers():
    P, y = numbers()
    frame = pd.DataFrame(P)
    rule = Linear().fit(frame, y)
    assert_allclose(rule.predict(frame), rule.predict(P))
    with pytest.raises(ValueError, match="in that order"):
        rule.predict(frame.iloc[:, ::-1])


@pytest.mark.parametrize("shape", [(200, 6), (40, 6), (30, 80)])
@pytest.mark.parametrize("l2", [1e-4, 1.0])
def test_a_stack_judges_penalties_as_refitting_ridge_would(shape, l2):
    P, y = numbers(*shape)
    rows = HeldOut(Numbers(P), y, y, sample_weight=np.linspace(0.1, 1, len(y)))
    ridges = [Ridge(l2).fit(P, y, rows.shares(fold)).predict(P) for fold in range(5)]
    expected = rows.shares() @ (np.choose(rows.folds, ridges) - y) ** 2
    errors = SquaredErrors(rows, by_fold=True, ridge=True)
    found = LeastSquares(errors, np.zeros(shape[1]), False, True).cross_validate(l2)
    assert_allclose(found * errors.unit**2, expected, rtol=1e-5)


@pytest.mark.parametrize(("n_rows", "n_classes"), [(300, 2), (300, 4), (30, 4)])
def test_a_stack_of_classes_reaches_the_optimum_of_logistic_regression(n_rows, n_classes):
    P, y = probabilities(n_rows, 10, n_classes)
    weights = np.random.default_rng(0).dirichlet(np.ones(n_rows))
    rule = Stack().fit(P, y, sample_weight=weights)
    inputs = P[:, :, 1] if n_classes == 2 else P.reshape(n_rows, -1)
    inputs = (inputs - inputs.mean(axis=0)) / inputs.std(axis=0).max()
    exact = clone(rule.estimator_).set_params(solver="newton-cg", tol=1e-10)
    exact.fit(inputs, y, weights / (2 * rule.l2_))
    assert_allclose(rule.predict_proba(P), exact.predict_proba(inputs), atol=1e-4)
    # Only then was the optimum our own.
    assert rule.estimator_.n_iter_ == 0
