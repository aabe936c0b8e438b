"""Exact, fast bagging and blending on a C++ core."""

from bagblend import kernels
from bagblend._bagging import BaggingClassifier, BaggingRegressor, Blocks, load
from bagblend._execution import build_info
from bagblend._learners import (
    PocketClassifier,
    StumpClassifier,
    StumpRegressor,
    TreeClassifier,
    TreeRegressor,
)

__version__ = build_info()["version"]

__all__ = [
    "BaggingClassifier",
    "BaggingRegressor",
    "Blocks",
    "PocketClassifier",
    "StumpClassifier",
    "StumpRegressor",
    "TreeClassifier",
    "TreeRegressor",
    "build_info",
    "kernels",
    "load",
]
