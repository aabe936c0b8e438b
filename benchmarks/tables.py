"""Real tables as users hold them, with text and gaps, and the loss that they are judged by."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

CLASSIFICATION = (
    "bank_marketing",
    "coupon",
    "credit_scoring",
    "hpc_jobs",
    "midwest_survey",
    "open_payments",
    "telco_churn",
)
REGRESSION = (
    "abalone",
    "ames",
    "bike_sharing",
    "chem97",
    "diamonds",
    "employee_salaries",
    "hotel_rates",
)
TABLES = CLASSIFICATION + REGRESSION
MOST_TRAINING_ROWS = 12_000


@dataclass(frozen=True)
class Table:
    """A table split for training and testing."""

    name: str
    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray

    @property
    def classifies(self) -> bool:
        return self.name in CLASSIFICATION

    @property
    def text_columns(self) -> list[str]:
        return list(self.X.select_dtypes(exclude="number"))

    def row_losses(self, model: Any) -> np.ndarray:
        """Each test row's squared error, or its log loss with probabilities clipped at 0.001."""
        if not self.classifies:
            return (model.predict(self.X_test) - self.y_test) ** 2
        right = self.y_test[:, np.newaxis] == np.asarray(model.classes_)
        return -np.log(np.maximum((model.predict_proba(self.X_test) * right).sum(axis=1), 0.001))

    def loss(self, model: Any) -> float:
        """The mean of `row_losses`."""
        return float(self.row_losses(model).mean())


def read_table(folder: Path, name: str, seed: int = 0) -> Table:
    """Shuffles `folder/tables/name.csv.gz`, whose last column is the target, and splits it.

    A third of the rows test. The others train, up to `MOST_TRAINING_ROWS`.
    """
    rows = pd.read_csv(folder / "tables" / f"{name}.csv.gz", low_memory=False)
    rows = rows.sample(frac=1, random_state=seed, ignore_index=True)
    X, y = rows.iloc[:, :-1], rows.iloc[:, -1].to_numpy()
    test = slice(len(rows) * 2 // 3, None)
    train = slice(min(test.start, MOST_TRAINING_ROWS))
    return Table(name, X.iloc[train], y[train], X.iloc[test], y[test])
