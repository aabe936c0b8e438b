"""ONNX Runtime predicts from an exported model what the model itself does."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

import bagblend as bb
from reference.onnx_runtime import assert_exports, on_thresholds, open_session

VERSION_1 = Path(__file__).parents[1] / "storage/version_1"


def numbers(seed, n_rows=300):
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(n_rows, 4)), columns=list("abcd"))
    return X.assign(d=X.d.round())


def raw_table(seed, n_rows=300):
    """Every kind of column, with gaps. A higher seed brings more categories."""
    random = np.random.default_rng(seed)
    levels = ["low", "middle", "high"]
    X = numbers(seed, n_rows).assign(
        town=random.choice([f"Zürich '{n}\"" for n in range(12 + 3 * seed)], n_rows),
        shop=pd.Categorical(random.integers(-seed, 8 + seed, n_rows) * 10**9 + 1),
        dose=pd.Categorical(random.integers(0, 5 + seed, n_rows) / 10),
        level=pd.Categorical(random.choice(levels, n_rows), levels, ordered=True),
        floor=pd.Categorical(random.integers(1, 4, n_rows), [3, 1, 2], ordered=True),
        day=pd.to_datetime(random.integers(1.6e9, 1.7e9, n_rows), unit="s"),
        key=[f"row {seed} {n}" for n in range(n_rows)],
    )
    return X.mask(random.random(X.shape) < 0.1)


def fitted(model, X, n_classes=3):
    noise = np.random.default_rng(0).normal(size=len(X))
    y = noise + sum(np.sin(pd.factorize(X[name])[0]) for name in X) + X.a.fillna(2)
    return clone(model).fit(X, pd.qcut(y, n_classes, labels=False) if is_classifier(model) else y)


def bag_of(learner, **options):
    kind = bb.BaggingClassifier if is_classifier(learner) else bb.BaggingRegressor
    return kind(learner, 10, random_state=0, **options)


FORESTS = [
    bag_of(bb.TreeClassifier()),
    bag_of(bb.TreeClassifier(min_samples_leaf=3), max_features=0.7),
    bag_of(bb.TreeClassifier(max_depth=3), voting="hard"),
    bag_of(bb.TreeClassifier(splitter="random")),
    bag_of(bb.StumpClassifier()),
    bag_of(bb.TreeRegressor()),
    bag_of(bb.StumpRegressor(), max_features=2),
    bb.RandomForestClassifier(10, class_weight="balanced", max_depth=5, random_state=0),
    bb.ExtraTreesRegressor(10, random_state=0),
]
ALONE = [bb.TreeClassifier(), bb.TreeRegressor(), bb.StumpClassifier(), bb.StumpRegressor()]


@pytest.mark.parametrize("make_table", [numbers, raw_table])
@pytest.mark.parametrize("model", FORESTS + ALONE, ids=repr)
def test_trees_give_our_predictions(model, make_table):
    assert_exports(fitted(model, make_table(0)), pd.concat([make_table(0), make_table(1)]))


@pytest.mark.parametrize("model", FORESTS, ids=repr)
def test_values_on_and_beside_thresholds_go_our_way(model):
    bag = fitted(model, numbers(0))
    rows = on_thresholds(bag, numbers(1))
    assert_exports(bag, rows)
    assert_exports(bag, rows.astype(np.float32), dtype=np.float32)


def test_times_and_numbered_categories_keep_their_precision_beside_float32():
    X = raw_table(1).astype(dict.fromkeys("abcd", np.float32))
    assert_exports(fitted(FORESTS[0], raw_table(0)), X, dtype=np.float32)


def test_classes_that_tie_but_for_rounding_get_our_labels():
    bag = fitted(bag_of(bb.TreeClassifier(min_samples_leaf=3)), numbers(0))
    X = numbers(1, 20_000)
    second, first = np.sort(bag.predict_proba(X))[:, -2:].T
    assert ((first - second < 1e-12) & (first > second)).any()
    assert assert_exports(bag, X) == 0


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "model",
    [bb.PocketClassifier(random_state=0), bag_of(bb.PocketClassifier(50), max_features=3)],
    ids=repr,
)
def test_pockets_give_our_predictions(model, n_classes):
    assert_exports(fitted(model, numbers(0) + 1000, n_classes), numbers(1) + 1000)


LEARNERS = [bb.TreeClassifier(max_depth=4), bb.PocketClassifier(50), bb.TreeRegressor(max_depth=4)]


@pytest.mark.parametrize("rule", ["linear", "greedy", bb.rules.Linear(positive=False)], ids=repr)
@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_learned_weights_are_exported(learner, rule):
    bag, X = fitted(bag_of(learner), numbers(0)), numbers(1)
    y = np.digitize(X.a, [-0.4, 0.4]) if is_classifier(bag) else X.a + 5
    before = bag.estimator_weights_
    bag.fit_weights(X, y, rule=rule)
    assert not np.array_equal(bag.estimator_weights_, before)
    assert_exports(bag, numbers(2))


@pytest.mark.parametrize("scale", [0.1, 1, 10**7 + 1])
def test_several_outputs_give_a_column_each(scale):
    y = (numbers(0)[["a", "b"]] * 3).round() * scale
    assert_exports(bag_of(bb.TreeRegressor()).fit(raw_table(0), y), raw_table(1))


@pytest.mark.parametrize("model", [*ALONE, bb.PocketClassifier(), FORESTS[0]], ids=repr)
def test_a_constant_target_is_exported(model):
    assert_exports(clone(model).fit(numbers(0), np.zeros(300, int)), numbers(1))


def test_a_chain_of_a_thousand_levels_is_exported():
    X = np.arange(1000.0)[:, None]
    tree = bb.TreeClassifier().fit(X, np.arange(1000) % 2)
    assert tree.get_depth() > 900
    assert_exports(tree, X)


@pytest.mark.parametrize("labels", [["007", "né\n'"], [False, True], [-3, 2**40], [1.0, 2.0]])
def test_labels_keep_their_type(labels):
    X = [[0.0], [1.0]]
    session = open_session(bb.export.to_onnx(bb.TreeClassifier().fit(X, labels)))
    assert repr(session.run(["label"], {"X": X})[0].tolist()) == repr(labels)


@pytest.mark.parametrize("path", sorted(VERSION_1.glob("*.bag")), ids=lambda path: path.stem)
def test_version_1_models_are_exported(path):
    bag, random = bb.load(path), np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(-5, 12, (200, 3)), columns=["size", "noise", "gaps"])
    X = X.assign(gaps=X.gaps.mask(X.gaps < 0), hue=random.choice(["red", "grün", "?", None], 200))
    assert_exports(bag, X[bag.feature_names_in_])


def test_inputs_are_named_as_the_columns_unless_an_output_is():
    names = {"b": "label", "c": "Cast_0", "d": "größe (m²)", "town": ""}
    X = raw_table(0)[["a", *names]].rename(columns=names)
    tree = fitted(bb.TreeClassifier(), X)
    graph = bb.export.to_onnx(tree).graph
    assert [each.name for each in graph.input] == ["a", "label_", "Cast_0", "größe (m²)", "_"]
    assert [each.name for each in graph.output] == ["label", "probabilities"]
    assert_exports(tree, X)


def test_a_category_is_never_taken_for_a_gap():
    X = pd.DataFrame({"note": ["", None, "x"] * 20})
    tree = bb.TreeClassifier().fit(X, [0, 1, 2] * 20)
    with pytest.raises(ValueError, match=r"column 'note' has the category ''.*missing_text"):
        bb.export.to_onnx(tree)
    assert_exports(tree, X, missing_text="<gap>")


def test_what_cannot_be_exported_is_refused_with_the_way_out():
    with pytest.raises(TypeError, match=r"bag of Ridge.*estimators_"):
        bb.export.to_onnx(fitted(bag_of(Ridge()), numbers(0)))
    with pytest.raises(TypeError, match=r"BlendingRegressor.*each member"):
        bb.export.to_onnx(bb.BlendingRegressor([("tree", bb.TreeRegressor())]))
    for model in (bb.TreeRegressor(), bb.BaggingRegressor()):
        with pytest.raises(NotFittedError):
            bb.export.to_onnx(model)
    with pytest.raises(ValueError, match="float32 or float64"):
        bb.export.to_onnx(fitted(bb.TreeRegressor(), numbers(0)), dtype=int)
    X = pd.DataFrame({"id": pd.Categorical([2**60, 2**60 + 1])})
    with pytest.raises(ValueError, match=r"column 'id' has categories beyond 2\*\*53"):
        bb.export.to_onnx(bb.TreeRegressor().fit(X, [0, 1]))


def test_importing_bagblend_imports_no_onnx():
    code = "import sys, bagblend; assert not any('onnx' in name for name in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
