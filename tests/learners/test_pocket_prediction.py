"""A bag of pockets answers as its members do, and they as their coefficients do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bagblend import _core
from reference.pocket_problems import fit, margins, problem


def votes_by_margins(bag, X):
    scores = margins(bag, X)
    return (scores[..., 0] > 0 if bag.n_classes == 2 else scores.argmax(axis=2)).T.astype(int)


def assert_answers_as_its_members(bag, X):
    votes = votes_by_margins(bag, X)
    assert_array_equal(bag.member_votes(X, 0), votes)
    counts = np.eye(bag.n_classes)[votes].sum(axis=1)
    assert_array_equal(bag.predict_probabilities(X, 0), counts / bag.size)
    assert_array_equal(bag.predict_classes(X, 0), counts.argmax(axis=1))


@pytest.mark.parametrize("classes", [2, 3, 9])
@pytest.mark.parametrize("members", [1, 4, 16, 47, 64, 330])
@pytest.mark.parametrize("columns", [1, 7, 8, 130])
def test_the_vote_is_the_count_of_the_members_votes(classes, members, columns):
    X, y = problem(263, columns, classes, noise=3)
    bag = fit(X[:100], y[:100], members=members, max_updates=20)
    assert_answers_as_its_members(bag, X)
    assert_answers_as_its_members(bag, X[-1:])


@pytest.mark.parametrize("classes", [2, 3])
def test_out_of_bag_shares_count_the_members_that_left_the_row_out(classes):
    X, y = problem(8300, 5, classes, noise=3)
    bag = fit(X, y, members=131, max_updates=5)
    left_out = np.ones((len(X), bag.size), bool)
    for member in range(bag.size):
        left_out[bag.plan.rows(member), member] = False
    counts = (np.eye(classes)[votes_by_margins(bag, X)] * left_out[..., None]).sum(axis=1)
    assert_array_equal(bag.out_of_bag(X, 0), counts / counts.sum(axis=1, keepdims=True))


def rows_beside_planes(bag, X):
    """Projections of X's rows on each member's plane, and rows that float32 or 16 bits blur."""
    rows = []
    for member in range(bag.size):
        coefficients, intercepts = _core.describe_pocket(bag, member)
        contrast = [1] if bag.n_classes == 2 else [1, -1, 0]
        normal, offset = contrast @ coefficients, contrast @ intercepts
        on_plane = X - np.outer(X @ normal + offset, normal) / (normal @ normal)
        normal /= np.linalg.norm(normal)
        rows += [on_plane + step * normal for step in [0, 1e-12, -1e-7, 1e-5, -1e-4, 2e-3]]
    return np.vstack(rows)


@pytest.mark.parametrize(("classes", "members"), [(2, 1), (2, 2), (2, 7), (2, 70), (3, 70)])
@pytest.mark.parametrize("columns", [6, 29, 300, 530])
@pytest.mark.parametrize("center", [0, 200, 1e6])
def test_rows_on_or_beside_a_plane_get_the_exact_vote(classes, members, columns, center):
    X, y = problem(200, columns, classes)
    X += center * X.std(axis=0)
    bag = fit(X, y, members=members, max_updates=30)
    assert_answers_as_its_members(bag, rows_beside_planes(bag, X[: 1 + 30 // members]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("members", "columns"), [(1, 131), (6, 3), (6, 21), (50, 131)])
def test_element_type_and_layout_change_no_vote(dtype, members, columns):
    X, y = problem(100, columns, 2)
    bag = fit(X, y, members=members, max_updates=30)
    X = np.vstack([X, rows_beside_planes(bag, X[:3])]).astype(dtype)
    padded = np.pad(X, [(0, 0), (0, 5)], constant_values=np.nan)
    for same in [X, np.asfortranarray(X), padded[:, :columns], X.repeat(2, 1)[:, ::2]]:
        assert_answers_as_its_members(bag, same)


@pytest.mark.parametrize("columns", [24, 26, 29, 31, 127, 128, 133])
def test_rows_and_planes_with_one_large_value_do_not_overflow(columns):
    # Each pocket is one row, so every two places meet at their largest values.
    X, y = np.vstack([np.eye(columns), -np.eye(columns)]), np.repeat([1, 0], columns)
    bag = fit(X, y, members=300, max_updates=1, standardize=False, fit_intercept=False)
    assert_answers_as_its_members(bag, X + np.random.default_rng(0).normal(0, 0.01, X.shape))


@pytest.mark.parametrize("members", [1, 60])
def test_a_pocket_that_stayed_at_zero_votes_for_the_first_class(members):
    X, y = np.ones((50, 130)), np.arange(50) < 5
    bag = fit(X, y.astype(int), members=members, max_updates=3)
    assert not margins(bag, X)[0].any()
    assert_answers_as_its_members(bag, X)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_tie_goes_to_the_first_class(classes):
    X, y = problem(100, 4, classes)
    bag = fit(X, y, members=20, standardize=False, fit_intercept=False)
    assert_array_equal(bag.predict_probabilities(np.zeros((1, 4)), 0), np.eye(1, classes))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(
    "sampling",
    [{"size": 2}, {"columns": 1}, {"columns": 5}, {"columns": 9, "columns_with_replacement": True}],
    ids=str,
)
def test_members_with_few_rows_or_columns_vote_together(classes, fit_intercept, sampling):
    X, y = problem(150, 9, classes)
    bag = fit(X, y, members=80, max_updates=20, sampling=sampling, fit_intercept=fit_intercept)
    assert_answers_as_its_members(bag, X)
    for member, expected in enumerate(margins(bag, X)[:5]):
        coefficients, intercepts = _core.describe_pocket(bag, member)
        assert_allclose(X @ coefficients.T + intercepts, expected, atol=1e-10)
        alone = margins(bag.extract(member), X[:, bag.plan.columns(member)])
        assert_array_equal(alone[0], expected)


@pytest.mark.parametrize("classes", [2, 3])
def test_doubtful_votes_that_decide_the_winner_are_settled(classes):
    # Beside the last column, 16 bits cannot see the others; the members give it no weight.
    X, y = problem(200, 4, classes)
    bag = fit(np.column_stack([X, np.zeros(200)]), y, members=200, standardize=False)
    assert_answers_as_its_members(bag, np.column_stack([X, np.geomspace(1e3, 1e7, 200)]))


def test_members_fitted_on_different_data_vote_together():
    X, y = problem(200, 5, 2)
    parts = [fit(X + shift, y, members=10, first_member=10 * shift) for shift in range(2)]
    assert_answers_as_its_members(_core.join(parts), X)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("trained_unit", [1e-200, 1, 1e300])
@pytest.mark.parametrize(("classes", "fit_intercept"), [(2, False), (2, True), (3, True)])
def test_rows_far_from_the_training_data_get_finite_scores(
    standardize, trained_unit, classes, fit_intercept
):
    X, y = problem(100, 4, classes)
    bag = fit(X * trained_unit, y, members=20, standardize=standardize, fit_intercept=fit_intercept)
    far = np.vstack([X * unit for unit in [1e-320, 1e-200, 1e-44, 1, 1e19, 1e38, 1e160, 1e306]])
    assert np.isfinite(margins(bag, far)).all()
    assert_answers_as_its_members(bag, far)


@pytest.mark.parametrize("classes", [2, 3])
def test_weighted_votes_add_up(classes):
    X, y = problem(300, 5, classes, noise=3)
    bag = fit(X, y, members=300, max_updates=10)
    chosen = np.eye(classes)[votes_by_margins(bag, X)]
    weights = np.random.default_rng(0).normal(size=300)

    positive = bag.with_blend(_core.Blend(weights=weights**4))
    shares = np.average(chosen, axis=1, weights=weights**4)
    assert_allclose(positive.predict_probabilities(X, 0), shares, atol=1e-14)
    assert_array_equal(positive.predict_classes(X, 0), shares.argmax(axis=1))
    for voting, worth in [("hard", 1), ("soft", -np.log(_core.PROBABILITY_FLOOR))]:
        signed = bag.with_blend(_core.Blend(voting=voting, link="softmax", weights=weights))
        assert_allclose(signed.predict_scores(X, 0), worth * weights @ chosen, atol=1e-11)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_saved_bag_answers_the_same(classes, tmp_path):
    X, y = problem(100, 6, classes)
    bag = fit(X, y, members=20, sampling={"columns": 4})
    _core.save([bag], tmp_path / "bag")
    (loaded,) = _core.load(tmp_path / "bag")
    assert_array_equal(margins(loaded, X), margins(bag, X))
    assert_answers_as_its_members(loaded, X)


def test_margins_refuse_rows_that_prediction_refuses():
    X, y = problem(20, 3, 2)
    bag = fit(X, y)
    with pytest.raises(ValueError, match="2 columns"):
        margins(bag, X[:, :2])
    with pytest.raises(ValueError, match="NaN"):
        margins(bag, X * np.nan)
    with pytest.raises(ValueError, match="infinit"):
        margins(bag, X * np.inf)
