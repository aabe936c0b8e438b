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


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_a_blenders_groups_keep_an_inner_bags_score_honest(in_pipeline):
    bag = bb.BaggingClassifier(oob_score=True)
    member = make_pipeline(StandardScaler(), bag) if in_pipeline else bag
    fitted = blender(member).fit(X, y, groups=GROUPS).named_estimators_.inner
    assert (fitted[-1] if in_pipeline else fitted).oob_score_ < 0.7


def test_a_bags_groups_keep_an_inner_blenders_folds_honest():
    inner = blender(bb.TreeClassifier()).set_params(scoring="accuracy")
    bag = bb.BaggingClassifier(inner, 3, random_state=0).fit(X, y, groups=GROUPS)
    assert max(member.member_scores_[0] for member in bag.estimators_) < 0.8


def test_an_inner_bag_that_cannot_draw_groups_still_fits():
    bag = bb.BaggingClassifier(n_estimators=3, sampling="balanced")
    assert len(blender(bag).fit(X, y, groups=GROUPS).named_estimators_.inner) == 3
