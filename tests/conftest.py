"""Makes every test repeatable."""

import signal

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _seed_unseeded_estimators():
    # random_state=None draws from NumPy's global generator, and some of scikit-learn's checks
    # leave it so.
    np.random.seed(0)  # noqa: NPY002


@pytest.fixture(autouse=True, scope="session")
def _let_ctrl_c_interrupt():
    # A job that a shell starts in the background ignores SIGINT, and its tests would never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)
