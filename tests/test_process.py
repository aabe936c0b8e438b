"""The core leaves the process sound, whatever its other threads do.

Each case that could crash runs this file as a script.
"""

import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import bagblend as bb
from bagblend import _core


def make_data(rows=3000):
    X = np.random.default_rng(0).normal(size=(rows, 6))
    return X, (X[:, 0] + X[:, 1] * X[:, 2] > 0).astype(np.int32)


def run_case(case, *arguments):
    command = [sys.executable, __file__, case.__name__, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def exit_beside_daemon_threads(ending, folder):
    X, y = make_data()
    bag = bb.BaggingClassifier(n_estimators=5).fit(X, y)
    path = Path(folder) / "model.bag"
    bag.save(path)
    data, learner = _core.Dataset(X, y), bb.PocketClassifier()._core_learner()

    def repeat(call):
        while True:
            call()

    for call in [
        lambda: _core.fit_bag(data, learner, 10**6, 0, threads=2),
        lambda: _core.fit_bag(data, learner, 10**6, 0, on_progress=lambda done: time.sleep(0.05)),
        lambda: bag.predict(X),
        lambda: bag.save(path),
        lambda: bb.load(path),
        lambda: bb.kernels.bootstrap_counts(10**4, 10),
    ]:
        threading.Thread(target=repeat, args=[call], daemon=True).start()

    class SlowExit:
        def __del__(self, sleep=time.sleep):
            sleep(0.3)

    # Deleted while Python exits, so that every thread asks for the GIL meanwhile.
    sys.slow_exit = SlowExit()
    time.sleep(0.2)
    if ending == "interrupt":
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize(("ending", "code"), [("return", 0), ("interrupt", -signal.SIGINT)])
def test_python_exits_normally_while_daemon_threads_are_in_the_core(ending, code, tmp_path):
    done = run_case(exit_beside_daemon_threads, ending, tmp_path)
    assert done.returncode == code, done.stderr


def test_an_error_in_the_progress_callback_reaches_the_caller():
    data, learner = _core.Dataset(*make_data()), bb.StumpClassifier()._core_learner()
    with pytest.raises(ZeroDivisionError):
        _core.fit_bag(data, learner, 100, 0, on_progress=lambda done: 1 / 0)


def write_during_calls():
    X, y = make_data()
    clean, weights = X.copy(), np.linspace(1, 2, len(y))

    for learner in [bb.TreeClassifier(), bb.StumpClassifier(), bb.PocketClassifier(50)]:
        for value in [np.nan, np.inf, -np.inf, -1e300]:
            finished = threading.Event()

            def write(value=value, finished=finished):
                while not finished.is_set():
                    X[::2] = value
                    time.sleep(0.0005)
                    X[:] = clean
                    time.sleep(0.0005)

            X[:], y[:], weights[:] = clean, clean[:, 0] > clean[:, 1] ** 2, 1.5
            data = _core.Dataset(X, y, weights=weights)
            y[::3], weights[::5] = 2**30, value
            bags = [_core.fit_bag(data, learner._core_learner(), 20, 0)]
            writer = threading.Thread(target=write)
            writer.start()
            for _ in range(8):
                with suppress(ValueError):
                    bags.append(_core.fit_bag(data, learner._core_learner(), 20, 0))
            for bag in bags:
                bag.predict_probabilities(clean, 0)
                for method in [bag.out_of_bag, bag.predict_classes, bag.member_votes]:
                    with suppress(ValueError):
                        method(X, 0)
            finished.set()
            writer.join()


def test_another_thread_writing_to_the_data_corrupts_no_memory():
    done = run_case(write_during_calls)
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_a_huge_thread_count_is_capped():
    data, learner = _core.Dataset(*make_data()), bb.TreeClassifier()._core_learner()
    counts = []

    def count_threads(done):
        counts.append(len(list(Path("/proc/self/task").iterdir())))

    count_threads(0)
    many = _core.fit_bag(data, learner, 1000, 0, threads=10**5, on_progress=count_threads)
    assert max(counts) - counts[0] < 4 * _core.available_threads()
    X = make_data(50)[0]
    usual = _core.fit_bag(data, learner, 1000, 0)
    assert_array_equal(many.predict_probabilities(X, 10**5), usual.predict_probabilities(X, 0))


@pytest.mark.parametrize("model", [bb.BaggingClassifier(), bb.TreeRegressor()], ids=repr)
def test_too_many_rows_are_refused_before_any_is_read(model):
    X, y = np.broadcast_to(np.int8(0), (2**31, 1)), np.broadcast_to(0, 2**31)
    with pytest.raises(ValueError, match="2147483648 rows, over the limit"):
        model.fit(X, y)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
