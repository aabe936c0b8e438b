import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from bagblend.rules import Best, Greedy, Votes, _searches
from reference.blends import greedy, greedy_squared_error
from reference.predictions import numbers, probabilities

CLASS_METRICS = {
    "neg_log_loss": lambda y, p, **kw: -metrics.log_loss(y, p, **kw),
    "neg_brier_score": lambda y, p, **kw: -metrics.brier_score_loss(y, p, **kw),
    "accuracy": lambda y, p, **kw: metrics.accuracy_score(y, p.argmax(1), **kw),
    "balanced_accuracy": lambda y, p, **kw: metrics.balanced_accuracy_score(y, p.argmax(1), **kw),
    "f1_macro": lambda y, p, **kw: metrics.f1_score(y, p.argmax(1), average="macro", **kw),
    "roc_auc": lambda y, p, **kw: metrics.roc_auc_score(y, p[:, 1], **kw),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize(
    ("scoring", "n_classes"),
    [(name, k) for name in CLASS_METRICS for k in (2, 3) if (name, k) != ("roc_auc", 3)],
)
def test_greedy_equals_calling_the_metric_on_every_blend(scoring, n_classes, hard, weighted):
    P, y = probabilities(151, 5, n_classes, seed=3)
    weights = np.random.default_rng(0).uniform(size=len(y)) if weighted else None
    outputs = P
    if hard:
        outputs = Votes(P.argmax(axis=2), np.arange(n_classes))
        P = np.eye(n_classes)[outputs.values]
    expected = greedy(P, lambda p: CLASS_METRICS[scoring](y, p, sample_weight=weights), 7)
    assert_allclose(Greedy(scoring, 7).fit(outputs, y, sample_weight=weights).weights_, expected)


@pytest.mark.parametrize("seed", range(3))
def test_screening_by_log_loss_never_drops_the_best_member(seed):
    P, y = probabilities(2500, 30, seed=seed)
    # Members that are sure and sometimes wrong, where the loss is clipped.
    P[:, :5] = np.eye(3)[P[:, :5].argmax(axis=2)]
    own = P[np.arange(len(y)), :, y]
    expected = greedy(own, lambda p: np.log(p.clip(np.finfo(float).eps)).mean(), 60)
    assert_allclose(Greedy(n_steps=60).fit(P, y).weights_, expected)


@pytest.mark.parametrize("gram_members", [0, 1000])
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1, 1e9), (1e-200, 0), (1e300, 0)])
def test_greedy_squared_error_ignores_units(unit, offset, gram_members, monkeypatch):
    monkeypatch.setattr(_searches, "_MAX_GRAM_MEMBERS", gram_members)
    P, y = numbers(300, 20)
    expected = greedy(P, lambda p: -np.mean((p - y) ** 2), 30)
    assert_allclose(greedy_squared_error(P, y, 30), expected)
    assert_allclose(Greedy(n_steps=30).fit(P * unit + offset, y * unit + offset).weights_, expected)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_greedy_accuracy_never_ends_below_the_best_member_when_ties_abound(n_classes):
    for seed in range(25):
        P, y = probabilities(40, 4, n_classes, seed)
        P = np.diff(P.cumsum(axis=2).round(1), prepend=0).round(1)
        best = (P.argmax(axis=2) == y[:, None]).mean(axis=0).max()
        assert Greedy("accuracy", 20).fit(P, y).score(P, y) >= best


def test_best_follows_its_metric_and_takes_the_first_of_equals():
    y = np.arange(10.0)
    outlier, steady = y + 5 * (y == 0), y + 1
    P = np.column_stack([outlier, steady, steady])
    assert Best().fit(P, y).weights_.tolist() == [0, 1, 0]
    assert Best("neg_mean_absolute_error").fit(P, y).weights_.tolist() == [1, 0, 0]


@pytest.mark.parametrize("scoring", ["roc_auc", "neg_log_loss", "accuracy", "f1_macro"])
@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), ("no", "yes")])
def test_one_class_probability_is_scored_as_two_classes(scoring, labels):
    P, y = probabilities(n_classes=2)
    expected = Greedy(scoring, 5).fit(P, y).weights_
    assert_allclose(Greedy(scoring, 5).fit(P[:, :, 1], np.array(labels)[y]).weights_, expected)


def test_a_scorer_sees_the_users_labels():
    y = np.array(["ham", "spam"] * 5)
    votes = Votes(np.tile([1, 0], (10, 1)), np.array(["ham", "spam"]))
    recall = metrics.make_scorer(metrics.recall_score, pos_label="ham")
    assert Best(recall).fit(votes, y).weights_.tolist() == [0, 1]
