"""Fast searches by log loss, accuracy and AUC."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bagblend._scoring import SMALLEST_LIKELIHOOD
from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import ClassOutputs, Floats, Votes, row_blocks
from bagblend.rules._searches import Search

# The length of a float32 sum, which bounds its rounding.
_SUMMED_ROWS = 2048
# A lead that one member cannot overturn, even if its probabilities sum to a little over 1.
_CLOSE = 1.1


class LogLossSearch(Search):
    """Only the probability of each row's own class matters; `total` is the sum of those.

    The logarithm lies below its tangent, so one float32 product bounds every member's score, and
    only those that might win are scored exactly.
    """

    def __init__(self, rows: HeldOut, outputs: ClassOutputs) -> None:
        super().__init__(rows)
        self.outputs, self.shares = outputs, rows.shares()
        self.total = np.zeros(len(rows))

    @cached_property
    def likelihoods(self) -> Floats:
        by_member = np.empty((self.outputs.n_members, len(self.rows)))
        for block, own in self._likelihoods_by_block():
            by_member[:, block] = own.T
        return by_member

    @cached_property
    def rounded(self) -> NDArray[np.float32]:
        return self.likelihoods.astype(np.float32)

    def scores(self) -> Floats:
        if not self.size:
            # With no blend yet, there is no tangent to bound the members by.
            scores = np.zeros(self.outputs.n_members)
            for block, own in self._likelihoods_by_block():
                scores += self.shares[block] @ np.log(own.clip(SMALLEST_LIKELIHOOD))
            return scores
        size = self.size + 1
        bounds, best = self._bounds(), -np.inf
        scores, buffer = np.full(len(bounds), -np.inf), np.empty(len(self.rows))
        for member in np.argsort(-bounds):
            if bounds[member] < best:
                break
            np.add(self.total, self.likelihoods[member], out=buffer)
            np.maximum(buffer, size * SMALLEST_LIKELIHOOD, out=buffer)
            scores[member] = np.log(buffer, out=buffer) @ self.shares
            best = max(best, scores[member])
        return np.asarray(scores - np.log(size))

    def _likelihoods_by_block(self) -> Iterator[tuple[slice, Floats]]:
        for block in self.outputs.blocks():
            yield block, self.outputs.take(block).likelihoods(self.rows.target[block])

    def _bounds(self) -> Floats:
        # Any point of contact gives a bound; it is tight if the blend hardly changes.
        contact = np.maximum(self.total * (1 + 1 / self.size), 1e-6)
        slopes = self.shares / contact
        rounded, rises = slopes.astype(np.float32), np.zeros(len(self.rounded))
        for first in range(0, len(slopes), _SUMMED_ROWS):
            rows = slice(first, first + _SUMMED_ROWS)
            rises += self.rounded[:, rows] @ rounded[rows]
        base = np.maximum(self.total, (self.size + 1) * SMALLEST_LIKELIHOOD)
        level = np.log(contact) @ self.shares + slopes @ (base - contact)
        return np.asarray(level + rises * (1 + _SUMMED_ROWS * 2.0**-23) + 1e-10)

    def _part(self, member: int) -> Floats:
        return np.asarray(self.likelihoods[member])


def accuracy_weights(rows: HeldOut, *, balanced: bool) -> Floats:
    """Return what each row adds to the accuracy if it is right."""
    weights = rows.weights
    return weights / np.bincount(rows.target, weights)[rows.target] if balanced else weights


class TwoClassAccuracySearch(Search):
    """`total` is the second class's lead. One member moves it by 1 at most, so few rows matter."""

    def __init__(self, rows: HeldOut, weights: Floats) -> None:
        super().__init__(rows)
        values = rows.outputs.values
        if isinstance(rows.outputs, Votes):
            self.leads = 2 * values.astype(np.int8) - 1
        else:
            self.leads = values[:, :, 1] - values[:, :, 0]
        self.total = np.zeros(len(rows))
        # What a row adds to the score if it goes to the second class instead of the first.
        self.gains = weights * (2 * rows.target - 1)
        self.all_first = weights[rows.target == 0].sum()

    def scores(self) -> Floats:
        scores = np.full(self.leads.shape[1], self.all_first + self.gains @ (self.total > _CLOSE))
        close = np.flatnonzero(np.abs(self.total) <= _CLOSE)
        for rows in (close[block] for block in row_blocks(len(close), len(scores))):
            scores += self.gains[rows] @ (self.leads[rows] > -self.total[rows, np.newaxis])
        return scores

    def _part(self, member: int) -> Floats:
        return np.asarray(self.leads[:, member], dtype=np.float64)


class AucSearch(Search):
    """Counts ordered pairs by sorting. Rows are kept with the first class's in front."""

    def __init__(self, rows: HeldOut, outputs: ClassOutputs) -> None:
        super().__init__(rows)
        self.order = np.argsort(rows.target, kind="stable")
        self.weights = rows.weights[self.order]
        self.cut = int(np.count_nonzero(rows.target == 0))
        chances = outputs.likelihoods(np.ones(len(rows), np.intp))
        self.chances = np.ascontiguousarray(chances[self.order].T)

    def scores(self) -> Floats:
        count = self._pairs if self.rows.sample_weight is None else self._weighted_pairs
        return np.array([count(self.total + chances) for chances in self.chances])

    def _part(self, member: int) -> Floats:
        return np.asarray(self.chances[member])

    def _pairs(self, blend: Floats) -> float:
        """Return twice the number of pairs in the right order, a tie counting half."""
        # Floats ≥ 0 sort as their bits do, and the sign bit leaves room for the class.
        keys = blend.view(np.uint64) << np.uint64(1)
        keys[self.cut :] |= np.uint64(1)
        keys.sort()
        ranks = np.flatnonzero((keys & np.uint64(1)).astype(bool))
        # In a tie the first class comes first, so the last of it is next to the first of the other.
        meets = np.flatnonzero(keys[1:] ^ keys[:-1] == 1) + 1
        firsts = meets - keys.searchsorted(keys[meets - 1])
        seconds = keys.searchsorted(keys[meets], "right") - meets
        return float(2 * ranks.sum() - len(ranks) * (len(ranks) - 1) - firsts @ seconds)

    def _weighted_pairs(self, blend: Floats) -> float:
        first, second = blend[: self.cut], blend[self.cut :]
        first_order, second_order = first.argsort(), second.argsort()
        first, second = first[first_order], second[second_order]
        below = np.append(0, self.weights[: self.cut][first_order].cumsum())
        beaten = below[first.searchsorted(second)] + below[first.searchsorted(second, "right")]
        return float(beaten @ self.weights[self.cut :][second_order])
