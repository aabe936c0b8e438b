"""Run the benchmarks, then rewrite the figures in docs/benchmarks.md and draw their chart.

Arguments go to pytest, such as `--data FOLDER`. With `--from RUN.json ...`, it reports saved runs
instead, the widest instruction set first; where two hold the same job, the later counts.
"""

import argparse
import json
import os
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

import bagblend as bb
from headline import HEADLINE
from racing import duration

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/benchmarks.md"
MARKER = "<!-- benchmarks/compare.py writes everything below. -->"
PACKAGES = "numpy scipy scikit-learn scikit-learn-intelex lightgbm xgboost-cpu shap quantile-forest"

# From the widest down.
INSTRUCTION_SETS = ["avx512", "avx2", "baseline"]
TITLES = {"cpp": "From C++"}

Record = dict[str, Any]
# By topic, then by job.
Topics = dict[str, dict[str, Record]]


def ratio(record: Record, peer: Record) -> float:
    return float(peer["seconds"] / record["seconds"])


def race_rows(job: str, record: Record, every_peer: bool) -> list[list[str]]:
    """A row for the fastest peer, and for the others if asked or if they have a target."""

    def time_and_score(entry: Record) -> list[str]:
        score = "" if entry["score"] is None else f"{entry['score']:.4g}"
        return [duration(entry["seconds"]), score]

    ours = [job, record["unit"], *time_and_score(record)]
    rows = []
    for peer in record["peers"]:
        target = peer["target"]
        if rows and not every_peer and target is None:
            continue
        short = target is not None and ratio(record, peer) < target
        verdict = "" if target is None else f"**{target:g}×, short**" if short else f"{target:g}×"
        theirs = [peer["name"], *time_and_score(peer), f"{ratio(record, peer):.2f}×", verdict]
        rows.append(([""] * len(ours) if rows else ours) + theirs)
    return rows or [ours + [""] * 5]


def table(header: str, rows: list[list[str]]) -> list[str]:
    names = header.split(",")
    lines = [names, ["---"] * len(names), *rows]
    return [*("| " + " | ".join(cells) + " |" for cells in lines), ""] if rows else []


def section(title: str, records: dict[str, Record], every_peer: bool = False) -> list[str]:
    races, figures = [], []
    for job, record in records.items():
        if "peers" in record:
            races += race_rows(job, record, every_peer)
        if "figures" in record:
            figures.append([job, "; ".join(f"{k} {v}" for k, v in record["figures"].items())])
    return [
        f"## {title}",
        "",
        *table("Job,Per,Ours,Score,Against,Time,Score,Ratio,Target", races),
        *table("Job,Figures", figures),
    ]


def describe_machine(machine: Record) -> str:
    versions = {found.name: found.version for found in distributions()}
    peers = ", ".join(f"{name} {versions[name]}" for name in PACKAGES.split() if name in versions)
    info = machine["bagblend"]
    return (
        f"Measured on {info['threads']} cores of an {machine['cpu']['brand_raw']} with "
        f"{info['instruction_set']}. bagblend {info['version']} built by {info['compiler']}; "
        f"Python {machine['python_version']}; {peers}."
    )


def draw_chart(headline: dict[str, Record]) -> None:
    fastest = [record["peers"][0] for record in headline.values()]
    ratios = list(map(ratio, headline.values(), fastest))
    figure, ax = plt.subplots(figsize=(8.5, 4.6), layout="constrained")
    bars = ax.barh(list(headline), ratios, color="#2a6fb0")
    ax.bar_label(bars, [f" {r:.1f}× {p['name']}" for r, p in zip(ratios, fastest, strict=True)])
    ax.axvline(1, color="grey", linewidth=1)
    ax.set(xlim=(0, 1.45 * max(ratios)), xlabel="times the speed of the fastest peer")
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs/images/speed.png", dpi=90)


def narrower_sets(headline: dict[str, Record], narrower: dict[str, Topics]) -> list[str]:
    """The headline under each narrower instruction set, against peers that keep the widest."""
    timed = [take_headline(topics) for topics in narrower.values()]
    rows = []
    for title, record in headline.items():
        peer = record["peers"][0]
        cells = [
            f"{duration(records[title]['seconds'])}, {ratio(records[title], peer):.2f}×"
            for records in timed
        ]
        rows.append([title, peer["name"], *cells])
    header = ",".join(["Job", "Against", *narrower])
    return ["## Narrower instruction sets", "", *table(header, rows)] if narrower else []


def take_headline(topics: Topics) -> dict[str, Record]:
    return {
        title: records.pop(job)
        for job, title in HEADLINE.items()
        for records in topics.values()
        if job in records
    }


def by_instruction_set(runs: list[Record]) -> dict[str, Topics]:
    found: dict[str, Topics] = {}
    for run in runs:
        topics = found.setdefault(run["machine_info"]["bagblend"]["instruction_set"], {})
        for result in run["benchmarks"]:
            topic = Path(result["fullname"].split("::")[0]).stem.removeprefix("test_")
            job = result["name"].removeprefix("test_")
            topics.setdefault(topic, {})[job] = result["extra_info"]
    return found


def report(paths: list[Path]) -> None:
    runs = [json.loads(path.read_text(encoding="utf-8")) for path in paths]
    machine, narrower = runs[0]["machine_info"], by_instruction_set(runs)
    topics = narrower.pop(machine["bagblend"]["instruction_set"])
    headline = take_headline(topics)
    lines = [MARKER, "", describe_machine(machine), ""]
    lines += section("Headline", headline, every_peer=True)
    lines += narrower_sets(headline, narrower)
    for topic, records in sorted(topics.items()):
        if records:
            lines += section(TITLES.get(topic, topic.replace("_", " ").capitalize()), records)
    introduction = PAGE.read_text(encoding="utf-8").split(MARKER)[0]
    PAGE.write_text(introduction + "\n".join(lines), encoding="utf-8")
    if headline:
        draw_chart(headline)


def measure(instruction_set: str, tests: Path, *options: str) -> Path:
    saved = ROOT / f".benchmarks/{instruction_set}-{tests.stem}.json"
    saved.parent.mkdir(exist_ok=True)
    command = ["pytest", tests, f"--benchmark-json={saved}", "--benchmark-quiet"]
    environment = os.environ | {"BAGBLEND_ISA": instruction_set}
    subprocess.run([sys.executable, "-m", *command, *options], env=environment, check=True)
    return saved


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--from", dest="runs", nargs="+", type=Path)
    options, for_pytest = parser.parse_known_args()
    runs = options.runs
    if runs is None:
        widest, folder = bb.build_info()["instruction_set"], ROOT / "benchmarks"
        # A process a topic, so that the models which each one keeps do not pile up. Dask's figures
        # stand in docs/dask.md, beside the estimate that rests on them.
        topics = sorted(set(folder.glob("test_*.py")) - {folder / "test_dask.py"})
        runs = [measure(widest, topic, *for_pytest) for topic in topics]
        for name in INSTRUCTION_SETS[INSTRUCTION_SETS.index(widest) + 1 :]:
            runs.append(measure(name, folder, "--headline", "--alone", *for_pytest))
    report(runs)


if __name__ == "__main__":
    main()
