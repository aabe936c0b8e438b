import numpy as np
import pytest

import bagblend as bb


@pytest.fixture
def bag():
    X = np.arange(12.0).reshape(-1, 1)
    return bb.BaggingClassifier(n_estimators=3, random_state=0).fit(X, X[:, 0] > 5)


@pytest.fixture
def path(bag, tmp_path):
    bag.save(tmp_path / "model.bag")
    return tmp_path / "model.bag"
