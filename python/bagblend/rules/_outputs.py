"""The three kinds of output that members give, and the reductions of each."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from math import prod
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bagblend import _core
from bagblend._execution import native_threads
from bagblend._members import one_hot

Floats: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.integer[Any]]


def row_blocks(n_rows: int, row_values: int, block_values: int = 2**16) -> Iterator[slice]:
    """Yield consecutive rows in blocks, by default of a size that stays in the cache."""
    step = max(block_values // max(row_values, 1), 1)
    return (slice(first, first + step) for first in range(0, n_rows, step))


@dataclass(frozen=True, eq=False)
class Outputs:
    """What all members say about some rows.

    An *estimate* is what one member or a blend says: (n_rows,) numbers, or (n_rows, n_classes)
    probabilities.
    """

    values: NDArray[Any]
    _: KW_ONLY
    n_jobs: int | None = None

    @property
    def n_rows(self) -> int:
        return int(self.values.shape[0])

    @property
    def n_members(self) -> int:
        return int(self.values.shape[1])

    @property
    def threads(self) -> int:
        return native_threads(self.n_jobs)

    def blocks(self, n_rows: int | None = None) -> Iterator[slice]:
        """Yield `row_blocks` of these outputs, or of ``n_rows`` like them."""
        return row_blocks(self.n_rows if n_rows is None else n_rows, prod(self.values.shape[1:]))

    def take(self, rows: Rows | slice) -> Self:
        """Return the outputs for these rows."""
        return replace(self, values=self.values[rows])

    def member(self, index: int) -> Floats:
        """Return one member's estimate."""
        return np.asarray(self.values[:, index], dtype=np.float64)

    def average(self, weights: Floats) -> Floats:
        """Return the mean estimate; ``weights`` is (n_members,) or (n_rows, n_members)."""
        return _core.weighted_mean(self.values, weights, self.threads)

    def total(self, weights: Floats, floor: float) -> Floats:
        """Return Σ w_t s_t, for weights of any sign. Probabilities are clipped at ``floor``."""
        return _core.weighted_sum(self.values, weights, self.threads)


class Numbers(Outputs):
    """(n_rows, n_members) targets, scores, or probabilities of one class."""


@dataclass(frozen=True, eq=False)
class ClassOutputs(Outputs):
    """Outputs about the sorted ``classes``."""

    classes: NDArray[Any]

    def average(self, weights: Floats) -> Floats:
        shares = self._mix(weights)
        # Members' probabilities may sum to 1 only as closely as float32 allows.
        shares /= np.einsum("ik->i", shares)[:, np.newaxis]
        return shares

    def likelihoods(self, codes: Rows) -> Floats:
        """Return (n_rows, n_members): the probability that each member gives the row's class."""
        raise NotImplementedError

    def by_class(self) -> Any:
        """Return the probabilities as a dense or sparse (n_classes × n_rows, n_members) matrix."""
        raise NotImplementedError

    def evidence(self, rows: Rows, floor: float) -> Any:
        """Return these rows' s of softmax(Σ w_t s_t), laid out as `by_class`.

        Two classes take one matrix row per data row: the second class's s less the first's.
        """
        raise NotImplementedError

    def _mix(self, weights: Floats) -> Floats:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Probabilities(ClassOutputs):
    """Members' probabilities, for when ``y`` alone does not tell what the classes are.

    Parameters
    ----------
    values : ndarray of shape (n_rows, n_members, n_classes)
        Each member's probabilities.
    classes : ndarray of shape (n_classes,)
        The sorted labels.
    n_jobs : int, optional
        Threads for combining the members; by default, every core.

    Examples
    --------
    >>> from bagblend.rules import Probabilities, Uniform
    >>> P = Probabilities([[[0.6, 0.3, 0.1], [0.0, 0.6, 0.4]]], classes=["a", "b", "c"])
    >>> Uniform().fit(P, ["b"]).predict_proba(P)
    array([[0.3 , 0.45, 0.25]])
    """

    def total(self, weights: Floats, floor: float) -> Floats:
        totals, threads = np.empty((self.n_rows, len(self.classes))), self.threads
        for block in self.blocks():
            totals[block] = _core.weighted_sum(self._clipped_log(block, floor), weights, threads)
        return totals

    def likelihoods(self, codes: Rows) -> Floats:
        return np.asarray(self.values[np.arange(self.n_rows), :, codes], dtype=np.float64)

    def by_class(self) -> Any:
        return self.values.transpose(2, 0, 1).reshape(-1, self.n_members)

    def evidence(self, rows: Rows, floor: float) -> Any:
        if len(self.classes) == 2:
            odds = np.empty((len(rows), self.n_members))
            for block in self.blocks(len(rows)):
                pairs = np.maximum(self.values[rows[block]], floor, dtype=np.float64)
                np.log(pairs[:, :, 1] / pairs[:, :, 0], out=odds[block])
            return odds
        logs = np.empty((self.n_members, len(self.classes), len(rows)))
        for block in self.blocks(len(rows)):
            logs[:, :, block] = self._clipped_log(rows[block], floor).transpose(1, 2, 0)
        return logs.reshape(self.n_members, -1).T

    def _mix(self, weights: Floats) -> Floats:
        return _core.weighted_mean(self.values, weights, self.threads)

    def _clipped_log(self, rows: Rows | slice, floor: float) -> Floats:
        clipped: Floats = np.maximum(self.values[rows], floor, dtype=np.float64)
        return np.log(clipped, out=clipped)


class Votes(ClassOutputs):
    """Members' hard votes, held as one integer each.

    Parameters
    ----------
    values : ndarray of shape (n_rows, n_members)
        The position in ``classes`` of the class that each member votes for.
    classes : ndarray of shape (n_classes,)
        The sorted labels.
    n_jobs : int, optional
        Threads for combining the members; by default, every core.

    Examples
    --------
    >>> from bagblend.rules import Uniform, Votes
    >>> votes = Votes([[0, 1, 1], [0, 0, 1]], classes=["no", "yes"])
    >>> Uniform().fit(votes, ["yes", "no"]).predict(votes).tolist()
    ['yes', 'no']
    """

    def member(self, index: int) -> Floats:
        return one_hot(self.values[:, index], len(self.classes))

    def total(self, weights: Floats, floor: float) -> Floats:
        return self._mix(weights)

    def likelihoods(self, codes: Rows) -> Floats:
        return np.asarray(self.values == codes[:, np.newaxis], dtype=np.float64)

    def by_class(self) -> Any:
        cells = np.multiply(self.values.T, self.n_rows, order="C", dtype=np.intp)
        cells += np.arange(self.n_rows)
        starts = np.arange(self.n_members + 1) * self.n_rows
        shape = (len(self.classes) * self.n_rows, self.n_members)
        return sparse.csc_array((np.ones(cells.size), cells.ravel(), starts), shape=shape).tocsr()

    def evidence(self, rows: Rows, floor: float) -> Any:
        own = self.take(rows)
        return 2.0 * own.values - 1.0 if len(self.classes) == 2 else own.by_class()

    def _mix(self, weights: Floats) -> Floats:
        return _core.vote_totals(self.values, len(self.classes), weights, self.threads)
