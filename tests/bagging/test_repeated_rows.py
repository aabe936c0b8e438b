"""A row that was drawn twice must reach a member in a form that it can take without leaking."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_resampling_pipeline
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

import bagblend as bb

X, y = make_classification(600, 5, flip_y=0.3, random_state=0)
X[:, 0] = np.arange(600)


class Unweighted(ClassifierMixin, BaseEstimator):
    def __init__(self, early_stopping=False):
        self.early_stopping = early_stopping

    def fit(self, X, y):
        self.rows_, self.classes_ = X[:, 0], np.unique(y)
        return self

    def predict_proba(self, X):
        return np.full((len(X), 2), 0.5)

    def predict(self, X):
        return np.zeros(len(X), dtype=int)


class Weighted(Unweighted):
    def fit(self, X, y, sample_weight=None):
        self.weights_ = sample_weight
        return super().fit(X, y)


class RefusesCopies(Unweighted):
    def fit(self, X, y):
        assert len(np.unique(X, axis=0)) == len(X)
        return super().fit(X, y)


def bag_of(member, **options):
    return bb.BaggingClassifier(member, 2, random_state=0, **options)


@pytest.mark.parametrize(
    "member",
    [
        RefusesCopies(early_stopping=True),
        GridSearchCV(RefusesCopies(), {"early_stopping": [False]}, cv=2),
        CalibratedClassifierCV(RefusesCopies(), cv=2),
        StackingClassifier([("a", RefusesCopies())], cv=2),
        bb.BlendingClassifier([("a", RefusesCopies()), ("b", LogisticRegression())], cv=2),
        bb.BaggingClassifier(RefusesCopies(), 2, bootstrap=False),
    ],
)
def test_no_copy_reaches_a_member_that_holds_rows_out(member):
    bag = bag_of(member).fit(X, y)
    for rows in bag.estimators_samples_:
        assert 340 < len(set(rows)) == len(rows) < 420


def test_no_copy_reaches_a_step_that_holds_rows_out():
    bag = bag_of(make_pipeline(TargetEncoder(), Unweighted())).fit(X, y)
    assert len(bag[0][-1].rows_) == len(set(bag.estimators_samples_[0]))


def test_a_search_is_not_misled_by_copies():
    folds = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 25]}, cv=folds)
    assert [each.best_params_["n_neighbors"] for each in bag_of(search).fit(X[:, 1:], y)] == [
        25
    ] * 2


def test_a_search_that_splits_by_groups_gets_them():
    search = GridSearchCV(RefusesCopies(), {"early_stopping": [False]}, cv=GroupKFold(2))
    assert bag_of(search).fit(X, y, groups=np.arange(600) // 6)[0].n_splits_ == 2


def test_a_pipeline_that_resamples_gets_no_weights():
    member = make_resampling_pipeline(SMOTE(), Weighted())
    rare = (np.arange(600) % 5 == 0).astype(int)
    fitted = bag_of(member).fit(X, rare)[0][-1]
    assert fitted.weights_ is None
    assert len(fitted.rows_) > 900
    with pytest.raises(ValueError, match="does not take sample_weight"):
        bag_of(member, bootstrap=False).fit(X, rare, 1 + rare)


@pytest.mark.parametrize("member", [Unweighted(), Unweighted(early_stopping=True), Weighted()])
def test_the_samples_are_listed_as_the_members_saw_them(member):
    bag = bag_of(member).fit(X, y)
    for fitted, rows in zip(bag, bag.estimators_samples_, strict=True):
        counts = getattr(fitted, "weights_", np.ones(1)).astype(int)
        assert_array_equal(rows, np.repeat(fitted.rows_, counts))


def test_the_samples_stay_true_when_a_warm_start_brings_another_estimator():
    bag = bag_of(Unweighted(), warm_start=True).fit(X, y)
    bag.set_params(n_estimators=3, estimator__early_stopping=True).fit(X, y)
    for fitted, rows in zip(bag, bag.estimators_samples_, strict=True):
        assert_array_equal(rows, fitted.rows_)


def test_a_members_own_weights_multiply_its_counts():
    bag = bag_of(make_pipeline(Weighted())).fit(X, y, weighted__sample_weight=1 + X[:, 0])
    rows, counts = np.unique(bag.estimators_samples_[0], return_counts=True)
    assert_array_equal(bag[0][-1].weights_, counts * (1 + rows))


@config_context(enable_metadata_routing=True)
def test_under_routing_a_member_gets_the_weights_that_it_asks_for():
    weights, other = 1.0 + y, 1 + X[:, 0]

    def received(request, **params):
        bag = bag_of(Weighted().set_fit_request(sample_weight=request), bootstrap=False)
        return bag.fit(X, y, weights, **params)[0].weights_

    assert_array_equal(received(True), weights)
    assert received(False) is None
    assert_array_equal(received("other", other=other), other)
    with pytest.raises(ValueError, match="not explicitly set as requested"):
        received(None)
    with pytest.raises(ValueError, match="does not take sample_weight"):
        bag_of(Unweighted(), bootstrap=False).fit(X, y, weights)
