"""The native learners: usable alone, and trained many at a time inside a bag."""

from bagblend._learners.base import NativeLearner
from bagblend._learners.pocket import PocketClassifier
from bagblend._learners.stump import StumpClassifier, StumpRegressor
from bagblend._learners.tree import TreeClassifier, TreeRegressor

#: By the core's name for the learner and whether it classifies.
NATIVE_LEARNERS: dict[tuple[str, bool], type[NativeLearner]] = {
    ("pocket", True): PocketClassifier,
    ("stump", True): StumpClassifier,
    ("stump", False): StumpRegressor,
    ("tree", True): TreeClassifier,
    ("tree", False): TreeRegressor,
}

__all__ = [
    "NATIVE_LEARNERS",
    "NativeLearner",
    "PocketClassifier",
    "StumpClassifier",
    "StumpRegressor",
    "TreeClassifier",
    "TreeRegressor",
    "is_native",
]


def is_native(estimator: object) -> bool:
    """Tell whether the core can train ``estimator``; a subclass may have changed how it fits."""
    return type(estimator) in NATIVE_LEARNERS.values()
