from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from bagblend._scoring import check_scoring

rng = np.random.default_rng(0)
CLASSES, CODES, WEIGHTS = np.array([0, 1]), rng.integers(2, size=60), rng.random(60)
CHANCES = (CODES + 2 * rng.random(60)) / 3
PAIRS = np.column_stack([1 - CHANCES, CHANCES])
AUC = metrics.roc_auc_score(CODES, CHANCES, sample_weight=WEIGHTS)
LOG_LOSS = metrics.log_loss(CODES, CHANCES, sample_weight=WEIGHTS)
HINGE = metrics.hinge_loss(CODES, np.log(CHANCES / (1 - CHANCES)), sample_weight=WEIGHTS)


def errors(y_true, y_pred, sample_weight):
    return np.average(y_true != y_pred, weights=sample_weight)


@pytest.mark.parametrize(
    ("scoring", "expected"),
    [
        ("roc_auc", AUC),
        (metrics.roc_auc_score, AUC),
        ("neg_log_loss", -LOG_LOSS),
        (metrics.log_loss, -LOG_LOSS),
        (metrics.hinge_loss, -HINGE),
        (metrics.make_scorer(metrics.hinge_loss, response_method="decision_function"), HINGE),
        (metrics.f1_score, metrics.f1_score(CODES, CHANCES > 0.5, sample_weight=WEIGHTS)),
        (partial(errors, sample_weight=None), -errors(CODES, CHANCES > 0.5, WEIGHTS)),
    ],
)
def test_a_metric_of_classes_gets_what_it_needs_and_higher_is_better(scoring, expected):
    metric = check_scoring(scoring, CODES, CLASSES, WEIGHTS)
    assert metric.score(PAIRS, CODES, WEIGHTS) == pytest.approx(expected)


def test_a_plain_loss_of_numbers_is_negated():
    metric = check_scoring(partial(metrics.mean_pinball_loss, alpha=0.9), WEIGHTS, None)
    expected = -metrics.mean_pinball_loss(WEIGHTS, CHANCES, alpha=0.9)
    assert metric.score(CHANCES, WEIGHTS) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scoring", "classes", "remedy"),
    [
        (["accuracy"], CLASSES, "name of one"),
        ("acuracy", CLASSES, "get_scorer_names"),
        ("accuracy", None, "Choose a metric"),
        (lambda y, p: np.abs(y - p).mean(), CLASSES, "make_scorer"),
        (lambda y, p: (y - p).mean(), None, "make_scorer"),
        (lambda model, X, y: 0.0, CLASSES, "sample_weight parameter"),
        ("neg_max_error", None, "sample_weight parameter"),
    ],
)
def test_a_scoring_that_cannot_serve_is_refused_with_the_way_out(scoring, classes, remedy):
    with pytest.raises(ValueError, match=remedy):
        check_scoring(scoring, CODES, classes, WEIGHTS)
