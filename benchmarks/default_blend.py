"""The default blenders beside other libraries' defaults, on real tables.

    python benchmarks/default_blend.py --data FOLDER --csv default_blend.csv

Each fit gets one core, and the cores take a table each. With --all-cores, every library runs as
it does by default, one table at a time.
"""

import argparse
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from scipy.stats import gmean

import bagblend as bb
from table_peers import PEERS
from tables import TABLES, Table, read_table

#: The default members were chosen on these tables alone.
DEVELOPMENT = (
    "ames",
    "bike_sharing",
    "chem97",
    "coupon",
    "credit_scoring",
    "hpc_jobs",
    "open_payments",
)
MODELS = ("blend", *PEERS)


def default_blend(table: Table) -> Any:
    return (bb.BlendingClassifier if table.classifies else bb.BlendingRegressor)(random_state=0)


def measure(folder: Path, name: str, n_jobs: int) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    table = read_table(folder, name)
    blend = default_blend(table)
    line: dict[str, Any] = {"table": name, "half": "seen" if name in DEVELOPMENT else "unseen"}
    for label in MODELS:
        model = blend if label == "blend" else PEERS[label](table, n_jobs)
        start = time.perf_counter()
        model.fit(table.X, table.y)
        line |= {
            f"{label} seconds": time.perf_counter() - start,
            f"{label} loss": table.loss(model),
        }
    # How far blend_score() is from the test loss, in standard errors of their difference.
    losses = table.row_losses(blend)
    error = losses.std() * np.sqrt(1 / len(losses) + 1 / len(table.y))
    return line | {"estimate z": (-blend.blend_score() - losses.mean()) / error}


def against_catboost(results: pd.DataFrame) -> pd.DataFrame:
    """Return each model's loss over CatBoost's and its speed over CatBoost's, with their means."""
    ratios = pd.DataFrame(index=results.index)
    for label in (label for label in MODELS if label != "CatBoost"):
        ratios[f"{label} loss"] = results[f"{label} loss"] / results["CatBoost loss"]
        ratios[f"{label} speed"] = results["CatBoost seconds"] / results[f"{label} seconds"]
    typical = {f"typical, {half}": gmean(part) for half, part in ratios.groupby(results["half"])}
    typical["typical"] = gmean(ratios)
    return pd.concat([ratios, pd.DataFrame(typical, index=ratios.columns).T])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder that holds tables/")
    parser.add_argument("--csv", type=Path, help="where to write the losses and times")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--all-cores", action="store_true")
    options = parser.parse_args()
    workers, n_jobs = (1, -1) if options.all_cores else (-1, 1)
    with parallel_config("loky", inner_max_num_threads=1):
        calls = (delayed(measure)(options.data, name, n_jobs) for name in options.tables)
        results = pd.DataFrame(Parallel(workers, batch_size=1)(calls)).set_index("table")
    if options.csv:
        results.to_csv(options.csv)
    print(results.to_string(float_format="{:.4g}".format), end="\n\n")
    print("Against default CatBoost:")
    print(against_catboost(results).to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
