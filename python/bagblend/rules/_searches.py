"""Scores every way to add one member to a blend, quickly for the usual metrics."""

from functools import cached_property
from typing import Any

import numpy as np

from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import ClassOutputs, Floats, Rows, Votes
from bagblend.rules._quadratic import grams_by_fold, unit_of
from bagblend.rules._scoring import as_scored, score_estimate

_SQUARED_ERRORS = (None, "neg_mean_squared_error", "neg_root_mean_squared_error", "r2")
# Beyond this, one product for each chosen member costs less than the whole Gram matrix.
_MAX_GRAM_MEMBERS = 1000


class Search:
    """A plain average that grows one member at a time, scored by any scorer."""

    def __init__(self, rows: HeldOut, scoring: Any) -> None:
        self.rows, self.scoring = rows, scoring
        self.size = 0
        self.total: Any = 0.0

    def scores(self) -> Floats:
        """Return, for each member, a number that rises with the score of the blend with it added.

        A member that is sure to lose to another may get -inf.
        """
        outputs = self.rows.outputs
        blends = ((self.total + outputs.member(t)) / (self.size + 1) for t in self._members())
        return np.array([score_estimate(self.scoring, blend, self.rows) for blend in blends])

    def add(self, member: int) -> None:
        self.total = self.total + self._part(member)
        self.size += 1

    def _part(self, member: int) -> Floats:
        """Return what the member adds to `total`."""
        return self.rows.outputs.member(member)

    def _members(self) -> range:
        return range(self.rows.outputs.n_members)


def start_search(rows: HeldOut, scoring: Any) -> Search:
    """Return the fastest search for this metric; None means the default one."""
    rows = as_scored(scoring, rows)
    outputs = rows.outputs
    if not isinstance(outputs, ClassOutputs):
        return _SquaredError(rows) if scoring in _SQUARED_ERRORS else Search(rows, scoring)
    if scoring is None:
        scoring = "neg_brier_score" if isinstance(outputs, Votes) else "neg_log_loss"
    if scoring == "neg_brier_score":
        return _Brier(rows, outputs)
    if scoring == "neg_log_loss":
        return _LogLoss(rows, outputs)
    if scoring in ("accuracy", "balanced_accuracy"):
        return _Accuracy(rows, outputs, scoring)
    if scoring == "roc_auc" and len(outputs.classes) == 2 and np.ptp(rows.target) > 0:
        return _Auc(rows, outputs)
    return Search(rows, scoring)


class _Squares(Search):
    """A blend's squared error follows from the Gram matrix of its members' errors.

    `total` is the sum of the chosen members' columns of that matrix.
    """

    squares: Floats

    def __init__(self, rows: HeldOut) -> None:
        super().__init__(rows, None)
        self.total = np.zeros(rows.outputs.n_members)
        self.error = 0.0
        self.columns: dict[int, Floats] = {}

    def scores(self) -> Floats:
        return np.asarray(-(self.error + 2 * self.total + self.squares) / (self.size + 1) ** 2)

    def add(self, member: int) -> None:
        self.error += 2 * self.total[member] + self.squares[member]
        super().add(member)

    def _part(self, member: int) -> Floats:
        if member not in self.columns:
            self.columns[member] = self._column(member)
        return self.columns[member]

    def _column(self, member: int) -> Floats:
        raise NotImplementedError


class _SquaredError(_Squares):
    def __init__(self, rows: HeldOut) -> None:
        super().__init__(rows)
        sample = slice(None, None, -(-len(rows) // 100))
        sizes = np.abs(rows.outputs.values[sample] - rows.target[sample, np.newaxis]).max(axis=0)
        self.unit = unit_of(np.median(sizes) or np.abs(rows.target).max())
        n_members = rows.outputs.n_members
        with np.errstate(over="ignore", invalid="ignore"):
            if n_members <= _MAX_GRAM_MEMBERS:
                gram = grams_by_fold(self._errors, np.zeros(len(rows), np.intp), n_members)[0]
                self.squares, self.columns = gram.diagonal(), dict(enumerate(gram))
            else:
                self.errors = self._errors(np.arange(len(rows)))
                self.squares = np.einsum("ij,ij->j", self.errors, self.errors)

    def _errors(self, rows: Rows) -> Floats:
        run = slice(rows[0], rows[-1] + 1)
        errors: Floats = self.rows.outputs.values[run] - self.rows.target[run, np.newaxis]
        # Scaling by a power of two changes nothing unless squares would leave the range.
        if not 1e-100 < self.unit < 1e100:
            errors /= self.unit
        if self.rows.sample_weight is not None:
            errors *= np.sqrt(self.rows.weights[run, np.newaxis])
        return errors

    def _column(self, member: int) -> Floats:
        return self.errors[:, member] @ self.errors


class _Brier(_Squares):
    def __init__(self, rows: HeldOut, outputs: ClassOutputs) -> None:
        super().__init__(rows)
        self.matrix = outputs.by_class()
        cell_weights = np.repeat(rows.weights, len(outputs.classes))
        right = rows.weights @ outputs.likelihoods(rows.target)
        self.squares = cell_weights @ self.matrix**2 - 2 * right + rows.weights.sum()

    def _column(self, member: int) -> Floats:
        truth = np.arange(len(self.rows)), self.rows.target
        errors = self.rows.outputs.member(member).copy()
        errors[truth] -= 1
        errors *= self.rows.weights[:, np.newaxis]
        return np.asarray(errors.ravel() @ self.matrix - errors[truth].sum())


class _LogLoss(Search):
    """Only the probability of each row's own class matters; `total` is the sum of those."""

    def __init__(self, rows: HeldOut, outputs: ClassOutputs) -> None:
        super().__init__(rows, None)
        self.likelihoods = np.ascontiguousarray(outputs.likelihoods(rows.target).T)
        self.shares = rows.shares()

    def scores(self) -> Floats:
        size = self.size + 1
        # scikit-learn clips probabilities here.
        floor = size * np.finfo(np.float64).eps
        scores, buffer = np.empty(len(self.likelihoods)), np.empty(len(self.rows))
        for member, likelihood in enumerate(self.likelihoods):
            np.maximum(np.add(self.total, likelihood, out=buffer), floor, out=buffer)
            scores[member] = np.log(buffer, out=buffer) @ self.shares
        return np.asarray(scores - np.log(size))

    def _part(self, member: int) -> Floats:
        return np.asarray(self.likelihoods[member])


class _Accuracy(Search):
    """One member moves a class's lead by at most 1, so only rows that close need a look."""

    def __init__(self, rows: HeldOut, outputs: ClassOutputs, scoring: str) -> None:
        super().__init__(rows, None)
        self.n_classes = len(outputs.classes)
        self.total = np.zeros((len(rows), self.n_classes))
        self.weights = rows.weights
        if scoring == "balanced_accuracy":
            self.weights = self.weights / np.bincount(rows.target, self.weights)[rows.target]

    def scores(self) -> Floats:
        target, values = self.rows.target, self.rows.outputs.values
        truth = np.arange(len(target)), target
        rivals = self.total.copy()
        rivals[truth] = -np.inf
        lead = self.total[truth] - rivals.max(axis=1)
        close = np.abs(lead) <= 1.1
        scores = np.full(values.shape[1], self.weights[~close & (lead > 0)].sum())
        rows = np.flatnonzero(close)
        step = max(2**16 // values[0].size, 1)
        for first in range(0, len(rows), step):
            block = rows[first : first + step]
            scores += self.weights[block] @ (self._winners(block) == target[block, np.newaxis])
        return scores

    def _winners(self, rows: Rows) -> Any:
        """Return (rows, members): the class that wins if the member is added."""
        values, total = self.rows.outputs.values[rows], self.total[rows, np.newaxis]
        if isinstance(self.rows.outputs, Votes):
            by_vote = (total + np.eye(self.n_classes)).argmax(axis=2)
            return np.take_along_axis(by_vote, values, axis=1)
        if self.n_classes == 2:
            return total[:, :, 1] + values[:, :, 1] > total[:, :, 0] + values[:, :, 0]
        return (total + values).argmax(axis=2)


class _Auc(Search):
    """Counts ordered pairs from two sorts. Rows are kept with the first class's in front."""

    def __init__(self, rows: HeldOut, outputs: ClassOutputs) -> None:
        super().__init__(rows, None)
        self.order = np.argsort(rows.target, kind="stable")
        self.cut = int(np.count_nonzero(rows.target == 0))
        chances = outputs.likelihoods(np.ones(len(rows), np.intp))
        self.chances = np.ascontiguousarray(chances[self.order].T)

    def scores(self) -> Floats:
        return np.array([self._pairs(self.total + chances) for chances in self.chances])

    def _part(self, member: int) -> Floats:
        return np.asarray(self.chances[member])

    @cached_property
    def _weights(self) -> Floats:
        return self.rows.weights[self.order]

    def _pairs(self, blend: Floats) -> float:
        """Return twice the weight of the pairs in the right order, a tie counting half."""
        first, second = blend[: self.cut], blend[self.cut :]
        first_order, second_order = first.argsort(), second.argsort()
        first, second = first[first_order], second[second_order]
        below = np.append(0, self._weights[: self.cut][first_order].cumsum())
        beaten = below[first.searchsorted(second)] + below[first.searchsorted(second, "right")]
        return float(beaten @ self._weights[self.cut :][second_order])
