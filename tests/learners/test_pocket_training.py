"""Every pocket is the earliest best candidate of its own path."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bagblend import _core
from reference.pocket import points, replay
from reference.pocket_problems import fit, margins, problem

X12 = np.arange(12.0).reshape(-1, 1)
Y12 = np.repeat([0, 1], 6)


def fit_whole(X, y, **options):
    return fit(X, y, members=1, sampling={"with_replacement": False}, **options)


def assert_best_of_own_path(bag, X, y, weights=None):
    options = bag.learner_parameters
    max_updates = options.pop("max_updates")
    Z = points(X, weights=weights, **options)(X)
    for member, found in enumerate(margins(bag, X)):
        rows, masses = np.unique(bag.plan.rows(member), return_counts=True)
        if weights is not None:
            masses = masses * weights[rows]
        own = Z[:, [*bag.plan.columns(member), -1]]
        seed = bag.plan.member_seed(member)
        path, mistakes = replay(own[rows], y[rows], masses, bag.n_classes, max_updates, seed)
        expected = own @ path[mistakes.argmin()].T
        assert_allclose(found, expected, rtol=0, atol=1e-11 * abs(expected).max())


@pytest.mark.parametrize("classes", [2, 3, 11])
@pytest.mark.parametrize(("rows", "columns"), [(70, 7), (900, 2), (3000, 33), (400, 300)])
def test_a_pocket_is_the_earliest_best_of_its_path(rows, columns, classes):
    X, y = problem(rows, columns, classes)
    assert_best_of_own_path(fit(X, y), X, y)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_the_options_choose_the_space(classes, standardize, fit_intercept):
    X, y = problem(300, 8, classes)
    X[:, 3] = 0.1
    assert_best_of_own_path(fit(X, y, standardize=standardize, fit_intercept=fit_intercept), X, y)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("offset", [0, 10**5])
def test_rows_on_or_near_a_plane_are_judged_exactly(classes, offset):
    # Whole numbers keep the oracle exact; the offset hides their differences from 16 bits.
    rng = np.random.default_rng(1)
    X = rng.integers(-1, 2, size=(500, 3)).astype(float)
    y = (X.sum(axis=1).astype(int) + rng.integers(2, size=500)) % classes
    X += offset * rng.choice([-1, 1], size=(500, 1))
    assert_best_of_own_path(fit(X, y, members=8, standardize=False), X, y)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_long_path_keeps_its_earliest_best(classes):
    X, y = problem(150, 4, classes)
    assert_best_of_own_path(fit(X, y, max_updates=3500, members=2), X, y)


@pytest.mark.parametrize("classes", [2, 3])
def test_separable_data_stops_at_no_mistakes(classes):
    X, y = problem(300, 2, classes, noise=0)
    bag = fit_whole(X, y, max_updates=_core.MAX_COUNT)
    assert_array_equal(bag.predict_classes(X, 0), y)
    assert_best_of_own_path(bag, X, y)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "sampling",
    [
        {"size": 40},
        {"size": 200_000},
        {"columns": 4},
        {"columns": 12, "columns_with_replacement": True},
    ],
    ids=str,
)
def test_a_member_learns_from_its_own_rows_and_columns(classes, sampling):
    X, y = problem(500, 12, classes)
    assert_best_of_own_path(fit(X, y, sampling=sampling), X, y)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("spread", [0.5, 4])
def test_real_weights_count_in_draws_and_mistakes(classes, spread):
    X, y = problem(600, 5, classes)
    weights = np.random.default_rng(2).lognormal(sigma=spread, size=600)
    bag = fit_whole(X, y, weights=weights)
    assert_best_of_own_path(bag, X, y, weights)
    for unit in [2.0**-900, 2.0**900]:
        assert_array_equal(margins(fit_whole(X, y, weights=weights * unit), X), margins(bag, X))


@pytest.mark.parametrize("classes", [2, 3])
def test_threads_that_share_one_pocket_find_the_same(classes):
    X, y = problem(12_000, 40, classes, noise=4)
    assert_best_of_own_path(fit_whole(X, y, max_updates=600, threads=3), X, y)


def test_a_mistake_is_drawn_in_proportion_to_its_weight():
    # Class 1 starts wrong, and its first correction is kept. It is so light that the draws by
    # trial often give way to a list of the mistakes.
    X, weights = np.array([[1.0], [2], [3], [-1]]), np.array([1.0, 3, 6, 200])
    options = {"max_updates": 1, "standardize": False, "fit_intercept": False}
    bag = fit(
        X,
        [1, 1, 1, 0],
        weights=weights,
        members=4000,
        sampling={"with_replacement": False},
        **options,
    )
    _, counts = np.unique(margins(bag, X[:1]), return_counts=True)
    assert_allclose(counts / 4000, [0.1, 0.3, 0.6], atol=0.03)


def test_more_updates_never_add_mistakes():
    y = Y12.copy()
    y[2] = 1
    bags = [fit_whole(X12, y, max_updates=updates) for updates in [*range(1, 60), 1024, 1025, 5000]]
    mistakes = [(bag.predict_classes(X12, 0) != y).sum() for bag in bags]
    assert mistakes == sorted(mistakes, reverse=True)
    assert mistakes[0] > mistakes[-1] == 1


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_bag_of_one_class_yields_a_constant_member(classes, fit_intercept):
    X, y = X12 - 5, np.arange(12) % classes
    bag = fit(X, y, members=20, sampling={"size": 1}, fit_intercept=fit_intercept)
    labels = [y[bag.plan.rows(member)[0]] for member in range(20)]
    assert set(labels) == set(y)
    assert_array_equal(bag.member_votes(X * 1e6, 0), np.tile(labels, (12, 1)))


def test_constant_data_gives_the_commoner_class():
    X = np.full((9, 3), 0.1)
    assert_array_equal(fit_whole(X, [0] * 4 + [1] * 5).predict_classes(X * 50, 0), 1)


@pytest.mark.parametrize("unit", [1e-300, 1e-200, 1e-9, 1e150, 1e300, 3e307])
@pytest.mark.parametrize(
    ("standardize", "fit_intercept"), [(True, True), (True, False), (False, False), (False, True)]
)
def test_any_unit_works(unit, standardize, fit_intercept):
    X = (X12 - 5.5) * unit
    bag = fit_whole(X, Y12, standardize=standardize, fit_intercept=fit_intercept)
    if standardize or not fit_intercept or unit > 1:
        assert_array_equal(bag.predict_classes(X, 0), Y12)
    coefficients, intercepts = _core.describe_pocket(bag, 0)
    assert_allclose(X @ coefficients.T + intercepts, margins(bag, X)[0], equal_nan=False)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("unit", [2.0**-660, 2.0**990])
def test_a_change_of_unit_changes_no_vote(standardize, unit):
    X, y = problem(300, 5, 3)
    options = {"standardize": standardize, "fit_intercept": standardize}
    expected = fit(X, y, **options).member_votes(X, 0)
    assert_array_equal(fit(X * unit, y, **options).member_votes(X * unit, 0), expected)


@pytest.mark.parametrize("X", [X12 + 1.7e9, X12 * 256 + 1.7e18, X12 * 1e-6 + 1.7e9])
def test_timestamps_are_told_apart(X):
    assert_array_equal(fit_whole(X, Y12).predict_classes(X, 0), Y12)


@pytest.mark.parametrize("classes", [2, 5])
def test_element_type_layout_and_threads_change_no_bit(classes):
    X, y = problem(5000, 19, classes)
    X = X.astype(np.float32)
    padded = np.full((5000, 30), np.nan)
    padded[:, :19] = X
    expected = margins(fit(X, y, threads=1), X)
    for same in [X.astype(float), np.asfortranarray(X), padded[:, :19], X.repeat(2, 1)[:, ::2]]:
        assert_array_equal(margins(fit(same, y, threads=3), same), expected)


def test_impossible_requests_are_refused():
    with pytest.raises(ValueError, match="max_updates is 0"):
        fit(X12, Y12, max_updates=0)
    with pytest.raises(ValueError, match="NaN"):
        fit(np.where(X12 == 3, np.nan, X12), Y12)
    learner = _core.pocket(max_updates=1, standardize=True, fit_intercept=True)
    with pytest.raises(ValueError, match="only classifies"):
        _core.fit_alone(_core.Dataset(X12, targets=X12[:, 0]), learner, 0, 0)
