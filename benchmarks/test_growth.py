"""How cost changes with threads, members and rows, and peak memory."""

import pytest

import probe
import workloads
from racing import fitting

MEMBERS = {"stumps": 1024, "pockets": 50, "forest": 20}
each_learner = pytest.mark.parametrize("learner", MEMBERS)


def runner(name, learner, members, rows=100_000, n_jobs=None):
    data = workloads.generated(rows, 50)
    return fitting(name, lambda count: probe.bag(learner, count, n_jobs), members, data)


@each_learner
def test_two_threads(race, learner):
    one, two = (runner(f"{n} threads", learner, MEMBERS[learner], n_jobs=n) for n in (1, 2))
    race(two, one, unit="member", target=1.8)


@each_learner
def test_ten_times_the_members(race, learner):
    few, many = (
        runner(f"{n:,} members", learner, n) for n in (MEMBERS[learner], 10 * MEMBERS[learner])
    )
    # At most 11 times the time.
    race(many, few, unit="member", target=0.91)


@each_learner
@pytest.mark.parametrize("rows", [10_000, 100_000])
def test_ten_times_the_rows(race, learner, rows):
    few, many = (runner(f"{n:,} rows", learner, MEMBERS[learner], n) for n in (rows, 10 * rows))
    # At most 20 times the time.
    race(many, few, unit="member", target=0.05)


@pytest.mark.parametrize(
    ("learner", "rows", "columns", "members"),
    [
        *((learner, 100_000, 50, members) for learner, members in MEMBERS.items()),
        ("stumps", 100_000, 50, 10_000),
        *((learner, 1_000_000, 10, members // 4) for learner, members in MEMBERS.items()),
        ("stumps", 1000, 20, 1_000_000),
    ],
)
def test_memory(note, benchmark, learner, rows, columns, members):
    sizes = benchmark.pedantic(probe.run, (learner, rows, columns, members))
    note({name: f"{size / 1e6:.1f} MB" for name, size in sizes.items()})
