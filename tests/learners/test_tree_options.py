"""A tree's options mean what they do in scikit-learn, and each picks the best legal split."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import xlogy
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import bagblend as bb
from bagblend import _core

CLASS_CRITERIA = ["gini", "entropy", "log_loss"]
CRITERIA = [*CLASS_CRITERIA, "squared_error", "poisson"]


def make_data(criterion, n_rows=300, seed=0):
    """Values that float32 holds, as scikit-learn rounds to it, and weights that leave no ties."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4)).astype(np.float32).astype(float)
    score = X[:, 0] - X[:, 1] + np.sin(3 * X[:, 2]) + rng.normal(size=n_rows)
    if criterion in CLASS_CRITERIA:
        y = (score > 0.5).astype(int)
    else:
        y = rng.poisson(np.exp(score / 2)).astype(float) if criterion == "poisson" else score + 100
    return X, y, rng.uniform(0.5, 2, n_rows)


def make_tree(criterion, **options):
    kind = bb.TreeClassifier if criterion in CLASS_CRITERIA else bb.TreeRegressor
    return kind(criterion, **{"random_state": 0} | options)


def estimates(model, X):
    return model.predict_proba(X)[:, 1] if hasattr(model, "classes_") else model.predict(X)


def total_impurity(criterion, y, weights):
    mean = np.average(y, weights=weights)
    if criterion == "poisson":
        return weights @ xlogy(y, y / mean) if mean > 0 else np.inf
    if criterion == "entropy":
        return weights.sum() * stats.entropy([mean, 1 - mean], base=2)
    return (2 if criterion == "gini" else 1) * weights @ (y - mean) ** 2


def walk(tree, X):
    """Yield each node with the mask of its rows, and the mask of those that go left."""
    nodes = _core.describe_tree(tree._bag, 0)
    pending = [(nodes[0], np.ones(len(X), bool))]
    while pending:
        node, rows = pending.pop()
        values = X[:, node.column]
        left = rows & np.where(np.isnan(values), node.missing_goes_left, values <= node.threshold)
        yield node, rows, left
        if node.left:
            pending += [(nodes[node.right], rows & ~left), (nodes[node.left], left)]


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_leaf_nodes": 9},
        {"max_leaf_nodes": 6, "max_depth": 3},
        {"min_impurity_decrease": 0.006},
        {"min_weight_fraction_leaf": 0.07},
        {"ccp_alpha": 0.008},
        {"monotonic_cst": [1, -1, 1, 0]},
        {"monotonic_cst": [0, 0, -1, 1], "ccp_alpha": 0.004},
    ],
    ids=str,
)
def test_an_option_gives_the_tree_of_scikit_learn(criterion, options):
    X, y, weights = make_data(criterion)
    options = {"min_samples_leaf": 8} | options
    ours = make_tree(criterion, **options).fit(X, y, weights)
    kind = DecisionTreeClassifier if criterion in CLASS_CRITERIA else DecisionTreeRegressor
    theirs = kind(criterion=criterion, random_state=0, **options).fit(X, y, weights)
    assert ours.get_n_leaves() == theirs.get_n_leaves() > 2
    assert estimates(ours, X) == pytest.approx(estimates(theirs, X), rel=1e-9)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "poisson"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("directions", [[0, 0, 0], [1, 1, 0]])
def test_each_split_is_the_best_legal_one(criterion, weighted, directions):
    X, y, weights = make_data(criterion, n_rows=70)
    X, weights = X[:, :3].round(1), weights if weighted else np.ones(70)
    X[::6, 1] = np.nan
    tree = make_tree(criterion, min_weight_fraction_leaf=0.06, monotonic_cst=directions)
    tree.fit(X, y, weights)

    def mean(rows):
        return np.average(y[rows], weights=weights[rows])

    def impurity_if_legal(column, left, right, low, high):
        if min(weights[left].sum(), weights[right].sum()) < 0.06 * weights.sum():
            return np.inf
        if directions[column] and not low <= mean(left) <= mean(right) <= high:
            return np.inf
        return sum(total_impurity(criterion, y[side], weights[side]) for side in (left, right))

    bounds = [(-np.inf, np.inf)]
    for node, rows, left in walk(tree, X):
        low, high = bounds.pop()
        least = min(
            impurity_if_legal(column, rows & side, rows & ~side, low, high)
            for column, values in enumerate(X.T)
            for threshold in values[rows]
            for side in (values <= threshold, ~(values > threshold))
        )
        if not node.left:
            assert least == np.inf or np.ptp(y[rows]) == 0
            assert estimates(tree, X[rows]) == pytest.approx(np.clip(mean(rows), low, high))
            continue
        assert impurity_if_legal(node.column, left, rows & ~left, low, high) == pytest.approx(least)
        middle = (mean(left) + mean(rows & ~left)) / 2
        bounds += [(middle, high), (low, middle)] if directions[node.column] else [(low, high)] * 2


@pytest.mark.parametrize("criterion", ["gini", "squared_error", "poisson"])
@pytest.mark.parametrize("options", [{}, {"splitter": "random"}, {"max_leaf_nodes": 30}], ids=str)
def test_monotonic_constraints_hold_on_a_grid(criterion, options):
    X, y, _ = make_data(criterion, n_rows=1000)
    tree = make_tree(criterion, monotonic_cst=[1, -1, 0, 0], max_features=2, **options)
    kind = bb.BaggingClassifier if criterion == "gini" else bb.BaggingRegressor
    steps = np.linspace(-3, 3, 25)
    grid = np.stack(np.meshgrid(steps, steps, steps[::4], steps[::6], indexing="ij"), axis=-1)
    for model in (tree, kind(tree, 5, max_features=3, random_state=0)):
        found = estimates(model.fit(X, y), grid.reshape(-1, 4)).reshape(grid.shape[:-1])
        rises, falls = np.diff(found, axis=0), np.diff(found, axis=1)
        assert rises.min() == 0 < rises.max()
        assert falls.min() < 0 == falls.max()


def test_friedman_mse_is_squared_error():
    X, y, _ = make_data("squared_error")
    texts = {
        bb.TreeRegressor(name, 4, random_state=0).fit(X, y).to_text()
        for name in ("friedman_mse", "squared_error")
    }
    assert len(texts) == 1


@pytest.mark.parametrize(
    ("class_weight", "by_label"),
    [
        ({"b": 3, "c": 0.5}, [1, 3, 0.5]),
        ({"a": 0, "b": 1, "c": 2, "absent": 9}, [0, 1, 2]),
        ("balanced", [300 / 3 / 200, 300 / 3 / 70, 300 / 3 / 30]),
    ],
)
def test_class_weights_multiply_the_weights_of_the_rows(class_weight, by_label):
    X, _, weights = make_data("gini")
    codes = np.repeat([0, 1, 2], [200, 70, 30])
    y = np.array(["a", "b", "c"])[codes]
    tree = bb.TreeClassifier(min_samples_leaf=4, random_state=0)
    expected = clone(tree).fit(X, y, weights * np.take(by_label, codes)).to_text(None)
    assert tree.set_params(class_weight=class_weight).fit(X, y, weights).to_text(None) == expected


def test_each_member_balances_its_own_sample():
    y = np.repeat([0, 1], [90, 10])
    bag = bb.BaggingClassifier(bb.TreeClassifier(class_weight="balanced"), 5, random_state=0)
    for member in bag.fit(np.zeros((100, 1)), y).estimators_:
        assert member.predict_proba([[0]])[0] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
@pytest.mark.parametrize(("limit", "rows"), [(6, 6), (0.02, 6)])
def test_without_repeats_a_member_is_the_tree_weighted_by_its_draws(criterion, limit, rows):
    X, y, _ = make_data(criterion)
    data = _core.Dataset(X, **{"targets" if y.dtype.kind == "f" else "labels": y})
    learner = _core.tree(criterion=criterion, min_samples_leaf=limit, count_repeats=False)
    bag = _core.fit_bag(data, learner, members=1, seed=0, sampling=_core.Sampling(size=500))
    counts = np.bincount(bag.plan.rows(0), minlength=len(y))
    weighted = make_tree(criterion, min_samples_leaf=rows, max_depth=3).fit(X, y, counts)
    expected = [node.threshold for node in _core.describe_tree(weighted._bag, 0) if node.left]
    nodes = _core.describe_tree(bag, 0)
    assert [node.threshold for node in nodes if node.left and node.depth < 3] == expected
    reached = (
        np.unique(bag.predict_values(X[counts > 0], 1), return_counts=True)[1]
        if y.dtype.kind == "f"
        else [rows]
    )
    assert min(reached) == rows


def root_splits(X, y, members):
    tree = bb.TreeRegressor(max_depth=1, splitter="random")
    bag = bb.BaggingRegressor(tree, members, bootstrap=False, random_state=0).fit(X, y)
    return [_core.describe_tree(member._bag, 0)[0] for member in bag.estimators_]


def test_a_random_threshold_is_uniform_between_the_extremes():
    X = np.r_[np.geomspace(1, 1000, 30), np.nan][:, None]
    splits = root_splits(X, np.arange(31.0), 500)
    assert stats.kstest([split.threshold for split in splits], "uniform", (1, 999)).pvalue > 0.01
    assert 200 < sum(split.missing_goes_left for split in splits) < 300


def test_the_best_of_the_random_splits_is_taken():
    """A column's threshold depends on the seed and its place, so each can be seen alone."""
    X, y, _ = make_data("squared_error")
    alone = [root_splits(np.where(np.arange(4) == column, X, 0), y, 20) for column in range(4)]

    def impurity(split):
        left = X[:, split.column] <= split.threshold
        return sum(y[side].var() * side.sum() for side in (left, ~left))

    for chosen, *offered in zip(root_splits(X, y, 20), *alone, strict=True):
        best = min(offered, key=impurity)
        assert (chosen.column, chosen.threshold) == (best.column, best.threshold)


@pytest.mark.parametrize(
    "values",
    [
        np.arange(40) * 5e-324,
        (np.arange(40) - 20) * 8e306,
        np.r_[1e300, 1 + np.arange(38) * 2.3e-16, np.nan],
    ],
    ids=["subnormal", "huge", "adjacent beside an outlier"],
)
def test_random_thresholds_tell_any_two_values_apart(values):
    y = np.arange(40.0)
    tree = bb.TreeRegressor(splitter="random", random_state=0).fit(values[:, None], y)
    assert np.array_equal(tree.predict(values[:, None]), y)


def test_the_options_survive_saving(tmp_path):
    X, y, _ = make_data("gini")
    options = {
        "criterion": "log_loss",
        "splitter": "random",
        "class_weight": {"no": 0.1, "yes": 3.0},
        "max_leaf_nodes": 20,
        "min_impurity_decrease": 1e-4,
        "min_weight_fraction_leaf": 0.01,
        "ccp_alpha": 1e-3,
        "monotonic_cst": [1, -1, 0, 0],
    }
    bag = bb.BaggingClassifier(bb.TreeClassifier(**options), 4, random_state=0)
    bag.fit(X, np.array(["no", "yes"])[y]).save(tmp_path / "bag")
    loaded = bb.load(tmp_path / "bag")
    assert loaded.estimator.get_params() == bag.estimator.get_params()
    assert np.array_equal(loaded.predict_proba(X), bag.predict_proba(X))


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (bb.TreeRegressor("absolute_error"), "absolute_error.*DecisionTreeRegressor"),
        (bb.TreeRegressor("poisson"), "poisson.*not negative"),
        (bb.TreeRegressor(splitter="worst"), "splitter"),
        (bb.TreeRegressor(max_leaf_nodes=1), "max_leaf_nodes"),
        (bb.TreeRegressor(min_impurity_decrease=-1), "min_impurity_decrease"),
        (bb.TreeRegressor(min_weight_fraction_leaf=0.6), "min_weight_fraction_leaf"),
        (bb.TreeRegressor(ccp_alpha=np.nan), "ccp_alpha"),
        (bb.TreeRegressor(monotonic_cst=[2]), "monotonic_cst must list"),
        (bb.TreeRegressor(monotonic_cst=[1, 1]), "2 entries for 1 columns"),
        (bb.TreeClassifier(monotonic_cst=[1]), "3 classes"),
        (bb.TreeClassifier(class_weight="even"), "class_weight must be"),
        (bb.TreeClassifier(class_weight={1: -1}), r"class_weight\[1\]"),
        (bb.TreeClassifier(class_weight={"1": 2}), "labels that y lacks"),
        (bb.TreeClassifier(class_weight={-1: 0, 0: 0, 1: 0}), "0 for every row"),
    ],
)
def test_a_bad_option_is_refused_by_name(tree, message):
    with pytest.raises(ValueError, match=message):
        tree.fit([[0], [1], [2]], [-1, 0, 1])


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_the_pruning_path_is_that_of_scikit_learn_and_each_step_prunes(criterion):
    X, y, weights = make_data(criterion)
    tree = make_tree(criterion, min_samples_leaf=8, ccp_alpha=1.0)
    path = tree.cost_complexity_pruning_path(X, y, weights)
    kind = DecisionTreeClassifier if criterion in CLASS_CRITERIA else DecisionTreeRegressor
    theirs = kind(criterion=criterion, min_samples_leaf=8, random_state=0)
    expected = theirs.cost_complexity_pruning_path(X, y, weights)
    assert path.ccp_alphas == pytest.approx(expected.ccp_alphas)
    assert path.impurities == pytest.approx(expected.impurities)
    leaves = [
        tree.set_params(ccp_alpha=alpha).fit(X, y, weights).get_n_leaves()
        for alpha in path.ccp_alphas
    ]
    assert np.all(np.diff(leaves) < 0)
    assert leaves[-1] == 1


@pytest.mark.parametrize("options", [{"criterion": "poisson"}, {"monotonic_cst": [1]}])
def test_a_pruning_path_is_refused_where_the_tree_lacks_its_impurities(options):
    with pytest.raises(ValueError, match="ccp_alpha still"):
        bb.TreeRegressor(**options).cost_complexity_pruning_path([[0], [1]], [1, 2])


def test_an_unordered_category_cannot_be_constrained():
    X = pd.DataFrame({"size": pd.Categorical(list("slmslm"), categories=list("sml"))})
    tree, y = bb.TreeRegressor(monotonic_cst=[1]), [1, 3, 2] * 2
    with pytest.raises(ValueError, match="no order"):
        tree.fit(X, y)
    ordered = X.assign(size=X["size"].cat.as_ordered())
    assert tree.fit(ordered, y).predict(ordered).tolist() == y


def test_extra_trees_split_on_the_means_of_categories():
    rng = np.random.default_rng(0)
    codes, means = rng.integers(100, size=3000), rng.normal(size=100)
    X = pd.DataFrame({"kind": pd.Categorical(codes)})
    bag = bb.BaggingRegressor(bb.TreeRegressor(max_depth=4, splitter="random"), 10, random_state=0)
    assert bag.fit(X, means[codes]).score(X, means[codes]) > 0.9
