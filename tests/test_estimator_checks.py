"""scikit-learn's own checks of its estimator interface."""

import pytest
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import bagblend as bb

ESTIMATORS = [
    bb.PocketClassifier(),
    bb.StumpClassifier(),
    bb.StumpRegressor(),
    bb.TreeClassifier(),
    bb.TreeRegressor(),
    bb.BaggingClassifier(n_estimators=10),
    bb.BaggingClassifier(bb.PocketClassifier(), 5),
    bb.BaggingClassifier(DecisionTreeClassifier(), 3),
    bb.BaggingRegressor(n_estimators=10),
    bb.BaggingRegressor(Ridge(), 3),
]


def expected_failures(estimator):
    if isinstance(estimator, bb.PocketClassifier):
        reason = "repeating a row changes which mistakes are drawn"
    elif isinstance(estimator, bb.BaggingClassifier | bb.BaggingRegressor):
        reason = "repeating a row changes the size of the samples and which rows are drawn"
    else:
        return {}
    return {f"check_sample_weight_equivalence_on_{x}_data": reason for x in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_estimator_passes_scikit_learns_checks(estimator, check):
    check(estimator)
