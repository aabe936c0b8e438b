"""Quantile forests, beside quantile-forest set to keep every target, as bagblend does."""

from functools import partial

import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.metrics import mean_pinball_loss

import bagblend as bb
import workloads
from racing import Runner

QUANTILES = [0.05, 0.5, 0.95]
TREES = 100


@pytest.fixture(params=["friedman", "california_housing"])
def data(request):
    if request.param == "friedman":
        return workloads.halves(*make_friedman1(10_000, 10, noise=1, random_state=0))
    return workloads.as_numbers(request.getfixturevalue("real_data")(request.param))


@pytest.fixture(params=[1, 5, 50], ids="leaves of {}".format)
def models(request):
    peer = pytest.importorskip("quantile_forest").RandomForestQuantileRegressor
    tree = bb.TreeRegressor(min_samples_leaf=request.param)
    return {
        "bagblend": bb.BaggingRegressor(tree, TREES, keep_targets=True, random_state=0),
        "quantile-forest": peer(
            TREES, min_samples_leaf=request.param, max_samples_leaf=None, n_jobs=-1, random_state=0
        ),
    }


def pinball_loss(y, values):
    pairs = zip(QUANTILES, values.T, strict=True)
    return np.mean([mean_pinball_loss(y, column, alpha=quantile) for quantile, column in pairs])


def test_quantile_fit(race, data, models):
    def runner(name, model):
        return Runner(name, lambda: model.fit(data.X_train, data.y_train))

    race(*map(runner, models, models.values()), target=10)


def test_quantile_prediction(race, data, models):
    """The score is the mean pinball loss. Only with weighted leaves is the peer Meinshausen's."""
    ours, peer = (model.fit(data.X_train, data.y_train) for model in models.values())

    def runner(name, predict, **options):
        call = partial(predict, data.X_test, QUANTILES, **options)
        return Runner(name, call, score=partial(pinball_loss, data.y_test))

    race(
        runner("bagblend", ours.predict_quantiles),
        runner("quantile-forest", peer.predict, weighted_leaves=True),
        runner("quantile-forest, pooled leaves", peer.predict, weighted_quantile=False),
        target=3,
    )
