"""Draws uniform samples of a whole collection, in two passes however many there are.

The first pass counts each partition's rows. The client shares each sample out among the
partitions by a hypergeometric draw, and the second pass takes that many rows from each.
A *stratum* is a class, or all the rows of a regression. Rows of weight zero are in none.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import dask
import numpy as np
from numpy.typing import NDArray

from bagblend._dask.partitions import Rows, concatenate
from bagblend._inputs import check_sample_weight, encode_labels, label_codes
from bagblend._inputs.containers import as_array

Counts = NDArray[np.int64]

# NumPy's hypergeometric draws take fewer items than this.
_EXACT_POPULATION = 10**9


@dataclass(frozen=True)
class Census:
    """What the first pass finds."""

    #: None for regression.
    classes: NDArray[Any] | None
    #: Of shape (n_partitions, n_strata).
    counts: Counts

    @classmethod
    def of(cls, partitions: Sequence[Rows], *, classify: bool) -> Self:
        """Compute the targets and weights of every partition, and count them."""
        count = dask.delayed(_count)
        found = dask.compute(*(count(each.y, each.weights, classify) for each in partitions))
        if not any(counts.any() for _, counts in found):
            raise ValueError("X has no rows of positive weight. Pass at least one.")
        if not classify:
            return cls(None, np.array([counts for _, counts in found]))
        labels = np.concatenate([own for own, _ in found if own is not None])
        classes, _ = encode_labels(labels, len(labels))
        table = np.zeros((len(found), len(classes)), np.int64)
        for row, (own, counts) in zip(table, found, strict=True):
            if own is not None:
                row[label_codes(own, classes)] = counts
        return cls(classes, table)

    def quotas(self, size: int, scheme: str, random: np.random.Generator) -> Counts:
        """Return how many rows of each partition and stratum go into one sample."""
        totals = self.counts.sum(axis=0)
        if size >= totals.sum():
            return self.counts
        if scheme == "stratified":
            sizes = np.maximum(
                np.diff(np.rint(totals.cumsum() / totals.sum() * size), prepend=0), 1
            )
        elif scheme == "balanced":
            sizes = np.minimum(totals, max(size // len(totals), 1))
        else:
            sizes = _share_out(totals, size, random)
        strata = zip(self.counts.T, sizes.astype(np.int64), strict=True)
        return np.column_stack([_share_out(counts, own, random) for counts, own in strata])


def draw_samples(
    partitions: Sequence[Rows], census: Census, designs: Sequence[tuple[int, str]], seed: int
) -> list[Any]:
    """Return a delayed `Rows` for each size and scheme in ``designs``."""
    random = np.random.default_rng(seed)
    quotas = np.stack([census.quotas(size, scheme, random) for size, scheme in designs], axis=1)
    cut = dask.delayed(_cut, nout=len(designs))
    pieces = [
        list(cut(*rows, census.classes, census.counts[index], quotas[index], (index + 1, seed)))
        for index, rows in enumerate(partitions)
        if quotas[index].any()
    ]
    return [dask.delayed(concatenate)(list(sample)) for sample in zip(*pieces, strict=True)]


def _share_out(counts: Counts, size: int, random: np.random.Generator) -> Counts:
    """Return how many of ``size`` items, drawn without replacement, come from each count."""
    if counts.sum() < _EXACT_POPULATION:
        return random.multivariate_hypergeometric(counts, size)
    drawn = random.choice(counts.sum(), size, replace=False, shuffle=False)
    return np.bincount(counts.cumsum().searchsorted(drawn, "right"), minlength=len(counts))


def _counted_rows(y: Any, weights: Any) -> NDArray[np.intp]:
    if weights is None:
        return np.arange(len(y))
    # One partition may well weigh nothing.
    rows = np.flatnonzero(as_array(weights).astype(np.float64))
    if len(rows):
        check_sample_weight(weights, len(y))
    return rows


def _count(y: Any, weights: Any, classify: bool) -> tuple[NDArray[Any] | None, Counts]:
    rows = _counted_rows(y, weights)
    if not classify or not len(rows):
        return None, np.array([len(rows)])
    classes, codes = encode_labels(as_array(y)[rows], len(rows))
    return classes, np.bincount(codes)


def _cut(
    X: Any,
    y: Any,
    weights: Any,
    classes: NDArray[Any] | None,
    counts: Counts,
    quotas: Counts,
    seed: tuple[int, int],
) -> list[Rows]:
    """Return one partition's piece of each sample. ``quotas`` is (n_samples, n_strata)."""
    partition = Rows(X, as_array(y), weights)
    partition.require_aligned()
    rows = _counted_rows(y, weights)
    strata = np.zeros_like(rows) if classes is None else label_codes(partition.y[rows], classes)
    if not np.array_equal(np.bincount(strata, minlength=len(counts)), counts):
        raise ValueError(
            "The collection gave other rows when it was read again. Seed any random step in it, "
            "or write it to Parquet first."
        )
    by_stratum = np.split(rows[np.argsort(strata, kind="stable")], counts.cumsum()[:-1])
    random = np.random.default_rng(seed)
    pieces = []
    for sizes in quotas:
        chosen = [random.choice(by_stratum[k], sizes[k], replace=False) for k in sizes.nonzero()[0]]
        pieces.append(partition.take(np.sort(np.concatenate([rows[:0], *chosen]))))
    return pieces
