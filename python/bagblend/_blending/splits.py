"""Divides the rows into those that members train on and those that the rule learns from."""

import warnings
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import check_cv

from bagblend._inputs.training import TrainingData
from bagblend._parameters import is_integer
from bagblend.rules._outputs import Rows

# A larger share of held-out rows whose class the members never saw means rows sorted by class.
_MOST_UNSEEN = 0.1


class Split(NamedTuple):
    trained: Rows
    held_out: Rows


def weighted_rows(data: TrainingData) -> Rows:
    """Return the rows whose weight is not zero."""
    return np.arange(len(data.y)) if data.weights is None else np.flatnonzero(data.weights)


def make_splits(cv: Any, data: TrainingData, groups: Any, seed: int) -> list[Split]:
    """Return the splits for a number of folds, a hold-out fraction, or any splitter."""
    if isinstance(cv, str | Real | None):
        return _shuffled_splits(cv, data, seed)
    everything = np.arange(len(data.y))
    kept = np.isin(everything, weighted_rows(data))
    splits = []
    # A splitter sees every row, since it may hold positions of its own.
    for parts in check_cv(cv).split(data.table, data.user_y(everything), groups):
        trained, held_out = (everything[part][kept[part]] for part in parts)
        if np.isin(held_out, trained).any():
            raise ValueError(
                "cv has a split that trains on rows that it also holds out, so the rule would "
                "favour members that memorise. Make the two parts disjoint."
            )
        if len(trained) and len(held_out):
            splits.append(Split(trained, held_out))
    if not splits:
        raise ValueError("cv gave no split with rows on both sides. A generator works only once.")
    if data.classes is not None:
        _warn_of_unseen_classes(splits, data.y)
    return splits


def _warn_of_unseen_classes(splits: list[Split], codes: Rows) -> None:
    unseen = np.concatenate([~np.isin(codes[held], codes[trained]) for trained, held in splits])
    if unseen.mean() > _MOST_UNSEEN:
        warnings.warn(
            f"Under this cv, {unseen.mean():.0%} of the held-out rows are of a class that their "
            "training part lacks, so the rule will distrust every member. Use a number of folds, "
            "such as cv=5, which shuffles and stratifies.",
            UserWarning,
            stacklevel=6,
        )


def _shuffled_splits(cv: Any, data: TrainingData, seed: int) -> list[Split]:
    folds = is_integer(cv) and cv >= 2
    if not folds and not (isinstance(cv, Real) and 0 < float(cv) < 1):
        raise ValueError(
            "cv must be a number of folds from 2, a hold-out fraction between 0 and 1, a "
            f"splitter or 'prefit', not {cv!r}."
        )
    rows = weighted_rows(data)
    places = _places(data, rows, seed)
    count, needed = int(places.max()) + 1, cv if folds else 2
    if count < needed:
        found = f"n_samples={count}" if data.groups is None else f"{count} groups"
        raise ValueError(f"cv={cv} needs at least {needed} rows or groups, but there are {found}.")
    if folds:
        masks = [places % cv == fold for fold in range(cv)]
    else:
        size = np.clip(round(cv * count), 1, count - 1)
        masks = [np.isin(places, ((np.arange(size) + 0.5) * count / size).astype(np.intp))]
    return [Split(rows[~mask], rows[mask]) for mask in masks]


def _places(data: TrainingData, rows: Rows, seed: int) -> Rows:
    """Line up the groups, or rows, class by class in random order; return each row's place.

    Evenly spaced places are then a stratified sample, however rare a class is. A group counts as
    its rarest class.
    """
    units = np.arange(len(rows))
    if data.groups is not None:
        units = np.unique(data.groups[rows], return_inverse=True)[1]
    strata = np.zeros(units.max() + 1, dtype=np.intp)
    if data.classes is not None:
        rarity = np.argsort(-np.bincount(data.y[rows]), kind="stable").argsort()
        np.maximum.at(strata, units, rarity[data.y[rows]])
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    places: Rows = np.lexsort((shuffled, strata)).argsort()[units]
    return places
