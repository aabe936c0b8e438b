"""The pocket perceptron in plain NumPy.

A model is a (planes, columns + 1) array over `points`: one plane for two classes, else one a class.
`fit_textbook` and `fit_batched` are the benchmark baselines. `replay` is the oracle: it walks the
library's own random path and counts every candidate's mistakes.
"""

from itertools import islice

import numpy as np

_MASK = 2**64 - 1
_STEP = 0x9E3779B97F4A7C15


def points(X, *, standardize=True, fit_intercept=True, weights=None, dtype=np.float64):
    """Return the function that maps rows into the space where a pocket fitted on X lives."""
    X = np.asarray(X, dtype=np.float64)
    center, scale = np.zeros(X.shape[1]), np.ones(X.shape[1])
    if standardize:
        if fit_intercept:
            center = X[0] + np.average(X - X[0], axis=0, weights=weights)
        deviation = np.sqrt(np.average((X - center) ** 2, axis=0, weights=weights))
        scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 0)

    def place(rows):
        constant = np.full(len(rows), float(fit_intercept))
        return np.column_stack([(rows - center) * scale, constant]).astype(dtype)

    return place


def classify(planes, Z):
    return Z @ planes[0] > 0 if len(planes) == 1 else (Z @ planes.T).argmax(axis=1)


def _origin(Z, n_classes):
    return np.zeros((1 if n_classes == 2 else n_classes, Z.shape[1]), dtype=Z.dtype)


def _corrected(planes, z, label, predicted):
    if len(planes) == 1:
        return planes + z if label else planes - z
    planes = planes.copy()
    planes[label] += z
    planes[predicted] -= z
    return planes


def fit_textbook(Z, y, n_classes, max_updates, rng):
    """Find all the mistakes after each update."""
    planes = best = _origin(Z, n_classes)
    y = y.astype(bool) if n_classes == 2 else y
    fewest = len(y) + 1
    for _ in range(max_updates + 1):
        predicted = classify(planes, Z)
        mistakes = np.flatnonzero(predicted != y)
        if len(mistakes) < fewest:
            best, fewest = planes, len(mistakes)
        if fewest == 0:
            break
        row = mistakes[rng.integers(len(mistakes))]
        planes = _corrected(planes, Z[row], y[row], predicted[row])
    return best


def _endless_draws(n_rows, rng):
    while True:
        yield from rng.integers(n_rows, size=4096).tolist()


def _walk(Z, y, n_classes, rng):
    """Try single rows while mistakes are common, then a few hundred at once, then all."""
    planes, labels, draws = _origin(Z, n_classes), y.tolist(), _endless_draws(len(y), rng)
    while True:
        yield planes
        for row in islice(draws, 8):
            scores = planes.dot(Z[row])
            predicted = scores.item() > 0 if n_classes == 2 else scores.argmax()
            if predicted != labels[row]:
                break
        else:
            rows = rng.integers(len(y), size=256)
            mistakes = rows[classify(planes, Z.take(rows, axis=0)) != y[rows]]
            if not len(mistakes):
                mistakes = rng.permutation(np.flatnonzero(classify(planes, Z) != y))
            if not len(mistakes):
                return
            row = mistakes[0]
            predicted = classify(planes, Z[row, None])[0]
        planes = _corrected(planes, Z[row], labels[row], predicted)


def fit_batched(Z, y, counts, n_classes, max_updates, rng):
    """Walk first, then score all candidates against the distinct rows by matrix products."""
    walk = _walk(Z.repeat(counts, axis=0), y.repeat(counts), n_classes, rng)
    path = np.array(list(islice(walk, max_updates + 1)))
    if len(path) <= max_updates:
        return path[-1]
    mistakes = np.zeros(len(path))
    masses = counts.astype(Z.dtype)
    for rows in _blocks(len(y), path[:, :, 0].size):
        if n_classes == 2:
            # A vote for class 1 adds a mistake on a row of class 0, and takes one off otherwise.
            votes = member_votes(path, Z[rows]).astype(Z.dtype)
            mistakes += np.where(y[rows], -masses[rows], masses[rows]) @ votes
        else:
            mistakes += masses[rows] @ (member_votes(path, Z[rows]) != y[rows, None])
    return path[mistakes.argmin()]


def _blocks(n_rows, scores_a_row):
    """Slices whose scores stay in cache."""
    step = max(256, 2**19 // scores_a_row)
    return [slice(first, first + step) for first in range(0, n_rows, step)]


def member_votes(models, Z):
    """(rows, members) classes, from (members, planes, columns) models."""
    scores = Z @ models.reshape(-1, models.shape[2]).T
    if models.shape[1] == 1:
        return scores > 0
    return scores.reshape(len(Z), *models.shape[:2]).argmax(axis=2)


def count_votes(models, Z):
    """(rows, classes) votes: product, sign, sum."""
    n_members, n_planes, _ = models.shape
    totals = np.empty((len(Z), max(n_planes, 2)), dtype=np.intp)
    for rows in _blocks(len(Z), n_members * n_planes):
        votes = member_votes(models, Z[rows])
        if n_planes == 1:
            totals[rows, 1] = votes.view(np.uint8).sum(axis=1, dtype=np.uint32)
            totals[rows, 0] = n_members - totals[rows, 1]
        else:
            votes += n_planes * np.arange(len(votes))[:, None]
            cells = np.bincount(votes.ravel(), minlength=len(votes) * n_planes)
            totals[rows] = cells.reshape(-1, n_planes)
    return totals


def _mix(bits):
    bits = ((bits ^ bits >> 30) * 0xBF58476D1CE4E5B9) & _MASK
    bits = ((bits ^ bits >> 27) * 0x94D049BB133111EB) & _MASK
    return bits ^ bits >> 31


def _stream(key, index):
    state = _mix((_mix((key + _STEP) & _MASK) + index * _STEP) & _MASK)
    while True:
        state = (state + _STEP) & _MASK
        yield _mix(state)


def _draw(stream, ends):
    """An index, with a chance in proportion to the masses that `ends` accumulates."""
    return ends.searchsorted(next(stream) * int(ends[-1]) >> 64, side="right")


def replay(Z, y, masses, n_classes, max_updates, seed):
    """Return each candidate on the path of a member's seed, and the mass of its mistakes.

    Z and y hold the bag's distinct rows in ascending order, and `masses` their counts or weights.
    """
    if masses.dtype.kind == "f":
        masses = np.maximum(np.ldexp(masses, 62 - np.frexp(masses.sum())[1]), 1)
    masses = masses.astype(np.int64)
    ends = masses.cumsum()
    tries, picks = _stream(seed, 0), _stream(seed, 1)
    path, mistakes = [_origin(Z, n_classes)], []
    while True:
        predicted = classify(path[-1], Z)
        is_wrong = predicted != y
        mistakes.append(masses[is_wrong].sum())
        if len(path) > max_updates or not is_wrong.any():
            return np.array(path), np.array(mistakes)
        for _ in range(16 + len(y) // 4):
            row = _draw(tries, ends)
            if is_wrong[row]:
                break
        else:
            row = _draw(picks, (masses * is_wrong).cumsum())
        path.append(_corrected(path[-1], Z[row], y[row], predicted[row]))
