"""Bags of other libraries' estimators, and how labels and containers reach them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.ensemble import StackingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, TargetEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from xgboost import XGBClassifier

import bagblend as bb

X = np.arange(12.0).reshape(-1, 1)
y = np.repeat([0, 1], 6)
IRIS = load_iris(return_X_y=True)


class Recorder(RegressorMixin, BaseEstimator):
    def __init__(self, wrap=np.asarray):
        self.wrap = wrap

    def fit(self, X, y, sample_weight=None, **params):
        self.X_, self.y_, self.weights_, self.params_ = X, y, sample_weight, params
        return self

    def predict(self, X):
        return self.wrap(np.full(X.shape[0], self.y_.mean()))


def bag_of(member, n=4, **options):
    kind = bb.BaggingRegressor if isinstance(member, RegressorMixin) else bb.BaggingClassifier
    return kind(member, n, random_state=0, **options)


def test_members_get_distinct_rows_with_counts_and_their_share_of_fit_params():
    bag = bag_of(Recorder()).fit(X, y, tag=np.arange(12), note="all")
    for member, drawn in zip(bag.estimators_, bag.estimators_samples_, strict=True):
        rows, counts = np.unique(drawn, return_counts=True)
        assert_array_equal(member.X_[:, 0], rows)
        assert_array_equal(member.weights_, counts)
        assert_array_equal(member.params_["tag"], rows)
        assert member.params_["note"] == "all"


def test_a_member_without_weights_gets_repeated_rows():
    assert bag_of(KNeighborsRegressor(1)).fit(X, y).estimators_[0].n_samples_fit_ == 12


def test_a_search_gets_counts_so_that_copies_cannot_leak_into_its_folds():
    search = GridSearchCV(Recorder(), {"wrap": [np.asarray]}, cv=2)
    member = bb.BaggingRegressor(search, 1, random_state=0).fit(X, X[:, 0]).estimators_[0]
    assert member.best_estimator_.weights_.sum() == 12 > len(member.best_estimator_.y_)


def test_without_replacement_weights_go_on_to_the_members():
    weights = np.arange(12.0)
    member = bag_of(Recorder(), bootstrap=False).fit(X, y, weights).estimators_[0]
    assert_array_equal(member.weights_, weights[1:])
    with pytest.raises(ValueError, match="KNeighborsRegressor does not take sample_weight"):
        bag_of(KNeighborsRegressor(1), bootstrap=False).fit(X, y, weights)


@pytest.mark.parametrize("sampling", ["uniform", "stratified", "balanced", bb.Blocks(7)])
def test_a_subclass_is_fitted_in_python_on_the_same_samples_as_native_members(sampling):
    class Mine(bb.StumpClassifier):
        def fit(self, X, y, sample_weight=None):
            self.mine_ = True
            return super().fit(X, y, sample_weight)

    options = {"sampling": sampling, "max_features": 1, "oob_score": True}
    native, other = (bag_of(m, 20, **options).fit(*IRIS) for m in (bb.StumpClassifier(), Mine()))
    assert other.estimators_[0].mine_
    assert_array_equal(np.sort(list(native.estimators_samples_)), list(other.estimators_samples_))
    assert_array_equal(list(native.estimators_features_), list(other.estimators_features_))
    assert_allclose(native.predict_proba(IRIS[0]), other.predict_proba(IRIS[0]), atol=1e-6)
    assert_allclose(native.oob_decision_function_, other.oob_decision_function_, atol=1e-6)
    assert_allclose(native.feature_importances_, other.feature_importances_)


def test_class_weight_refers_to_the_users_labels():
    bag = bag_of(DecisionTreeClassifier(class_weight={1: 99}), 1, bootstrap=False)
    assert_allclose(bag.fit(X * 0, y + 1).predict_proba([[0]]), [[0.99, 0.01]])


@pytest.mark.parametrize("member", [None, bb.PocketClassifier(), LogisticRegression()])
def test_members_answer_in_the_users_words(member):
    bag = bag_of(member, voting="hard").fit(X, np.array(["no", "yes"])[y])
    assert bag.estimators_[0].predict([[0], [11]]).tolist() == ["no", "yes"]
    assert bag.predict_members([[0], [11]]).tolist() == [["no"] * 4, ["yes"] * 4]


@pytest.mark.filterwarnings("ignore:oob_score_ is NaN")
def test_a_rare_class_keeps_its_column():
    bag = bag_of(LogisticRegression(), 10, oob_score=True).fit(X, [*y[:-1], 2])
    assert min(len(member.classes_) for member in bag.estimators_) == 2
    assert bag.oob_decision_function_.shape == bag.decision_function(X).shape == (12, 3)
    assert_allclose(bag.predict_proba(X).sum(axis=1), 1, atol=1e-12)


def test_a_sample_of_one_class_yields_a_constant_member():
    bag = bag_of(LogisticRegression(), 10).fit(X, [0] * 11 + [1])
    assert min(len(member.classes_) for member in bag.estimators_) == 1
    assert bag.predict([[0]]) == 0


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_member_can_pick_columns_by_name(frame):
    df = frame({"size": X[:, 0], "hue": np.array(["red", "blue"])[y]})
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["hue"]))
    bag = bag_of(make_pipeline(encoder, LogisticRegression()), 15, oob_score=True).fit(df, y)
    assert_array_equal(bag.predict(df), y)


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, sparse.csr_array])
def test_containers_survive_drawing_columns_with_repeats(container):
    bag = bag_of(Recorder(), bootstrap_features=True).fit(container(IRIS[0]), IRIS[1])
    assert all(type(m.X_) is container and m.X_.shape[1] == 4 for m in bag.estimators_)


def test_a_one_step_pipeline_equals_its_step():
    plain = bag_of(LogisticRegression()).fit(X, y)
    piped = bag_of(make_pipeline(LogisticRegression())).fit(X, y)
    assert_array_equal(plain.predict_proba(X), piped.predict_proba(X))


@pytest.mark.parametrize("wrap", [pd.Series, lambda values: values[:, None]])
def test_a_series_or_a_column_counts_as_a_flat_prediction(wrap):
    expected = bag_of(Recorder()).fit(X, y).predict(X)
    assert_array_equal(bag_of(Recorder(wrap)).fit(X, y).predict(X), expected, strict=True)


@pytest.mark.parametrize(
    "member",
    [
        make_pipeline(TargetEncoder(target_type="continuous"), LinearRegression()),
        StackingRegressor([("line", LinearRegression())], cv=KFold(2, shuffle=True)),
    ],
)
def test_a_members_shuffled_folds_are_seeded(member):
    bag = bb.BaggingRegressor(member, 2, random_state=0)
    assert_array_equal(bag.fit(*IRIS).predict(IRIS[0]), bag.fit(*IRIS).predict(IRIS[0]))


def test_each_nested_estimator_is_seeded_on_its_own():
    bag = bag_of(make_pipeline(ExtraTreeClassifier(random_state=1))).fit(X, y)
    assert len({member[0].random_state for member in bag.estimators_}) == 4


@pytest.mark.parametrize(
    "member", [LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1), bag_of(None, 3)]
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_other_ensembles_can_be_members_and_be_pickled(member):
    bag = pickle.loads(pickle.dumps(bag_of(member).fit(*IRIS)))
    assert bag.score(*IRIS) > 0.9


def test_documents_reach_a_text_pipeline():
    texts = ["good fine"] * 6 + ["bad poor"] * 6
    bag = bag_of(make_pipeline(CountVectorizer(), LogisticRegression())).fit(texts, y)
    assert bag.predict(["good", "poor"]).tolist() == [0, 1]


def test_a_precomputed_kernel_equals_the_kernel_itself():
    features, labels = IRIS
    kernel = features @ features.T
    direct = bag_of(SVC(kernel="linear")).fit(features, labels)
    precomputed = bag_of(SVC(kernel="precomputed")).fit(kernel, labels)
    scores = precomputed.decision_function(kernel)
    assert_allclose(scores, direct.decision_function(features), atol=1e-3)
    assert_allclose(
        direct.decision_function(features),
        np.mean([member.decision_function(features) for member in direct], axis=0),
    )


@pytest.mark.parametrize("member", [bb.TreeRegressor(), LinearRegression()])
def test_several_outputs_equal_one_bag_an_output(member):
    targets = np.column_stack([y, X[:, 0] ** 2])
    both = bag_of(member, 20, oob_score=True).fit(X, targets)
    second = bag_of(member, 20, oob_score=True).fit(X, targets[:, 1])
    assert_allclose(both.predict(X)[:, 1], second.predict(X))
    assert_allclose(both.oob_prediction_[:, 1], second.oob_prediction_)


def test_integer_labels_held_as_objects_reach_members_as_integers():
    assert bag_of(LogisticRegression()).fit(X, y.astype(object)).predict([[11]]) == 1


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("member", [SVC(), LogisticRegression(C=1e4)])
def test_members_own_scores_are_kept_except_where_they_contradict_predict(member, n_classes):
    rng = np.random.default_rng(0)
    features, labels = rng.random((300, 4)), rng.integers(n_classes, size=300)
    bag = bag_of(member, 4, max_samples=30).fit(features, labels)
    own = np.mean([each.decision_function(features) for each in bag], axis=0)
    scores, predicted = bag.decision_function(features), bag.predict(features)
    choose = (lambda s: s > 0) if n_classes == 2 else (lambda s: s.argmax(axis=1))
    agreed = choose(own) == predicted
    assert not agreed.all()
    assert_array_equal(choose(scores), predicted)
    assert_allclose(scores[agreed], own[agreed])


def test_scores_of_pairs_of_classes_are_only_averaged():
    bag = bag_of(SVC(decision_function_shape="ovo")).fit(*IRIS)
    own = np.mean([member.decision_function(IRIS[0]) for member in bag], axis=0)
    assert_allclose(bag.decision_function(IRIS[0]), own)


@pytest.mark.parametrize("labels", [y.astype(float).astype(object), np.array(["a", "b"], "T")[y]])
def test_labels_in_forms_that_scikit_learn_refuses_reach_its_members(labels):
    assert bag_of(DecisionTreeClassifier()).fit(X, labels).predict([[11]]) == labels[-1]


@pytest.mark.parametrize("wrap", [lambda member: member, make_pipeline])
def test_xgboost_takes_any_labels_and_samples_that_lack_a_class(wrap):
    member = wrap(XGBClassifier(n_estimators=3, n_jobs=1))
    features, labels = np.arange(61.0).reshape(-1, 1), np.repeat(["a", "b", "c"], [30, 1, 30])
    bag = bag_of(member, 8).fit(features, labels)
    assert {len(each.classes_) for each in bag} == {2, 3}
    assert bag.predict([[0], [60]]).tolist() == bag[0].predict([[0], [60]]).tolist() == ["a", "c"]


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
@pytest.mark.parametrize("member", [None, LogisticRegression()])
def test_every_pickle_protocol_works(member, protocol):
    bag = bag_of(member).fit(X, y)
    assert_array_equal(
        pickle.loads(pickle.dumps(bag, protocol)).predict_proba(X), bag.predict_proba(X)
    )
