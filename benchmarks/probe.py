"""Measurements that need a process of their own: peak memory, and other instruction sets.

Usage: probe.py memory LEARNER ROWS COLUMNS MEMBERS, or probe.py speed. Prints JSON.
"""

import ctypes
import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

import bagblend as bb
import racing
import workloads

LEARNERS = {
    "stumps": bb.StumpClassifier(),
    "pockets": bb.PocketClassifier(),
    "forest": bb.TreeClassifier(max_features="sqrt"),
}


def bag(learner: str, members: int, n_jobs: int | None = None) -> Any:
    return bb.BaggingClassifier(LEARNERS[learner], members, n_jobs=n_jobs, random_state=0)


def run(*arguments: Any, **environment: str) -> Any:
    command = [sys.executable, __file__, *map(str, arguments)]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


def resident_bytes(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", status)[0])


def memory(learner: str, rows: int, columns: int, members: int) -> dict[str, int]:
    X, y, _, _ = workloads.generated(rows, columns)
    # Making the data leaves free heap that would hide our use, and raises the high-water mark.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = resident_bytes("VmRSS")
    model = bag(learner, members).fit(X, y)
    peak = resident_bytes("VmHWM") - before
    return {"input": X.nbytes, "peak": peak, "file": len(pickle.dumps(model))}


def speed() -> dict[str, float]:
    """Seconds for each headline job."""
    X, y, X_test, _ = workloads.workload_a()
    seconds = {}

    def record(job: str, call: Any) -> None:
        seconds[job] = racing.time_peer(racing.Runner(job, call))["seconds"]

    for learner, members, rows in [
        ("stumps", 1000, len(y)),
        ("pockets", 200, 20_000),
        ("forest", 100, len(y)),
    ]:
        model = bag(learner, members)
        record(f"fit {members:,} ({learner})", lambda m=model, n=rows: m.fit(X[:n], y[:n]))
        record(f"predict with {members:,} ({learner})", lambda m=model: m.predict(X_test))
    rng = np.random.default_rng(0)
    votes = 2 * rng.integers(2, size=(200_000, 1000), dtype=np.int8) - 1
    values, weights = votes.astype(np.float32), rng.random(1000)
    record("bootstrap indices", lambda: bb.kernels.bootstrap_indices(100_000, 1000))
    record("weighted sign vote", lambda: bb.kernels.sign_vote(votes, weights))
    record("weighted mean", lambda: bb.kernels.weighted_mean(values, weights))
    return seconds


if __name__ == "__main__":
    result = speed() if sys.argv[1] == "speed" else memory(sys.argv[2], *map(int, sys.argv[3:]))
    print(json.dumps(result))
