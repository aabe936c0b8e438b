"""Makes every test repeatable."""

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _seed_unseeded_estimators():
    # random_state=None draws from NumPy's global generator, and some of scikit-learn's checks
    # leave it so.
    np.random.seed(0)  # noqa: NPY002
