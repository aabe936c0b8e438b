"""Run the benchmarks, then rewrite the figures in docs/benchmarks.md and draw their chart.

Arguments go to pytest, such as `--data FOLDER`. With `--from RUN.json ...`, it reports saved runs
instead; where two hold the same job, the later counts.
"""

import argparse
import json
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

import bagblend as bb
from racing import duration

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/benchmarks.md"
MARKER = "<!-- benchmarks/compare.py writes everything below. -->"
PACKAGES = "numpy scipy scikit-learn scikit-learn-intelex lightgbm xgboost-cpu onnxruntime mlxtend"

HEADLINE = {
    "stump_fit": "Fit 1,000 stumps",
    "stump_prediction[1-100000-10]": "Predict with 1,000 stumps",
    "fit_pockets[A]": "Fit 200 pockets",
    "predict_with_1000_pockets[A-predict]": "Predict with 1,000 pockets",
    "tree_fit[forest]": "Fit a random forest",
    "tree_fit[bagged]": "Fit bagged trees",
    "forest_prediction[predict]": "Predict with a forest",
    "bootstrap_indices": "Bootstrap indices",
    "weighted_sign_vote[(200000, 1000)-6-C]": "Weighted sign vote",
    "weighted_mean[(200000, 1000)-0.87-C]": "Weighted mean",
    "non_negative_linear_blend[auto]": "Non-negative linear blend",
    "greedy_blend": "Greedy blend",
}

Record = dict[str, Any]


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
    info = bb.build_info()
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


def report(paths: list[Path]) -> None:
    runs = [json.loads(path.read_text(encoding="utf-8")) for path in paths]
    topics: dict[str, dict[str, Record]] = {}
    for result in (result for run in runs for result in run["benchmarks"]):
        topic = Path(result["fullname"].split("::")[0]).stem.removeprefix("test_")
        topics.setdefault(topic, {})[result["name"].removeprefix("test_")] = result["extra_info"]
    # These figures stand in docs/dask.md, beside the estimate that rests on them.
    topics.pop("dask", None)
    headline = {
        title: records.pop(job)
        for job, title in HEADLINE.items()
        for records in topics.values()
        if job in records
    }
    lines = [MARKER, "", describe_machine(runs[-1]["machine_info"]), ""]
    lines += section("Headline", headline, every_peer=True)
    for topic, records in sorted(topics.items()):
        lines += section(topic.replace("_", " ").capitalize(), records)
    introduction = PAGE.read_text(encoding="utf-8").split(MARKER)[0]
    PAGE.write_text(introduction + "\n".join(lines), encoding="utf-8")
    if headline:
        draw_chart(headline)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--from", dest="runs", nargs="+", type=Path)
    options, for_pytest = parser.parse_known_args()
    saved = ROOT / ".benchmarks/latest.json"
    if options.runs is None:
        saved.parent.mkdir(exist_ok=True)
        command = ["pytest", ROOT / "benchmarks", f"--benchmark-json={saved}", "--benchmark-quiet"]
        subprocess.run([sys.executable, "-m", *command, *for_pytest], check=True)
    report(options.runs or [saved])


if __name__ == "__main__":
    main()
