"""Timing bagblend beside its peers, in one run on the same cores."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from workloads import Split

# A call is repeated until it has used this long, and its fastest run counts.
SECONDS_PER_RUNNER = 0.5
FEWEST_ROUNDS = 3
MOST_ROUNDS = 2000
# In a longer call, warming up no longer shows.
SECONDS_WORTH_REPEATING = 1.5
# Idle OpenMP and BLAS threads spin for a while, and would slow whoever runs next.
SECONDS_TO_SETTLE = 0.15


@dataclass(frozen=True)
class Runner:
    """One way to do a job.

    Attributes
    ----------
    name : who does it.
    call : does the job once.
    units : how much of the job one call does, so that a slow peer can take fewer members.
    score : accuracy or R² from the call's result; not timed.
    """

    name: str
    call: Callable[[], Any]
    units: float = 1
    score: Callable[[Any], float] | None = None


def fitting(
    name: str, make: Callable[[int], Any], members: int, data: Split, **fit_params: Any
) -> Runner:
    """Fits `make(members)` on the training rows, and scores it on the test rows."""
    return Runner(
        name,
        lambda: make(members).fit(data.X_train, data.y_train, **fit_params),
        units=members,
        score=lambda model: (
            np.mean(model.predict(data.X_test) == data.y_test)
            if data.y_test.dtype.kind != "f"
            else model.score(data.X_test, data.y_test)
        ),
    )


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def warm_up(runner: Runner) -> tuple[float, int, float | None]:
    """Run once; return its seconds, how many more rounds to time, and its score."""
    time.sleep(SECONDS_TO_SETTLE)
    seconds, result = timed(runner.call)
    score = None if runner.score is None else float(runner.score(result))
    if score is not None:
        time.sleep(SECONDS_TO_SETTLE)
    rounds = min(MOST_ROUNDS, max(FEWEST_ROUNDS, math.ceil(SECONDS_PER_RUNNER / seconds)))
    return seconds, 0 if seconds > SECONDS_WORTH_REPEATING else rounds, score


def time_peer(runner: Runner) -> dict[str, Any]:
    first, rounds, score = warm_up(runner)
    fastest = min([first, *(timed(runner.call)[0] for _ in range(rounds))])
    return {"name": runner.name, "seconds": fastest / runner.units, "score": score}


def race(
    benchmark: Any,
    ours: Runner,
    *peers: Runner,
    unit: str = "call",
    target: float | dict[str, float] | None = None,
    alone: bool = False,
) -> None:
    """Time `ours` with pytest-benchmark and, unless `alone`, record the peers beside it.

    `target` is the ratio aimed at: over the fastest peer, or a dict of them by peer name, where
    "fastest" stands for that peer. It is reported, never asserted.
    """
    first, rounds, score = warm_up(ours)
    benchmark.pedantic(ours.call, rounds=max(rounds, 1))
    if benchmark.disabled:
        return
    fastest = min(first, benchmark.stats.stats.min)
    results = [] if alone else [time_peer(peer) for peer in peers]
    targets = target if isinstance(target, dict) else {"fastest": target}
    for result in results:
        result["target"] = targets.get(result["name"])
    results.sort(key=lambda result: result["seconds"])
    if results and results[0]["target"] is None:
        results[0]["target"] = targets.get("fastest")
    benchmark.extra_info.update(
        unit=unit, name=ours.name, seconds=fastest / ours.units, score=score, peers=results
    )


def duration(seconds: float) -> str:
    for scale, unit in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")):
        if seconds >= scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def describe(job: str, record: dict[str, Any]) -> list[str]:
    """The lines that report one race."""

    def line(entry: dict[str, Any], ending: str) -> str:
        score = "" if entry["score"] is None else f"score {entry['score']:.4g}"
        return f"  {entry['name']:<32}{duration(entry['seconds']):>10}  {score:<14}{ending}"

    unit = record["unit"]
    lines = [f"{job}, time per {unit}", line(record, f"{1 / record['seconds']:,.1f} {unit}/s")]
    for peer in record["peers"]:
        ratio = peer["seconds"] / record["seconds"]
        ending = f"{ratio:.2f}×"
        if peer["target"] is not None:
            ending += f" (target {peer['target']:g}×{'' if ratio >= peer['target'] else ', SHORT'})"
        lines.append(line(peer, ending))
    return lines
