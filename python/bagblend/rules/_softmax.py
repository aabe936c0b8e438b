"""The log loss of softmax(Σ w_t s_t + b), with its gradient and Hessian.

The *parameters* are the weights, then the intercepts if any. Two classes have one *plane* of
scores, the second's less the first's; more have a plane each. Scores and probabilities are
(n_planes, n_rows), since NumPy is slow along a short last axis.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from bagblend.rules._gram import gram_of
from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import ClassOutputs, Floats, Rows, row_blocks
from bagblend.rules._penalty import Refitting, minimize

# Keeps the intercepts unique, and finite for a class that no row has.
_INTERCEPT_PENALTY = 1e-10
_PART_VALUES = 2**21


def assess(scores: Floats, target: Rows) -> tuple[Floats, Floats]:
    """Return each row's loss, and its probabilities."""
    if len(scores) == 1:
        powers = np.exp(-np.abs(scores))
        losses = np.maximum(scores[0] * (1 - 2.0 * target), 0) + np.log1p(powers[0])
        return losses, np.maximum(powers, scores > 0) / (1 + powers)
    powers = scores - scores.max(axis=0)
    own = powers[target, np.arange(len(target))]
    totals = np.exp(powers, out=powers).sum(axis=0)
    powers /= totals
    return np.log(totals) - own, powers


def score_slopes(probabilities: Floats, target: Rows, weights: Floats) -> Floats:
    """Return the weighted loss's derivative by each score."""
    slopes = probabilities * weights
    if len(slopes) == 1:
        slopes -= weights * target
    else:
        slopes[target, np.arange(len(target))] -= weights
    return slopes


@dataclass(frozen=True)
class Part:
    """Some rows of one fold."""

    fold: int
    rows: Rows
    target: Rows
    # Dense or sparse, (n_planes × n_rows, n_members).
    evidence: Any
    fit_intercept: bool

    def assess(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return each row's loss, and its probabilities."""
        n_members = self.evidence.shape[1]
        scores = (self.evidence @ parameters[:n_members]).reshape(-1, len(self.rows))
        if self.fit_intercept:
            scores += parameters[n_members:, np.newaxis]
        return assess(scores, self.target)

    def gradient(self, probabilities: Floats, weights: Floats) -> Floats:
        """Return the gradient of the loss, with ``weights`` for all the held-out rows."""
        slopes = score_slopes(probabilities, self.target, weights[self.rows])
        gradient: Floats = slopes.ravel() @ self.evidence
        return np.append(gradient, slopes.sum(axis=1)) if self.fit_intercept else gradient

    def hessian(self, probabilities: Floats, weights: Floats, threads: int) -> Floats:
        """Return the Hessian of that loss: for a row, the covariance of its planes' evidence."""
        planes, columns = len(probabilities), self.evidence.T
        if sparse.issparse(columns):
            columns = columns.toarray(order="C")
        if self.fit_intercept:
            columns = np.vstack([columns, np.eye(planes).repeat(len(self.rows), axis=1)])
        if planes > 1:
            columns = columns.reshape(len(columns), planes, -1)
            columns = columns - np.einsum("tki,ki->ti", columns, probabilities)[:, np.newaxis]
        cell_weights = (curvatures(probabilities) * weights[self.rows]).ravel()
        return gram_of(columns.reshape(len(columns), -1).T, cell_weights, threads)


def curvatures(probabilities: Floats) -> Floats:
    """Return the weights of the evidence in the Hessian."""
    return probabilities * (1 - probabilities) if len(probabilities) == 1 else probabilities


class Softmax(Refitting):
    """The loss on all held-out rows, plus a penalty on the distance from the uniform blend."""

    def __init__(
        self,
        rows: HeldOut,
        outputs: ClassOutputs,
        floor: float,
        start: Floats,
        positive: bool,
        fit_intercept: bool,
    ) -> None:
        """Solvers begin at ``start``: the weights, and perhaps the intercepts."""
        self.n_members = outputs.n_members
        self.planes = 1 if len(outputs.classes) == 2 else len(outputs.classes)
        self.bounded = self.n_members if positive else 0
        intercepts = np.zeros(self.planes if fit_intercept else 0)
        self.centre = np.append(np.full(self.n_members, 1 / self.n_members), intercepts)
        self.start = np.append(start, intercepts)[: len(self.centre)]
        super().__init__(rows, self.start)
        self.parts = []
        for fold in range(rows.n_folds):
            inside = np.flatnonzero(rows.folds == fold)
            for block in row_blocks(len(inside), self.planes * len(self.start), _PART_VALUES):
                own = inside[block]
                evidence = outputs.evidence(own, floor)
                self.parts.append(Part(fold, own, rows.target[own], evidence, fit_intercept))

    def strengths(self, l2: float) -> Floats:
        """Return the penalty on each parameter's squared distance from the centre."""
        # An intercept of 1 costs as much as doubling every weight.
        on_intercepts = max(l2 / self.n_members, _INTERCEPT_PENALTY)
        return np.where(np.arange(len(self.start)) < self.n_members, l2, on_intercepts)

    def fold_loss(self, parameters: Floats, fold: int) -> float:
        own = (part for part in self.parts if part.fold == fold)
        return sum(float(part.assess(parameters)[0] @ self.rows.weights[part.rows]) for part in own)

    def fit(self, l2: float, without_fold: int | None, start: Floats) -> Floats:
        strengths, shares = self.strengths(l2), self.rows.shares(without_fold)
        parts = [part for part in self.parts if part.fold != without_fold]

        def objective(parameters: Floats) -> tuple[float, Floats]:
            shift = parameters - self.centre
            value, gradient = float(strengths @ shift**2), 2 * strengths * shift
            for part in parts:
                losses, probabilities = part.assess(parameters)
                value += float(losses @ shares[part.rows])
                gradient += part.gradient(probabilities, shares)
            return value, gradient

        return minimize(objective, start, self.bounded, rough=without_fold is not None)
