"""The core as C++ programs take it: by add_subdirectory, and installed for find_package."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import bagblend as bb
from cmake_projects import build, run

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def core_tests(tmp_path_factory):
    # No build type: this is quick to compile, and shows that optimisation changes no result.
    return build(ROOT / "tests/cpp", tmp_path_factory.mktemp("core"))


@pytest.fixture(scope="module")
def example(core_tests, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    run("cmake", "--install", core_tests, "--prefix", outside / "prefix")
    shutil.copytree(ROOT / "examples/cpp", outside / "source")
    return build(outside / "source", outside / "build", f"-DCMAKE_PREFIX_PATH={outside}/prefix")


@pytest.fixture(scope="module")
def forest():
    """The forest of examples/cpp/train.cpp."""
    X = np.array([(x, y) for x in range(-20, 21) for y in range(-20, 21)])
    y = np.where((X**2).sum(axis=1) <= 225, "inside", "outside")
    return bb.BaggingClassifier(bb.TreeClassifier(max_features="sqrt"), 50, random_state=7).fit(
        X, y
    )


def test_the_core_passes_its_own_tests(core_tests):
    report = run(
        "ctest", "--test-dir", core_tests, "--output-on-failure", "--no-tests=error", "-j2"
    )
    assert "100% tests passed" in report


def test_a_seed_gives_the_same_model_in_cpp_as_in_python(example, forest, tmp_path):
    assert run(example / "train", tmp_path / "disc.bag").endswith("50 members trained\n")
    loaded = bb.load(tmp_path / "disc.bag")
    X = np.random.default_rng(0).uniform(-20, 20, (2000, 2))
    np.testing.assert_array_equal(loaded.predict_members(X), forest.predict_members(X))
    np.testing.assert_array_equal(loaded.predict(X), forest.predict(X))
    assert loaded.estimators_[49].to_text() == forest.estimators_[49].to_text()


def test_cpp_predicts_with_a_model_from_python(example, forest, tmp_path):
    forest.save(tmp_path / "disc.bag")
    printed = run(example / "predict", tmp_path / "disc.bag", "9", "12")
    expected = forest.predict_proba([[9, 12]])[0]
    assert 0 < expected[0] < 1
    assert [float(line) for line in printed.split()] == expected.tolist()
