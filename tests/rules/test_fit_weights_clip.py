"""A bag applies, and saves, the clip with which its weights were learned."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from bagblend import BaggingClassifier, TreeClassifier, load
from bagblend.rules import Linear


@pytest.mark.parametrize(("level", "n_rows", "leaf"), [(0, 4000, 10), (-9, 400_000, 20_000)])
def test_a_bag_clips_where_its_rule_did(level, n_rows, leaf, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 1))
    y = (rng.random(n_rows) < expit(level + X[:, 0])).astype(int)
    bag = BaggingClassifier(TreeClassifier(min_samples_leaf=leaf), 3, random_state=0)
    P = bag.fit(X[::2], y[::2]).predict_members(X[1::2])
    rule = Linear(fit_intercept=True).fit(P, y[1::2])
    expected = rule.predict_proba(P)
    assert_allclose(bag.fit_weights(X[1::2], y[1::2]).predict_proba(X[1::2]), expected, rtol=1e-4)
    bag.save(tmp_path / "bag")
    assert_allclose(load(tmp_path / "bag").predict_proba(X[1::2]), expected, rtol=1e-4)
    # Some probabilities lie where the usual clip would have treated them otherwise.
    assert rule.floor_ != 1e-3
    assert P.min() < max(rule.floor_, 1e-3)
