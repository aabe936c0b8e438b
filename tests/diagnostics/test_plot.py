"""Plots draw the right numbers on the axes given, and users' text stays text."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import bagblend as bb

# Not a valid formula, and hidden from legends by default.
NAMES = [r"$\oops{$", "_hidden"]
X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=NAMES)
Y = np.where(X[NAMES[0]] > 0, *NAMES)


@pytest.fixture
def ax():
    return Figure(figsize=(3, 3)).subplots()


def rendered(ax, texts):
    ax.figure.draw_without_rendering()
    return [text.get_text() for text in texts]


def test_importing_the_package_leaves_matplotlib_alone():
    code = "import sys, bagblend.plot; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("member", [bb.StumpClassifier(), DecisionTreeClassifier()])
def test_boundaries_lie_where_the_classes_meet(ax, member):
    bag = bb.BaggingClassifier(member, 5, random_state=0).fit(X, Y)
    assert bb.plot.members(bag, X, Y, max_members=3, ax=ax) is ax
    boundaries = ax.collections[:-2]
    assert len(boundaries) == 3 + 1
    assert all(np.abs(lines.get_paths()[0].vertices[:, 0]).max() < 0.3 for lines in boundaries)
    assert rendered(ax, ax.get_legend().get_texts()) == ["members", "ensemble", *NAMES]
    assert [ax.get_xlabel(), ax.get_ylabel()] == NAMES


def test_an_ensemble_without_probabilities_has_a_boundary(ax):
    members = [("stump", bb.StumpClassifier()), ("tree", bb.TreeClassifier())]
    stack = bb.BlendingClassifier(members, bb.rules.Stack(SVC()), random_state=0).fit(X, Y)
    boundary = bb.plot.members(stack, X, Y, ax=ax).collections[2]
    assert np.abs(boundary.get_paths()[0].vertices[:, 0]).max() < 0.3


@pytest.mark.parametrize("draw", [bb.plot.importance, bb.plot.oob_curve])
def test_a_plot_that_needs_the_training_data_says_so(ax, draw):
    bag = bb.BaggingClassifier(bb.PocketClassifier(5), 2).fit(X, Y)
    with pytest.raises(ValueError, match="X and y"):
        draw(bag, ax=ax)


def test_a_regressor_is_drawn_as_curves_over_one_column(ax):
    column, y = X.to_numpy()[:, :1], X[NAMES[1]]
    bag = bb.BaggingRegressor(n_estimators=3).fit(column, y)
    ticks, heights = bb.plot.members(bag, column, y, ax=ax).lines[-1].get_data()
    assert_array_equal(heights, bag.predict(ticks[:, None]))
    with pytest.raises(ValueError, match="regressor on one"):
        bb.plot.members(bag.fit(X, y), X, y, ax=ax)


def test_curves_share_axes_and_a_legend(ax):
    bag = bb.BaggingClassifier(n_estimators=5).fit(X, Y)
    curve = bb.diagnostics.oob_curve(bag, X, Y)
    bb.plot.oob_curve(bag, X, Y, label=NAMES[0], ax=ax)
    bb.plot.oob_curve(curve, label=NAMES[1], ax=ax)
    assert_array_equal([line.get_ydata() for line in ax.lines], [curve.error] * 2)
    assert rendered(ax, ax.get_legend().get_texts()) == NAMES


def test_weights_are_named_and_sorted(ax):
    members = [(name, bb.StumpClassifier()) for name in NAMES]
    bb.plot.weights(bb.BlendingClassifier(members, bb.rules.Weighted([1, 3])).fit(X, Y), ax=ax)
    assert [bar.get_width() for bar in ax.patches] == [0.75, 0.25]
    assert rendered(ax, ax.get_yticklabels()) == NAMES[::-1]


@pytest.mark.parametrize("data", [(), (X, Y)])
def test_importances_are_named_and_sorted(ax, data):
    bb.plot.importance(bb.BaggingClassifier(n_estimators=5).fit(X, Y), *data, ax=ax)
    assert rendered(ax, ax.get_yticklabels()) == NAMES


@pytest.mark.parametrize("unit", ["M8[s]", "m8[s]"])
def test_a_column_of_times_is_drawn_in_seconds(unit):
    seconds = 86_400 * np.arange(20)
    frame = pd.DataFrame({"when": seconds.astype(unit)})
    bag = bb.BaggingRegressor(n_estimators=3, bootstrap=False).fit(frame, seconds)
    ensemble = bb.plot.members(bag, frame, seconds).lines[-1]
    np.testing.assert_allclose(ensemble.get_ydata(), ensemble.get_xdata(), atol=86_400)
