"""Train thousands of stumps, pockets and trees on scikit-learn's breast cancer data."""

import time

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

import bagblend as bb

X, y = load_breast_cancer(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
print(bb.build_info())

accuracy = {}
for name, learner in [
    ("stumps", bb.StumpClassifier()),
    ("pockets", bb.PocketClassifier()),
    ("trees", bb.TreeClassifier(max_features="sqrt")),
]:
    start = time.perf_counter()
    bag = bb.BaggingClassifier(learner, 5000, oob_score=True, random_state=0).fit(X_train, y_train)
    seconds = time.perf_counter() - start
    accuracy[name] = bag.score(X_test, y_test)
    print(
        f"{len(bag):,} {name:<8} in {seconds:.2f} s: "
        f"test accuracy {accuracy[name]:.3f}, out of bag {bag.oob_score_:.3f}"
    )
