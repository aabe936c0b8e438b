"""Scores the members and the blend on the held-out rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from bagblend._scoring import Metric
from bagblend.rules import Rule
from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import Floats


def default_scoring(classes: NDArray[Any] | None, hard: bool) -> str:
    """Return the metric that suits numbers, votes or probabilities."""
    if classes is None:
        return "neg_mean_squared_error"
    return "accuracy" if hard or len(classes) == 1 else "neg_log_loss"


def member_scores(rows: HeldOut, metric: Metric) -> Floats:
    """Return each member's score, or NaN if there are no rows."""
    members = range(rows.outputs.n_members)
    if not len(rows):
        return np.full(len(members), np.nan)
    # A squared error beyond the range of floats is -inf, and no reason to warn in a fit.
    with np.errstate(over="ignore"):
        return np.array([rows.score(metric, rows.outputs.member(t)) for t in members])


def blend_score(rule: Rule, rows: HeldOut, metric: Metric) -> float:
    """Score the blend, predicting each fold by a rule that was fitted to the other folds."""
    if not len(rows) or rows.n_folds < 2:
        return np.nan
    estimate = np.empty_like(rows.outputs.member(0))
    for fold in range(rows.n_folds):
        inside = rows.folds == fold
        fitted = clone(rule)._fit_checked(rows.take(np.flatnonzero(~inside)))
        tested = rows.take(np.flatnonzero(inside))
        estimate[inside] = fitted._estimate(
            tested.outputs, tested.X if rule._uses_features else None
        )
    with np.errstate(over="ignore"):
        return rows.score(metric, estimate)


def format_table(
    names: Sequence[str], metric: str, scores: Floats, weights: Floats | None, rule: Rule
) -> str:
    """Lay out a line per member and one for the blend, whose score is the last of ``scores``."""
    shares = [""] * len(names) if weights is None else [f"{weight:.4f}" for weight in weights]
    lines = [
        ("member", metric, "weight"),
        *zip(
            [*names, f"blend ({type(rule).__name__})"],
            ["-" if np.isnan(score) else f"{score:.5g}" for score in scores],
            [*shares, ""],
            strict=True,
        ),
    ]
    left, middle, right = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        f"{name:<{left}}  {score:>{middle}}  {weight:>{right}}".rstrip()
        for name, score, weight in lines
    )
