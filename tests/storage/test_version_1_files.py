"""Files of format version 1 open, whole, in every release. Never regenerate them.

`expected.json` holds what the release that wrote each file predicted from it.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bagblend as bb

FOLDER = Path(__file__).parent / "version_1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


def make_table():
    """The rows that the files were trained on."""
    steps = np.arange(60)
    return pd.DataFrame(
        {
            "size": steps / 7,
            "noise": steps * 37 % 11 - 5.0,
            "gaps": np.where(steps % 5 == 0, np.nan, steps % 13),
            "hue": np.array(["red", "grün", "blue"])[steps * steps % 7 % 3],
        }
    )


def observe(bag):
    X = make_table()[list(bag.feature_names_in_)].iloc[::4]
    seen = {
        "parameters": {name: repr(value) for name, value in bag.get_params().items()},
        "predictions": bag.predict(X).tolist(),
        "members": bag.predict_members(X.iloc[:2]).tolist(),
        "weights": bag.estimator_weights_.tolist(),
        "last_sample": bag.estimators_samples_[-1].tolist(),
        "last_columns": bag.estimators_features_[-1].tolist(),
    }
    if isinstance(bag, bb.BaggingClassifier):
        seen["probabilities"] = bag.predict_proba(X).tolist()
    if hasattr(bag, "oob_score_"):
        seen["oob_score"] = bag.oob_score_
    return seen


@pytest.mark.parametrize("name", EXPECTED)
def test_an_old_file_gives_what_it_gave_when_saved(name):
    seen, expected = observe(bb.load(FOLDER / name)), dict(EXPECTED[name])
    expected.pop("intervals", None)
    # Later releases may add parameters.
    assert seen.pop("parameters").items() >= expected.pop("parameters").items()
    assert seen == expected


@pytest.mark.parametrize("name", [name for name in EXPECTED if "intervals" in EXPECTED[name]])
def test_an_old_file_gives_intervals_of_one_width(name):
    """It holds residuals, but not the members' spread. Its own intervals were symmetric."""
    bag = bb.load(FOLDER / name)
    X = make_table()[list(bag.feature_names_in_)].iloc[::4]
    residuals = np.sort(bag._oob_residuals[~np.isnan(bag._oob_residuals)])
    rank = (len(residuals) + 1) // 10
    ends = bag.predict_interval(X, level=0.8)
    expected = bag.predict(X)[:, None] + residuals[[rank - 1, -rank]]
    assert ends == pytest.approx(expected.clip(0) if ends.min() == 0 else expected)
    assert np.diff(ends).mean() == pytest.approx(
        np.diff(EXPECTED[name]["intervals"]).mean(), rel=0.25
    )
