"""Every example runs and shows what it says that it shows.

Set BAGBLEND_PICTURES to a folder, such as docs/images, to save the pictures there.
"""

import os
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]

CLAIMS = {
    "bagged_pockets": "bag_error < member_error",
    "three_stumps": "vote.score(X, y) == 1 and best_stump.score(X, y) < 0.85",
    "wide_margin": "vote_gap < member_gap / 2",
    "variance_cut": "variances[1] < variances[0] / 3 and variances[3] > variances[2] / 2",
    "quantiles": "0.87 < coverage < 0.93 and high[-1] - low[-1] > 4 * (high[20] - low[20])",
    "onnx_export": "difference < 1e-12 and ours.std() > 0.3",
    "explanation": "largest_gap < 1e-9",
    "blending_rules": "min(scores[name] for name in rules) > scores['stump']",
}


QUICKSTART = ROOT / "examples/quickstart.py"
ILLUSTRATED = sorted(set(ROOT.glob("examples/*.py")) - {QUICKSTART})


def test_the_quickstart_trains_three_accurate_bags():
    accuracy = runpy.run_path(str(QUICKSTART))["accuracy"]
    assert len(accuracy) == 3
    assert min(accuracy.values()) > 0.9


@pytest.mark.parametrize("path", ILLUSTRATED, ids=lambda path: path.stem)
def test_an_example_shows_what_it_claims(path, monkeypatch, tmp_path):
    folder = Path(os.environ.get("BAGBLEND_PICTURES", tmp_path))
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: plt.savefig(folder / f"{path.stem}.png", dpi=75))
    try:
        names = runpy.run_path(str(path), run_name="__main__")
    finally:
        plt.close("all")
    assert eval(CLAIMS[path.stem], names)
    assert (folder / f"{path.stem}.png").exists()
    assert f"images/{path.stem}.png" in (ROOT / "docs/examples.md").read_text(encoding="utf-8")
