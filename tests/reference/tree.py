"""A tree's split search in plain NumPy: sort each column, and score every candidate."""

from typing import NamedTuple

import numpy as np

WORD = 2**64
GOLDEN_STEP = 0x9E3779B97F4A7C15


class Split(NamedTuple):
    column: int
    threshold: float
    missing_goes_left: bool

    def goes_left(self, X):
        values = X[:, self.column].astype(float)
        return np.where(np.isnan(values), self.missing_goes_left, values <= self.threshold)


def mix(bits):
    bits %= WORD
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % WORD
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % WORD
    return bits ^ bits >> 31


def derive(key, index):
    return mix(mix(key + GOLDEN_STEP) + index * GOLDEN_STEP)


def column_order(columns, node_key):
    """The columns, in the order in which a node draws them."""
    columns, state = list(columns), derive(node_key, 2)
    for drawn in range(len(columns)):
        bound = len(columns) - drawn
        while True:
            state += GOLDEN_STEP
            offset, rest = divmod((mix(state) >> 32) * bound, 2**32)
            if rest >= 2**32 % bound:
                break
        columns[drawn], columns[drawn + offset] = columns[drawn + offset], columns[drawn]
    return columns


def row_sums(criterion, y, weights):
    """What each row adds to a side: its weight by class, or its weight and weighted target."""
    weights = weights.astype(np.longdouble)
    if criterion == "squared_error":
        centred = y.astype(np.longdouble) - np.median(y)
        centred -= np.average(centred, weights=weights)
        spread = np.sqrt(np.average(centred**2, weights=weights))
        return np.column_stack([weights, weights * centred / spread])
    return (y[:, None] == np.unique(y)) * weights[:, None]


def purity(criterion, sums):
    """Minus a side's weighted impurity, up to terms that every split shares."""
    if criterion == "squared_error":
        return sums[:, 1] ** 2 / sums[:, 0]
    if criterion == "error":
        return sums.max(axis=1)
    shares = sums / sums.sum(axis=1, keepdims=True)
    if criterion == "gini":
        return (sums * shares).sum(axis=1)
    return (sums * np.log(np.where(shares > 0, shares, 1))).sum(axis=1)


def column_candidates(values, sums, counts, criterion, min_leaf):
    """Each legal split as a row: score, threshold, whether missing goes left."""
    by_value = np.argsort(values, kind="stable")
    n_missing = np.isnan(values).sum()
    for missing_left in (False, True) if n_missing else (False,):
        order = np.roll(by_value, n_missing * missing_left)
        low, high = values[order][:-1].astype(float), values[order][1:].astype(float)
        left_count = np.cumsum(counts[order])[:-1]
        legal = (low < high) | (~np.isnan(low) & np.isnan(high))
        legal &= np.minimum(left_count, counts.sum() - left_count) >= min_leaf
        left = np.cumsum(sums[order], axis=0)[:-1][legal]
        right = np.cumsum(sums[order][::-1], axis=0)[::-1][1:][legal]
        middle = low / 2 + high / 2
        thresholds = np.where(np.isnan(high), np.inf, np.where(middle < high, middle, low))[legal]
        scores = purity(criterion, left) + purity(criterion, right)
        sides = missing_left if n_missing else (2 * left_count > counts.sum())[legal]
        yield np.column_stack([scores, thresholds, np.broadcast_to(sides, scores.shape)])


def best_splits(X, sums, counts, columns, node_key, *, criterion, min_leaf, n_drawn, tolerance):
    """The splits within `tolerance` of the best, in the order of the tie rules."""
    found = {}
    for drawn, column in enumerate(column_order(columns, node_key)):
        if drawn >= n_drawn and found:
            break
        rows = np.vstack(list(column_candidates(X[:, column], sums, counts, criterion, min_leaf)))
        if len(rows):
            found[column] = rows
    best = max((rows[:, 0].max() for rows in found.values()), default=0)
    splits = [
        Split(column, float(threshold), bool(side))
        for column, rows in found.items()
        for _, threshold, side in rows[rows[:, 0] >= best - tolerance]
    ]
    return sorted(splits, key=lambda split: (-derive(node_key, 3 + split.column), *split[1:]))
