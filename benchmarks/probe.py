"""Peak memory, which needs a process of its own.

Usage: probe.py LEARNER ROWS COLUMNS MEMBERS. Prints JSON.
"""

import ctypes
import json
import pickle
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import bagblend as bb
import workloads

LEARNERS = {
    "stumps": bb.StumpClassifier(),
    "pockets": bb.PocketClassifier(),
    "forest": bb.TreeClassifier(max_features="sqrt"),
}


def bag(learner: str, members: int, n_jobs: int | None = None) -> Any:
    return bb.BaggingClassifier(LEARNERS[learner], members, n_jobs=n_jobs, random_state=0)


def run(*arguments: Any) -> Any:
    command = [sys.executable, __file__, *map(str, arguments)]
    return json.loads(subprocess.check_output(command))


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


if __name__ == "__main__":
    print(json.dumps(memory(sys.argv[1], *map(int, sys.argv[2:]))))
