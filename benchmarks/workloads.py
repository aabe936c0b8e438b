"""The data that the benchmarks run on."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

REAL_SETS = ["spambase", "magic04", "adult", "letter", "satimage", "dna", "california_housing"]


class Split(NamedTuple):
    X_train: Any
    y_train: Any
    X_test: Any
    y_test: Any


def halves(X: Any, y: Any) -> Split:
    half = len(y) // 2
    return Split(X[:half], y[:half], X[half:], y[half:])


@cache
def workload_a() -> Split:
    """100,000 training and 100,000 test rows of 50 float32 columns, in two noisy classes."""
    X, y = make_classification(200_000, 50, n_informative=20, flip_y=0.05, random_state=0)
    return halves(X.astype(np.float32), y)


def read_real(folder: Path, name: str) -> Split:
    """A public data set as frames, with its text columns and gaps; the target is last."""
    if name == "adult":
        train, test = (
            pd.read_csv(folder / f"adult_{part}.csv.gz", na_values="?")
            for part in ("train", "test")
        )
    else:
        header = 0 if name == "california_housing" else None
        table = pd.read_csv(folder / f"{name}.csv.gz", header=header).rename(columns=str)
        train, test = train_test_split(table, test_size=0.25, random_state=0)
    return Split(train.iloc[:, :-1], train.iloc[:, -1], test.iloc[:, :-1], test.iloc[:, -1])


def as_numbers(data: Split) -> Split:
    """The same as float64 arrays that any peer takes: text as codes, gaps as medians."""
    table = pd.concat([data.X_train, data.X_test])
    for column in table.select_dtypes(exclude="number"):
        table[column] = pd.factorize(table[column], sort=True)[0]
    X = np.ascontiguousarray(table.fillna(table.median()), dtype=np.float64)
    y = np.concatenate([data.y_train, data.y_test])
    if y.dtype.kind != "f" or len(np.unique(y)) <= 100:
        y = np.unique(y, return_inverse=True)[1]
    rows = len(data.y_train)
    return Split(X[:rows], y[:rows], X[rows:], y[rows:])
