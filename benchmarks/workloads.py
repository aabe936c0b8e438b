"""The data that the benchmarks run on."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_friedman1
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


def generated(rows: int, columns: int, classes: int = 2) -> Split:
    informative = min(columns, 20)
    X, y = make_classification(
        2 * rows,
        columns,
        n_informative=informative,
        n_redundant=0,
        n_classes=classes,
        flip_y=0.05,
        random_state=0,
    )
    return halves(X.astype(np.float32), y)


def altered(features: Any = lambda X: X, labels: Any = lambda y: y) -> Split:
    X, y, X_test, y_test = workload_a()
    return Split(features(X), labels(y), features(X_test), labels(y_test))


def with_gaps(X: Any) -> Any:
    return np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.float32("nan"), X)


def weights_for(data: Split) -> Any:
    return np.random.default_rng(0).exponential(size=len(data.y_train))


def in_order(data: Split) -> Split:
    order = np.argsort(data.X_train[:, 0])
    return data._replace(X_train=data.X_train[order], y_train=data.y_train[order])


# Workload A, and data unlike it.
VARIANTS = {
    "A": workload_a,
    "float64": lambda: altered(lambda X: X * np.float64(np.pi)),
    "NaN": lambda: altered(with_gaps),
    "few values": lambda: altered(np.round),
    "duplicate columns": lambda: altered(lambda X: np.tile(X[:, :2], 25)),
    "sorted rows": lambda: in_order(workload_a()),
    "noise labels": lambda: altered(labels=np.random.default_rng(0).permutation),
    "regression": lambda: halves(*make_friedman1(200_000, 50, noise=1, random_state=0)),
    "100 rows": lambda: generated(100, 20),
    "1,000 rows": lambda: generated(1000, 20),
    "a million rows": lambda: generated(1_000_000, 10),
    "2 columns": lambda: generated(100_000, 2),
    "2,000 columns": lambda: generated(2000, 2000),
    "10 classes": lambda: generated(20_000, 20, 10),
    "26 classes": lambda: generated(20_000, 20, 26),
    "100 classes": lambda: generated(20_000, 20, 100),
}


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
