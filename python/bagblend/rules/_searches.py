"""Scores every way to add one member to a blend, by any scorer or by squared error."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from bagblend.rules._gram import gram_of, unit_of
from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import ClassOutputs, Floats

# Beyond this, one product for each chosen member costs less than the whole Gram matrix.
_MAX_GRAM_MEMBERS = 1000


class Search:
    """A plain average that grows one member at a time. `total` is the sum of its members' parts."""

    def __init__(self, rows: HeldOut) -> None:
        self.rows, self.size = rows, 0
        self.total: Any = 0.0

    def scores(self) -> Floats:
        """Return, for each member, a number that rises with the score of the blend with it added.

        A member that is sure to lose to another may get -inf.
        """
        raise NotImplementedError

    def add(self, member: int) -> None:
        self.total = self.total + self._part(member)
        self.size += 1

    def _part(self, member: int) -> Floats:
        return self.rows.outputs.member(member)


class MetricSearch(Search):
    """Calls a function on each blend's estimate."""

    def __init__(self, rows: HeldOut, score: Callable[[Floats], float]) -> None:
        super().__init__(rows)
        self.score = score

    def scores(self) -> Floats:
        totals = (self.total + self._part(member) for member in range(self.rows.outputs.n_members))
        return np.array([self.score(total / (self.size + 1)) for total in totals])


class _Squares(Search):
    """A blend's squared error follows from the Gram matrix of its members' errors.

    `total` is the sum of the chosen members' columns of that matrix.
    """

    squares: Floats

    def __init__(self, rows: HeldOut) -> None:
        super().__init__(rows)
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


class SquaredErrorSearch(_Squares):
    def __init__(self, rows: HeldOut, n_steps: int) -> None:
        super().__init__(rows)
        outputs, sample = rows.outputs, slice(None, None, -(-len(rows) // 100))
        sizes = np.abs(outputs.values[sample] - rows.target[sample, np.newaxis]).max(axis=0)
        self.unit = unit_of(np.median(sizes) or np.abs(rows.target).max())
        self.target = rows.target[:, np.newaxis] / self.unit
        if n_steps > 1 and outputs.n_members <= _MAX_GRAM_MEMBERS:
            ones = np.ones(outputs.n_members)
            parts: dict[str, Any] = {"scale": 1 / self.unit, "basis": self.target, "lines": ones}
            gram = gram_of(outputs.values, rows.weights, outputs.threads, **parts)[:-1, :-1]
            self.squares, self.columns = gram.diagonal(), dict(enumerate(gram))
            return
        self.squares = np.zeros(outputs.n_members)
        with np.errstate(over="ignore"):
            for block in outputs.blocks():
                errors = self._errors_in(block)
                self.squares += rows.weights[block] @ np.square(errors, out=errors)

    @cached_property
    def errors(self) -> Floats:
        return self._errors_in(slice(None))

    def _errors_in(self, rows: slice) -> Floats:
        errors: Floats = np.multiply(self.rows.outputs.values[rows], 1 / self.unit, dtype=float)
        errors -= self.target[rows]
        return errors

    def _column(self, member: int) -> Floats:
        return np.asarray((self.rows.weights * self.errors[:, member]) @ self.errors)


class BrierSearch(_Squares):
    def __init__(self, rows: HeldOut, outputs: ClassOutputs) -> None:
        super().__init__(rows)
        self.matrix = outputs.by_class()
        cell_weights = np.tile(rows.weights, len(outputs.classes))
        right = rows.weights @ outputs.likelihoods(rows.target)
        self.squares = cell_weights @ self.matrix**2 - 2 * right + rows.weights.sum()

    def _column(self, member: int) -> Floats:
        truth = np.arange(len(self.rows)), self.rows.target
        errors = self.rows.outputs.member(member).copy()
        errors[truth] -= 1
        errors *= self.rows.weights[:, np.newaxis]
        return np.asarray(errors.T.ravel() @ self.matrix - errors[truth].sum())
