"""Scores the members and the blend on the held-out rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from bagblend.rules import Rule, Votes
from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import ClassOutputs, Floats, Outputs
from bagblend.rules._scoring import score_estimate


def default_scoring(outputs: Outputs) -> str:
    """Return the metric that suits these outputs."""
    if isinstance(outputs, Votes) or (
        isinstance(outputs, ClassOutputs) and len(outputs.classes) == 1
    ):
        return "accuracy"
    return "neg_log_loss" if isinstance(outputs, ClassOutputs) else "neg_mean_squared_error"


def member_scores(rows: HeldOut, scoring: Any) -> Floats:
    """Return each member's score."""
    members = range(rows.outputs.n_members)
    # A squared error beyond the range of floats is -inf, and no reason to warn in a fit.
    with np.errstate(over="ignore"):
        return np.array([score_estimate(scoring, rows.outputs.member(t), rows) for t in members])


def blend_score(rule: Rule, rows: HeldOut, scoring: Any) -> float:
    """Score the blend, predicting each fold by a rule that was fitted to the other folds."""
    if rows.n_folds < 2:
        return np.nan
    estimate = np.empty_like(rows.outputs.member(0))
    for fold in range(rows.n_folds):
        inside = rows.folds == fold
        fitted = clone(rule)._fit_checked(rows.take(np.flatnonzero(~inside)))
        tested = rows.take(np.flatnonzero(inside))
        estimate[inside] = fitted._estimate(tested.outputs, tested.X)
    return score_estimate(scoring, estimate, rows)


def format_table(
    names: Sequence[str], metric: str, scores: Floats, weights: Floats | None, rule: Rule
) -> str:
    """Lay out a line a member and one for the blend, whose score is the last of ``scores``."""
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
