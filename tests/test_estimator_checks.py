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
    bb.BaggingRegressor(n_estimators=10),
    # Other libraries' members check only the rows that they are given. Some checks spoil a single
    # row, which 3 members all miss once in 20 fits, and 15 once in 3 million.
    bb.BaggingClassifier(DecisionTreeClassifier(), 15),
    bb.BaggingRegressor(Ridge(), 15),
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
