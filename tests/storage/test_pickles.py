"""Today's pickles name only public classes and carry a version."""

import copy
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

import bagblend as bb
from bagblend import _pickling, encoders, rules

rng = np.random.default_rng(0)
NUMBERS = pd.DataFrame(rng.normal(size=(90, 3)), columns=["a", "b", "c"])
TABLE = NUMBERS.assign(hue=rng.choice(["red", "green", "blue"], 90))
VALUES = NUMBERS.a + rng.normal(size=90)
LABELS = np.where(VALUES > 0, "yes", "no")


def blender(rule, **options):
    members = [("bag", bb.BaggingClassifier(n_estimators=20)), ("stump", bb.StumpClassifier())]
    return bb.BlendingClassifier(members, rule=rule, random_state=0, **options)


def xgboost_bag():
    from xgboost import XGBClassifier

    return bb.BaggingClassifier(XGBClassifier(n_estimators=2, n_jobs=1), 2)


MODELS = {
    "tree": lambda: bb.TreeClassifier().fit(TABLE, LABELS),
    "pocket": lambda: bb.PocketClassifier().fit(NUMBERS, LABELS),
    "native bag": lambda: bb.BaggingRegressor(n_estimators=20, oob_score=True).fit(TABLE, VALUES),
    "blocks": lambda: bb.BaggingRegressor(sampling=bb.Blocks(5)).fit(TABLE, VALUES),
    "other bag": lambda: bb.BaggingClassifier(LogisticRegression(), 3).fit(NUMBERS, LABELS),
    "numbered labels": lambda: xgboost_bag().fit(NUMBERS, LABELS),
    "default blend": lambda: bb.BlendingClassifier(random_state=0).fit(TABLE, LABELS),
    "default regression": lambda: bb.BlendingRegressor(random_state=0).fit(TABLE, VALUES),
    "greedy": lambda: blender("greedy", scoring="roc_auc").fit(TABLE, LABELS),
    "stack": lambda: blender(rules.Stack(passthrough=True)).fit(TABLE, LABELS),
    "conditional": lambda: blender("conditional").fit(TABLE, LABELS),
    "encoder": lambda: make_pipeline(encoders.PiecewiseEncoder(), Ridge()).fit(TABLE, VALUES),
}


class NameRecorder(pickle.Unpickler):
    def __init__(self, data):
        super().__init__(io.BytesIO(data))
        self.names = set()

    def find_class(self, module, name):
        self.names.add(f"{module}.{name}")
        return super().find_class(module, name)


@pytest.mark.parametrize("name", MODELS)
def test_a_pickle_names_nothing_private_and_predicts_the_same(name):
    model = MODELS[name]()
    reader = NameRecorder(pickle.dumps(model))
    restored = reader.load()
    ours = {found for found in reader.names if found.startswith("bagblend")}
    assert ours
    assert not {found for found in ours if "._" in found}
    table = TABLE[model.feature_names_in_]
    assert_array_equal(restored.predict(table), model.predict(table))


def test_a_pickle_of_a_later_format_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(_pickling, "VERSION", _pickling.VERSION + 1)
        data = pickle.dumps(bb.TreeClassifier())
    with pytest.raises(ValueError, match="Upgrade bagblend"):
        pickle.loads(data)


def test_what_a_blend_shares_is_still_shared_in_its_pickle():
    restored = pickle.loads(pickle.dumps(blender("linear").fit(TABLE, LABELS)))
    assert restored.estimators_[0] is restored.named_estimators_.bag


def test_a_shallow_copy_shares_the_fitted_members():
    blend = blender("linear").fit(TABLE, LABELS)
    assert copy.copy(blend).estimators_ is blend.estimators_
