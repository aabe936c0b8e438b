"""The `race` fixture, and the table of ratios that ends a run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pytest

import bagblend as bb
import racing
import workloads
from headline import HEADLINE

REPORT = pytest.StashKey[list[str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--data", type=Path, help="a folder of public data sets as .csv.gz")
    parser.addoption("--headline", action="store_true", help="run only the headline jobs")
    parser.addoption("--alone", action="store_true", help="time bagblend without its peers")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[REPORT] = []


def pytest_itemcollected(item: pytest.Item) -> None:
    # Peers warn freely, and the tests already hold bagblend to no warnings.
    item.add_marker(pytest.mark.filterwarnings("ignore"))


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if config.getoption("--headline"):
        items[:] = [item for item in items if item.name.removeprefix("test_") in HEADLINE]


def pytest_benchmark_update_machine_info(machine_info: dict[str, Any]) -> None:
    machine_info["bagblend"] = bb.build_info()


@pytest.fixture
def race(benchmark: Any, request: pytest.FixtureRequest) -> Any:
    """`racing.race`, less its first argument."""
    yield partial(racing.race, benchmark, alone=request.config.getoption("--alone"))
    if "peers" in benchmark.extra_info:
        job = request.node.name.removeprefix("test_")
        request.config.stash[REPORT] += racing.describe(job, benchmark.extra_info)


@pytest.fixture
def note(benchmark: Any, request: pytest.FixtureRequest) -> Callable[[dict[str, str]], None]:
    """Reports figures that are not a race."""

    def record(figures: dict[str, str]) -> None:
        benchmark.extra_info["figures"] = figures
        request.config.stash[REPORT] += [
            request.node.name.removeprefix("test_"),
            *(f"  {name:<32}{figure:>10}" for name, figure in figures.items()),
        ]

    return record


@pytest.fixture
def real_data(request: pytest.FixtureRequest) -> Callable[[str], workloads.Split]:
    """Reads one of `workloads.REAL_SETS` from the --data folder."""
    folder = request.config.getoption("--data")
    if folder is None:
        pytest.skip("needs --data")
    return partial(workloads.read_real, folder)


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    terminalreporter.section("bagblend beside its peers")
    for line in config.stash[REPORT]:
        terminalreporter.write_line(line)
