import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import bagblend as bb

rng = np.random.default_rng(0)
X = pd.DataFrame({"$cost^": rng.normal(size=80), "noise": rng.normal(size=80)})
X["town$\\x$"] = rng.choice(["Oslo", "$\\Lima$"], 80)
y = 3 * X["$cost^"] + (X["town$\\x$"] == "Oslo")


@pytest.fixture(autouse=True)
def _figures():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_the_bars_of_a_row_are_its_values():
    explanation = bb.BaggingRegressor(n_estimators=5, random_state=0).fit(X, y).explain(X)
    ax = bb.plot.explanation(explanation, row=3)
    ax.figure.canvas.draw()
    widths = sorted(bar.get_width() for bar in ax.patches)
    assert widths == pytest.approx(sorted(explanation.values[3]))


def test_a_table_has_a_dot_per_row_and_column_at_its_value():
    labels = np.where(y > 0, "up", "down")
    explanation = bb.BaggingClassifier(n_estimators=5, random_state=0).fit(X, labels).explain(X)
    ax = bb.plot.explanation(explanation, output="down")
    ax.figure.canvas.draw()
    dots = np.concatenate([dots.get_offsets()[:, 0] for dots in ax.collections])
    assert sorted(dots) == pytest.approx(sorted(explanation.values[:, :, 0].ravel()))


def test_an_unknown_output_is_refused():
    with pytest.raises(ValueError, match="output"):
        bb.plot.explanation(bb.TreeClassifier().fit(X, y > 0).explain(X), output="maybe")
