"""Each scheme's bags, straight from the core's sampling plan."""

import itertools
import pickle
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from bagblend import _core
from reference.bootstrap import counts_of

STRATA = np.repeat([0, 1, 2], [40, 15, 5])


def make_plan(n_rows=60, weights=None, strata=None, groups=None, **sampling):
    return _core.SamplingPlan(
        n_rows, 6, _core.Sampling(**sampling), 0, weights=weights, strata=strata, groups=groups
    )


def counts(plan, n_bags=1000):
    return counts_of([plan.rows(member) for member in range(n_bags)], plan.n_rows)


def follows(observed, odds):
    odds = np.asarray(odds, float)
    return stats.chisquare(observed, odds * np.sum(observed) / odds.sum()).pvalue > 1e-4


def test_weights_are_draw_probabilities():
    weights = np.random.default_rng(0).exponential(size=60) ** 2 + 0.01
    assert follows(counts(make_plan(weights=weights), 5000).sum(axis=0), weights)


@pytest.mark.parametrize("scale", [1e-300, 1 / 3, 1e300])
@pytest.mark.parametrize("scheme", ["uniform", "stratified"])
def test_the_scale_of_weights_is_irrelevant(scale, scheme):
    weights = np.arange(60) % 3 + 1.0
    plain, scaled = (
        counts(make_plan(weights=w, strata=STRATA, scheme=scheme), 50)
        for w in (weights, weights * scale)
    )
    np.testing.assert_array_equal(plain, scaled)


@pytest.mark.parametrize("with_replacement", [True, False])
@pytest.mark.parametrize("scheme", ["uniform", "stratified", "balanced", "blocks", "groups"])
def test_a_weight_of_zero_equals_dropping_the_row(scheme, with_replacement):
    weights = np.arange(60) % 4.0
    groups = np.arange(60) // 5

    def plan(rows):
        kind = {"groups": groups[rows]} if scheme == "groups" else {"scheme": scheme}
        options = {"fraction": 0.2, "block_length": 4, "with_replacement": with_replacement}
        return make_plan(len(rows), weights[rows], STRATA[rows], **kind, **options)

    kept = np.flatnonzero(weights)
    for member in range(20):
        expected = kept[plan(kept).rows(member)]
        np.testing.assert_array_equal(plan(np.arange(60)).rows(member), expected)


@pytest.mark.parametrize("size", [2, 4])
def test_without_replacement_every_subset_is_equally_likely(size):
    plan = make_plan(6, size=size, with_replacement=False, columns=size)
    subsets = list(itertools.combinations(range(6), size))
    for draw in (plan.rows, plan.columns):
        seen = Counter(tuple(draw(member)) for member in range(3000))
        assert sorted(seen) == subsets
        assert follows(list(seen.values()), np.ones(len(subsets)))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"scheme": "stratified"}, [40, 15, 5]),
        ({"scheme": "stratified", "size": 13}, [9, 3, 1]),
        ({"scheme": "stratified", "size": 3}, [1, 1, 1]),
        ({"scheme": "stratified", "weights": np.array([1.0, 2, 10])[STRATA]}, [20, 15, 25]),
        ({"scheme": "balanced"}, [5, 5, 5]),
        ({"scheme": "balanced", "with_replacement": False}, [5, 5, 5]),
        ({"scheme": "balanced", "fraction": 1.0}, [20, 20, 20]),
        ({"scheme": "balanced", "groups": np.arange(60) // 5}, [5, 5, 5]),
    ],
)
def test_every_bag_holds_its_quota_of_each_class(options, expected):
    drawn = counts(make_plan(strata=STRATA, **options))
    assert (np.add.reduceat(drawn, [0, 40, 55], axis=1) == expected).all()
    assert follows(drawn[:, :40:5].sum(axis=0), np.ones(8))


@pytest.mark.parametrize("with_replacement", [True, False])
def test_groups_are_drawn_whole(with_replacement):
    names, groups = np.unique(np.random.default_rng(0).integers(0, 9, 60), return_inverse=True)
    drawn = counts(make_plan(groups=names[groups] - 4, size=5, with_replacement=with_replacement))
    by_group = drawn[:, np.unique(groups, return_index=True)[1]]
    np.testing.assert_array_equal(drawn, by_group[:, groups])
    assert (by_group.sum(axis=1) == 5).all()
    assert (by_group.max() > 1) == with_replacement
    assert follows(by_group.sum(axis=0), np.ones(9))


@pytest.mark.parametrize("with_replacement", [True, False])
def test_blocks_are_runs_that_cover_all_rows_evenly(with_replacement):
    plan = make_plan(scheme="blocks", block_length=7, size=45, with_replacement=with_replacement)
    for member in range(100):
        steps = np.diff(plan.rows(member)) % 60
        assert len(steps) == 44
        assert (np.delete(steps, np.s_[6::7]) == 1).all()
    drawn = counts(plan, 4000)
    assert (drawn.max() > 1) == with_replacement
    np.testing.assert_allclose(drawn.mean(axis=0), 45 / 60, atol=0.05)


def test_a_group_of_several_classes_is_stratified_as_its_rarest():
    groups, strata = np.arange(60) // 3, np.isin(np.arange(60), [1, 5])
    drawn = counts(make_plan(scheme="stratified", strata=strata, groups=groups))
    np.testing.assert_array_equal(drawn, drawn[:, ::3][:, groups])
    assert (drawn[:, strata].sum(axis=1) == 2).all()


def test_a_plan_survives_pickling():
    plan = make_plan(weights=np.arange(60.0), strata=STRATA, scheme="stratified", columns=3)
    copy = pickle.loads(pickle.dumps(plan))
    assert copy == plan
    assert copy != make_plan()
    np.testing.assert_array_equal(counts(copy, 5), counts(plan, 5))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scheme": "balanced"}, "need class labels"),
        ({"scheme": "balanced", "strata": STRATA, "size": 2}, "cannot hold all 3 classes"),
        ({"scheme": "balanced", "strata": STRATA, "size": 30, "with_replacement": False}, "has 5"),
        ({"scheme": "balanced", "strata": STRATA, "groups": np.arange(60) % 2}, "one class"),
        ({"scheme": "blocks", "block_length": 2, "groups": STRATA}, "Use one of them"),
        ({"scheme": "blocks", "block_length": 61}, "block length"),
    ],
)
def test_an_impossible_plan_names_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        make_plan(**options)
