"""How the size of a forest's leaves changes the log loss of its probabilities, on real tables.

python benchmarks/leaf_size.py FOLDER
"""

import sys
from pathlib import Path

import pandas as pd
from scipy.stats import gmean

import bagblend as bb
from tables import CLASSIFICATION, read_table

SIZES = (1, 3, 5, 10, 20)


def losses(folder: Path, name: str) -> dict[int, float]:
    table, found = read_table(folder, name), {}
    for size in SIZES:
        tree = bb.TreeClassifier(max_features="sqrt", min_samples_leaf=size)
        found[size] = table.loss(bb.BaggingClassifier(tree, random_state=0).fit(table.X, table.y))
    return {size: loss / found[1] for size, loss in found.items()}


if __name__ == "__main__":
    ratios = pd.DataFrame({name: losses(Path(sys.argv[1]), name) for name in CLASSIFICATION}).T
    ratios.loc["typical"] = gmean(ratios)
    print(ratios.to_string(float_format="{:.3f}".format))
