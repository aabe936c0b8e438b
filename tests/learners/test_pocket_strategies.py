"""Each fast path of the pockets gives the plain float64 path's bits, on every instruction set."""

import os
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from bagblend import _core
from reference.pocket_problems import fit, margins, problem
from strategies import forcing


def check_the_screen(columns, classes):
    X, y = problem(200, columns, classes)
    # Whole numbers put rows exactly on planes.
    for table in [X, X.round()]:
        with forcing():
            plain = fit(table, y, members=3, max_updates=60)
        with forcing("pocket_screen"):
            screened = fit(table, y, members=3, max_updates=60)
        assert_array_equal(margins(screened, X), margins(plain, X))


def answers(bag, X):
    # A bag keeps the layout that it first predicted with, and this copy has none yet.
    bag = bag.with_blend(_core.Blend())
    return np.column_stack(
        [bag.predict_probabilities(X, 1), bag.predict_classes(X, 1), bag.member_votes(X, 1)]
    )


def check_the_layouts(columns, classes):
    X, y = problem(101, columns, classes)
    for members in [1, 7, 150]:
        bag = fit(X, y, members=members, max_updates=20)
        normals, offsets = _core.describe_pocket(bag, 0)
        contrast = [1] if classes == 2 else [1, -1, 0]
        normal, offset = contrast @ normals, contrast @ offsets
        rows = np.vstack([X, X - np.outer(X @ normal + offset, normal) / (normal @ normal)])
        with forcing():
            plain = answers(bag, rows)
        for strategy in ["packed_pockets", "float_pockets"][: 2 if classes == 2 else 1]:
            with forcing(strategy):
                assert_array_equal(answers(bag, rows), plain)


@pytest.mark.parametrize("instruction_set", ["baseline", "avx2", "avx512"])
def test_each_forced_strategy_equals_the_plain_path(instruction_set):
    settings = {"BAGBLEND_ISA": instruction_set, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, __file__], env=os.environ | settings, capture_output=True, text=True
    )
    if "this CPU goes up to" in done.stderr:
        pytest.skip(f"this CPU lacks {instruction_set}")
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip() == instruction_set


if __name__ == "__main__":
    for shape in product([3, 29, 300], [2, 3]):
        check_the_screen(*shape)
        check_the_layouts(*shape)
    print(_core.build_info()["instruction_set"])
