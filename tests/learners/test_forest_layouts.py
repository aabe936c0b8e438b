"""Each way to run a forest, forced on small inputs, against the plain walker.

The instruction set is fixed when the core loads, so the others run this file as a script.
"""

import os
import struct
import subprocess
import sys
import tempfile
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bagblend as bb
from bagblend import _core
from bagblend._native import NativeModel
from reference.forest import grow, walk_all
from strategies import forcing

CODES = 12

# name: (classes or 0, the forest's options, encodings of each of the first two columns)
FORESTS = {
    "stumps": (3, {"max_depth": 1, "members": 40}, 0),
    "regression stumps": (0, {"max_depth": 1, "members": 40}, 0),
    "two classes": (2, {"max_depth": 12, "members": 40}, 0),
    "regression": (0, {"max_depth": 9}, 0),
    "mixed leaves": (7, {"max_depth": 8, "min_samples_leaf": 4}, 0),
    "encoded stumps": (2, {"max_depth": 1, "members": 40}, 2),
    "encoded": (3, {"max_depth": 12, "members": 40}, 2),
    "encoded in many ways": (0, {"max_depth": 10}, 30),
}
LAYOUTS = [
    ["forest_layout"],
    ["forest_layout", "top_levels"],
    ["forest_layout", "fixed_steps"],
    ["forest_layout", "leaf_tables"],
    ["forest_layout", "top_levels", "fixed_steps", "leaf_tables"],
]


def reload(payload, header):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.bag")
        path.write_bytes(
            header[:12] + struct.pack("<IQ", zlib.crc32(payload), len(payload)) + payload
        )
        return _core.load(str(path))[0]


def file_of(bag):
    with tempfile.TemporaryDirectory() as folder:
        _core.save([bag], str(Path(folder, "model.bag")))
        return Path(folder, "model.bag").read_bytes()


def with_encodings(bag, choose):
    """Rewrite a bag's file. choose(a tree's split columns) -> their numbers, [(column, values)]."""
    whole = file_of(bag)
    section = whole.index(b"MEMB")
    at = section + 28
    body = whole[section + 12 : at]
    for member in range(bag.size):
        columns = [node.column for node in _core.describe_tree(bag, member) if node.left]
        numbers, encodings = choose(columns)
        (length,) = struct.unpack_from("<Q", whole, at + 12)
        # The last packed array holds the numbers, and is so far just a mask of 0.
        packed = whole[at + 20 : at + 19 + length] + bytes([1, *numbers])
        body += whole[at : at + 12] + struct.pack("<Q", len(packed)) + packed
        body += struct.pack("<Q", len(encodings))
        for column, values in encodings:
            body += struct.pack("<IQ", column, len(values)) + np.float32(values).tobytes()
        body += struct.pack("<Q", 0)  # The leaves keep no targets.
        at += 36 + length
    return reload(whole[24 : section + 4] + struct.pack("<Q", len(body)) + body, whole)


@cache
def forest(name):
    """A bag and its rows, then new rows: some with gaps, and some with codes that it never saw."""
    classes, options, ways = FORESTS[name]
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 5)).astype(np.float32)
    X[:, :2] = rng.integers(CODES, size=(len(X), 2))
    y = X[:, 0] / 4 + X[:, 1] / 4 + X[:, 2] + rng.normal(size=len(X))
    if classes:
        y = y.argsort().argsort() * classes // len(y)
    X[1000::7, 0] = rng.choice([-1, CODES, 3e9, -3e9], len(X[1000::7]))
    X[:1100][rng.random((1100, 5)) < 0.1] = np.nan
    bag = grow(X[:1000], y[:1000], **options)

    def choose(columns):
        numbers = [
            0 if column > 1 or rng.random() < 0.2 else 1 + column * ways + rng.integers(ways)
            for column in columns
        ]
        # Halves fall on the thresholds.
        sizes = rng.choice([CODES - 1, CODES + 2], 2 * ways)
        tables = [rng.integers(2 * CODES, size=size) / 2 for size in sizes]
        return numbers, [(index // ways, table) for index, table in enumerate(tables)]

    return with_encodings(bag, choose) if ways else bag, X[:1000], X[1000:]


def uncompiled(bag, voting="soft"):
    weights = np.random.default_rng(1).uniform(0.5, 1, bag.size)
    return bag.with_blend(_core.Blend(voting=voting, weights=weights))


def blocks(X):
    return [rows.astype(dtype) for rows in [X, X[100:], X[:1], X[5:22]] for dtype in "fd"]


def sums(bag, X):
    bag = uncompiled(bag)
    predict = bag.predict_scores if bag.n_classes else bag.predict_values
    return np.concatenate([predict(rows, 1) for rows in blocks(X)])


def answers(bag, X_train, X):
    return [bag.out_of_bag(X_train, 1), *(bag.member_outputs(rows, 1) for rows in blocks(X))]


def supported(layout, name):
    # Nothing is left for fixed steps below the top level of a stump.
    is_shallow = "stumps" in name and "top_levels" in layout
    return [strategy for strategy in layout if not (is_shallow and strategy == "fixed_steps")]


@pytest.mark.parametrize("name", FORESTS)
def test_the_plain_walker_follows_the_described_tree(name):
    bag, _, X = forest(name)
    expected = walk_all(bag, X)
    with forcing():
        assert_array_equal(bag.member_outputs(X, 1).reshape(expected.shape), expected)


@pytest.mark.parametrize("name", FORESTS)
def test_each_layout_gives_the_bits_of_the_plain_walker(name):
    bag, X_train, X = forest(name)
    with forcing():
        plain_sums, plain_answers = sums(bag, X), answers(bag, X_train, X)
    for layout in LAYOUTS:
        with forcing(*supported(layout, name)):
            assert_array_equal(sums(bag, X), plain_sums)
            for found, expected in zip(answers(bag, X_train, X), plain_answers, strict=True):
                assert_array_equal(found, expected)


@pytest.mark.parametrize("name", ["stumps", "regression stumps"])
def test_step_functions_differ_from_the_plain_walker_only_by_rounding(name):
    bag, _, X = forest(name)
    with forcing():
        expected = sums(bag, X)
    with forcing("step_functions"):
        assert_allclose(sums(bag, X), expected, rtol=1e-14)


@pytest.mark.parametrize("name", ["two classes", "mixed leaves", "encoded"])
def test_an_early_exit_keeps_the_winner_of_the_plain_walker(name):
    bag, _, X = forest(name)
    X = np.tile(X, (6, 1))
    for voting in ["soft", "hard"]:
        with forcing():
            expected = uncompiled(bag, voting).predict_classes(X, 1)
        with forcing("forest_layout", "top_levels", "early_exit"):
            assert_array_equal(uncompiled(bag, voting).predict_classes(X, 1), expected)


@pytest.mark.parametrize("instruction_set", ["baseline", "avx2", "avx512"])
def test_the_layouts_agree_on_every_instruction_set(instruction_set):
    if instruction_set == bb.build_info()["instruction_set"]:
        pytest.skip("the other tests run on it")
    environment = {"BAGBLEND_ISA": instruction_set, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, __file__], env=os.environ | environment, capture_output=True, text=True
    )
    if "this CPU goes up to" in done.stderr:
        pytest.skip(f"this CPU lacks {instruction_set}")
    assert (done.returncode, done.stdout.strip()) == (0, instruction_set), done.stderr


def one_stump(numbers, encodings):
    """A stump on column 1 whose threshold is 0.5."""
    X = np.array([[0.0, 0], [0, 1]])
    bag = grow(X, np.arange(2), members=1, sampling=_core.Sampling(with_replacement=False))
    return with_encodings(bag, lambda _: (numbers, encodings))


def test_an_encoding_has_a_value_for_each_code_then_the_unseen_then_the_missing():
    values = [1, 0, 0.5, 0, 1]
    bag = one_stump([2], [(0, [7, 7]), (1, values)])
    X = np.c_[np.zeros(6), [0, 1, 2, 3, -1, np.nan]]
    for copy in [bag, bag.extract(0), reload(file_of(bag)[24:], file_of(bag))]:
        assert_array_equal(copy.predict_classes(X, 1), [1, 0, 0, 0, 0, 1])
        assert _core.describe_encodings(copy, 0) == [values]
        assert_array_equal(copy.feature_importances(), [0, 1])


@pytest.mark.parametrize(
    ("values", "condition"),
    [
        ([0, 1, 0, 1, 1], "x[1] in [0, 2]"),
        ([0, 1, 0, 1, 0], "x[1] in [0, 2] or missing"),
        ([0, 1, 0, 0, 1], "x[1] in [0, 2] or unseen"),
    ],
)
def test_an_encoded_split_is_shown_as_a_set_of_values(values, condition):
    stump = bb.StumpClassifier()._adopt(NativeModel(one_stump([1], [(1, values)])), np.arange(2))
    assert stump.to_text().splitlines()[0] == f"if {condition}:"


@pytest.mark.parametrize(
    ("numbers", "encodings"),
    [([2], [(1, [0, 1])]), ([1], [(0, [0, 1])]), ([1], [(1, [0])]), ([1], [(1, [0, np.nan])])],
)
def test_an_unsound_encoding_is_refused(numbers, encodings):
    with pytest.raises(ValueError, match=r"damaged.*encoding"):
        one_stump(numbers, encodings)


if __name__ == "__main__":
    for test in [
        test_each_layout_gives_the_bits_of_the_plain_walker,
        test_step_functions_differ_from_the_plain_walker_only_by_rounding,
        test_an_early_exit_keeps_the_winner_of_the_plain_walker,
    ]:
        for forest_name in test.pytestmark[0].args[1]:
            test(forest_name)
    print(bb.build_info()["instruction_set"])
