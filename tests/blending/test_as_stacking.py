"""What users of scikit-learn's stacking and voting expect."""

from html.parser import HTMLParser

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.ensemble import StackingClassifier, StackingRegressor, VotingClassifier
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import bagblend as bb

X, y = load_iris(return_X_y=True)
CLASSIFIERS = [("bayes", GaussianNB()), ("gone", "drop"), ("near", KNeighborsClassifier())]
REGRESSORS = [("gone", "drop"), ("line", LinearRegression()), ("ridge", Ridge(50))]


@pytest.mark.parametrize(
    ("ours", "theirs", "members", "y"),
    [
        (bb.BlendingClassifier, StackingClassifier, CLASSIFIERS, y),
        (bb.BlendingClassifier, StackingClassifier, CLASSIFIERS, y == 1),
        (bb.BlendingRegressor, StackingRegressor, REGRESSORS, X[:, 0] * y),
    ],
)
def test_transform_names_and_dropped_members_are_as_in_stacking(ours, theirs, members, y):
    blend, stack = ours(members).fit(X, y), theirs(members).fit(X, y)
    assert_allclose(blend.transform(X), stack.transform(X))
    names = [name.replace("stacking", "blending") for name in stack.get_feature_names_out()]
    assert blend.get_feature_names_out().tolist() == names
    assert blend.set_output(transform="pandas").transform(X).columns.tolist() == names
    assert len(blend.estimators_) == len(blend.weights_) == 2
    assert blend.named_estimators_.gone == "drop"


def test_given_weights_may_count_dropped_members_as_in_voting():
    blend = bb.BlendingClassifier(CLASSIFIERS, bb.rules.Weighted([1, 5, 3])).fit(X, y)
    voting = VotingClassifier(CLASSIFIERS, voting="soft", weights=[1, 5, 3]).fit(X, y)
    assert_allclose(blend.predict_proba(X), voting.predict_proba(X))
    blend.set_params(voting="hard").fit(X, y)
    assert_array_equal(blend.transform(X), voting.set_params(voting="hard").transform(X))


def test_dropping_every_member_is_refused():
    with pytest.raises(ValueError, match="other than 'drop'"):
        bb.BlendingClassifier([("gone", "drop")]).fit(X, y)


def test_the_blends_held_out_predictions_come_from_rules_fitted_to_other_folds():
    cv = KFold(3, shuffle=True, random_state=0)
    rule = bb.rules.Linear(fit_intercept=False, l2=0.1)
    blend = bb.BlendingClassifier(CLASSIFIERS, rule, cv=cv).fit(X, y)
    P, found = blend.oof_predictions_, blend.oof_blend_
    for train, held in cv.split(X):
        assert_allclose(found[held], rule.fit(P[train], y[train]).predict_proba(P[held]), atol=1e-6)
    assert blend.blend_score() == pytest.approx(-log_loss(y, found))


@pytest.mark.parametrize(("rule", "n_rows"), [("conditional", 150), ("uniform", 0)])
def test_the_blends_held_out_predictions_match_the_held_out_rows(rule, n_rows):
    blend = bb.BlendingRegressor(REGRESSORS, rule).fit(X, y)
    assert blend.oof_blend_.shape == blend.oof_rows_.shape == (n_rows,)


class Texts(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self.tags = [], set()
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_a_notebook_shows_the_summary_with_names_as_text(capsys):
    name = "<blink>a & b (</blink>"
    blend = bb.BlendingClassifier([(name, GaussianNB())])
    assert "blend (Linear)" not in blend._repr_mimebundle_()["text/html"]
    blend.fit(X, y).summary()
    page = Texts(blend._repr_mimebundle_()["text/html"])
    assert " ".join(page.texts).split()[:12] == capsys.readouterr().out.split()
    assert "blink" not in page.tags


def test_verbose_shows_a_bar_that_ends_full(capsys):
    members = [("bayes", GaussianNB()), ("bag", bb.BaggingClassifier())]
    bb.BlendingClassifier(members, verbose=1, random_state=0).fit(X, np.array(list("abc"))[y])
    assert "7/7" in capsys.readouterr().err
