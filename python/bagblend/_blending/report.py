"""Scores the members and the blend on the held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from bagblend._scoring import Metric
from bagblend.rules import Rule
from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import Floats

Table: TypeAlias = list[tuple[str, str, str]]


@dataclass(frozen=True, eq=False)
class CrossFitted:
    """A blend's estimates for the held-out rows, each by a rule that did not learn from it."""

    estimates: Floats
    score: float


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


def cross_fit(rule: Rule, rows: HeldOut) -> Floats:
    """Predict each fold by a rule that was fitted to the other folds; NaN if there are none."""
    estimates = np.full_like(rows.outputs.member(0), np.nan)
    for fold in range(rows.n_folds) if _has_folds(rows) else ():
        inside = rows.folds == fold
        fitted = clone(rule)._fit_checked(rows.take(np.flatnonzero(~inside)))
        tested = rows.take(np.flatnonzero(inside))
        estimates[inside] = fitted._estimate(
            tested.outputs, tested.X if rule._uses_features else None
        )
    return estimates


def assess(rule: Rule, rows: HeldOut, metric: Metric) -> CrossFitted:
    """Return the estimates of `cross_fit` with their score."""
    estimates = cross_fit(rule, rows)
    with np.errstate(over="ignore"):
        return CrossFitted(estimates, rows.score(metric, estimates) if _has_folds(rows) else np.nan)


def _has_folds(rows: HeldOut) -> bool:
    return len(rows) > 0 and rows.n_folds >= 2


def tabulate(
    names: Sequence[str], metric: str, scores: Floats, weights: Floats | None, rule: Rule
) -> Table:
    """Return a heading, a line per member and one for the blend, whose score is the last."""
    shares = [""] * len(names) if weights is None else [f"{weight:.4f}" for weight in weights]
    return [
        ("member", metric, "weight"),
        *zip(
            [*names, f"blend ({type(rule).__name__})"],
            ["-" if np.isnan(score) else f"{score:.5g}" for score in scores],
            [*shares, ""],
            strict=True,
        ),
    ]


def as_text(table: Table) -> str:
    """Lay a table out for a terminal."""
    left, middle, right = (max(map(len, column)) for column in zip(*table, strict=True))
    return "\n".join(
        f"{name:<{left}}  {score:>{middle}}  {weight:>{right}}".rstrip()
        for name, score, weight in table
    )


def as_html(table: Table) -> str:
    """Lay a table out for a notebook."""

    def row(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(row("td", cells) for cells in table[1:])
    # Under these classes, notebooks leave dollar signs in names alone.
    opening = '<table class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}<thead>{row('th', table[0])}</thead><tbody>{body}</tbody></table>"
