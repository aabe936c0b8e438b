"""Forests on word counts and on a one-hot table, beside scikit-learn's."""

from functools import cache

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import OneHotEncoder

import bagblend as bb
import workloads
from racing import Runner, fitting
from tables import read_table

TREES = 20
NAMES = ["sms_bigrams", "reuters_bigrams", "open_payments"]
FORESTS = {"bagblend": bb.RandomForestClassifier, "scikit-learn": RandomForestClassifier}


@cache
def read(folder, name):
    if name == "open_payments":
        table = read_table(folder, name)
        encoder = OneHotEncoder(handle_unknown="ignore", dtype=np.float32).fit(table.X)
        X, X_test = encoder.transform(table.X), encoder.transform(table.X_test)
        return workloads.Split(X, table.y, X_test, table.y_test)
    # The label is the last column.
    rows = sparse.csr_array(sparse.load_npz(folder / "sparse" / f"{name}.npz"))
    rows = rows[np.random.default_rng(0).permutation(rows.shape[0])]
    return workloads.halves(rows[:, :-1], rows[:, [-1]].toarray().ravel().astype(int))


@pytest.fixture(params=NAMES)
def data(request):
    folder = request.config.getoption("--data")
    if folder is None:
        pytest.skip("needs --data")
    return read(folder, request.param)


def maker(forest):
    return lambda trees: forest(trees, random_state=0, n_jobs=-1)


def test_sparse_fit(race, data):
    runners = [fitting(name, maker(forest), TREES, data) for name, forest in FORESTS.items()]
    race(*runners, unit="tree", target=3)


def test_sparse_probabilities(race, data):
    def runner(name, forest):
        model = maker(forest)(TREES).fit(data.X_train, data.y_train)
        return Runner(name, lambda: model.predict_proba(data.X_test), units=len(data.y_test))

    race(*(runner(*item) for item in FORESTS.items()), unit="row", target=3)
