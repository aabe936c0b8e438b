"""Decision stumps in plain NumPy: a brute-force oracle, and a presorted baseline."""

import numpy as np


def impurity(y, weights, criterion):
    """A leaf's impurity times its weight."""
    total = weights.sum()
    if total == 0:
        return 0.0
    if criterion == "squared_error":
        shifted = y - y[np.argmax(weights)]
        return weights @ (shifted - weights @ shifted / total) ** 2
    shares = np.bincount(y, weights) / total
    shares = shares[shares > 0]
    if criterion == "gini":
        return total * (1 - shares @ shares)
    if criterion == "entropy":
        return -total * (shares @ np.log(shares))
    return total * (1 - shares.max())


def split_impurity(goes_left, y, weights, criterion):
    """The impurity of the two leaves that the mask ``goes_left`` makes."""
    return sum(impurity(y[side], weights[side], criterion) for side in (goes_left, ~goes_left))


def goes_left(values, threshold, missing_goes_left):
    """Which of a column's values a split sends left."""
    return np.where(np.isnan(values), missing_goes_left, values.astype(np.float64) <= threshold)


def least_impurity(X, y, weights, criterion):
    """The least impurity of any stump, from trying every split."""
    least = impurity(y, weights, criterion)
    for values in X.T:
        missing = np.isnan(values)
        for threshold in np.unique(values[~missing & (weights > 0)]):
            for missing_goes_left in {False, bool(missing.any())}:
                mask = goes_left(values, threshold, missing_goes_left)
                least = min(least, split_impurity(mask, y, weights, criterion))
    return least


class PresortedStumps:
    """Bagged Gini stumps for labels 0 and 1 and no NaN. All bags share one sort of each column."""

    def __init__(self, n_estimators, random_state=None):
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X, y):
        rng = np.random.default_rng(self.random_state)
        n_rows = len(y)
        order = np.argsort(np.ascontiguousarray(X.T), axis=1)
        values = np.take_along_axis(X.T, order, axis=1)
        is_gap = (values[:, 1:] != values[:, :-1]).astype(np.float32)
        self.stumps_ = []
        for _ in range(self.n_estimators):
            counts = np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows)
            self.stumps_.append(_best_stump(order, values, is_gap, counts, y))
        return self

    def predict(self, X):
        by_column = np.ascontiguousarray(X.T)
        total = sum(
            np.where(by_column[column] <= threshold, left, right)
            for column, threshold, left, right in self.stumps_
        )
        return (total > len(self.stumps_) / 2).astype(int)


def _best_stump(order, values, is_gap, counts, y):
    # As one complex number, a row's count and centred label share each gather and running sum.
    size = counts.sum()
    mean = counts @ y / size
    rows = (counts + 1j * counts * (y - mean)).astype(np.complex64)
    best_gain, best = 0.0, (0, np.inf, mean, mean)
    for column, column_order in enumerate(order):
        sums = rows.take(column_order[:-1]).cumsum()
        left, excess = sums.real, sums.imag
        product = left * (np.float32(size) - left)
        gains = excess * excess * is_gap[column] / np.maximum(product, 1)
        at = gains.argmax()
        if gains[at] > best_gain and product[at] > 0:
            threshold = values[column, at : at + 2].mean(dtype=np.float64)
            shares = mean + excess[at] / left[at], mean - excess[at] / (size - left[at])
            best_gain, best = gains[at], (column, threshold, *shares)
    return best
