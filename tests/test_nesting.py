"""Bags and blenders inside each other."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bagblend as bb

# Near-copies within a group, and labels that are noise between groups.
rng = np.random.default_rng(0)
GROUPS = np.repeat(np.arange(100), 6)
X = rng.normal(size=(100, 5))[GROUPS] + 0.01 * rng.normal(size=(600, 5))
y = rng.integers(0, 2, 100)[GROUPS]


def blender(member):
    return bb.BlendingClassifier(
        [("inner", member), ("line", LogisticRegression())], random_state=0
    )


@pytest.mark.parametrize("sampling", ["uniform", "stratified", "balanced"])
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_a_blenders_groups_keep_an_inner_bags_score_honest(in_pipeline, sampling):
    bag = bb.BaggingClassifier(n_estimators=30, sampling=sampling, oob_score=True)
    member = make_pipeline(StandardScaler(), bag) if in_pipeline else bag
    fitted = blender(member).fit(X, y, groups=GROUPS).named_estimators_.inner
    assert (fitted[-1] if in_pipeline else fitted).oob_score_ < 0.7


def test_a_bags_groups_keep_an_inner_blenders_folds_honest():
    inner = blender(bb.TreeClassifier()).set_params(scoring="accuracy")
    bag = bb.BaggingClassifier(inner, 3, random_state=0).fit(X, y, groups=GROUPS)
    assert max(member.member_scores_[0] for member in bag.estimators_) < 0.8


def test_a_stratified_inner_bag_draws_groups_of_several_classes():
    labels = np.where(np.arange(600) % 6 == 0, 1 - y, y)
    bag = bb.BaggingClassifier(
        n_estimators=30, sampling="stratified", oob_score=True, random_state=0
    )
    assert blender(bag).fit(X, labels, groups=GROUPS).named_estimators_.inner.oob_score_ < 0.62


def test_an_inner_bag_draws_groups_of_one_class_without_being_scored():
    bag = bb.BaggingClassifier(n_estimators=3, sampling="balanced")
    rows = blender(bag).fit(X, y, groups=GROUPS).named_estimators_.inner.estimators_samples_[0]
    assert set(np.bincount(GROUPS[np.unique(rows)])) == {0, 6}


@pytest.mark.parametrize("sampling", ["balanced", bb.Blocks(5)])
def test_an_inner_bag_that_cannot_draw_groups_fits_but_gives_no_false_score(sampling):
    bag, mixed = bb.BaggingClassifier(n_estimators=3, sampling=sampling), np.arange(600) % 2
    assert len(blender(bag).fit(X, mixed, groups=GROUPS).named_estimators_.inner) == 3
    with pytest.raises(ValueError, match="group"):
        blender(bag.set_params(oob_score=True)).fit(X, mixed, groups=GROUPS)
