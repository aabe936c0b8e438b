"""Pickles from release 0.1.0 open, whole, in every later release. Never regenerate them.

`expected.json` holds what that release's models answered to `observe`.
"""

import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import InconsistentVersionWarning

import bagblend as bb

FOLDER = Path(__file__).parent / "version_1" / "pickles"
METHODS = ("predict", "predict_proba", "decision_function", "predict_members")
ATTRIBUTES = (
    "classes_",
    "coef_",
    "estimator_weights_",
    "feature_importances_",
    "intercept_",
    "member_scores_",
    "oob_score_",
    "oof_rows_",
    "weights_",
)


def make_table(steps):
    """The models were trained on steps 0 to 59, which have no black rows."""
    hues = np.array(["red", "grün", "blue"])[steps * steps % 7 % 3]
    return pd.DataFrame(
        {
            "size": steps % 60 / 7,
            "noise": steps * 37 % 11 - 5.0,
            "gaps": np.where(steps % 5 == 0, np.nan, steps % 13),
            "hue": np.where(steps > 66, "black", hues),
            "day": np.datetime64("2020-01-01") + steps * 11 % 29,
        }
    )


def make_predictions(steps, n_classes):
    """Three members' numbers, or their probabilities of ``n_classes``."""
    waves = np.arange(1, 1 + 3 * max(n_classes, 1))
    numbers = 1 + steps[:, None] * waves % 7 + 5 * (steps[:, None] % 3 == waves % 3)
    if not n_classes:
        return numbers + steps[:, None] / 4
    shares = numbers.reshape(len(steps), 3, n_classes)
    return shares / shares.sum(axis=2, keepdims=True)


def observe(model):
    steps = np.arange(55, 70)
    table = make_table(steps)
    if isinstance(model, bb.rules.Rule):
        data = make_predictions(steps, len(getattr(model, "classes_", ()))), table[["size", "hue"]]
    elif hasattr(model, "feature_names_in_"):
        data = (table[list(model.feature_names_in_)],)
    else:
        data = (table[["size", "noise"]].to_numpy(),)
    seen = {name: getattr(model, name)(*data) for name in METHODS if hasattr(model, name)}
    seen |= {name: getattr(model, name) for name in ATTRIBUTES if hasattr(model, name)}
    if hasattr(model, "estimators_features_"):
        columns = data[0].iloc[:, model.estimators_features_[-1]]
        seen["last_member"] = model.estimators_[-1].predict(columns)
        seen["last_sample"] = np.sort(model.estimators_samples_[-1])
    if hasattr(model, "oof_predictions_"):
        seen["first_held_out"] = model.oof_predictions_[:2]
    return {name: np.asarray(value).tolist() for name, value in seen.items()}


def open_pickle(name):
    with warnings.catch_warnings():
        # The default stack holds a model of scikit-learn's, which makes no such promise.
        warnings.simplefilter("ignore", InconsistentVersionWarning)
        return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def assert_as_released(model, name):
    expected = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))[name]
    seen = observe(model)
    for key, value in expected.items():
        if np.asarray(value).dtype.kind == "f" and not name.startswith("native"):
            assert_allclose(seen[key], value, rtol=1e-12, atol=1e-14, err_msg=key)
        else:
            assert seen[key] == value, key


NAMES = sorted(path.stem for path in FOLDER.glob("*.pickle"))


@pytest.mark.parametrize("name", NAMES)
def test_an_old_pickle_gives_what_it_gave_and_can_be_pickled_again(name):
    model = open_pickle(name)
    assert_as_released(model, name)
    assert_as_released(pickle.loads(pickle.dumps(model)), name)
