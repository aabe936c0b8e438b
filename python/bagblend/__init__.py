"""Exact, fast bagging and blending on a C++ core."""

from bagblend import _pickling, diagnostics, encoders, export, kernels, plot, rules
from bagblend._bagging import (
    BaggingClassifier,
    BaggingRegressor,
    Blocks,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    load,
)
from bagblend._blending import BlendingClassifier, BlendingRegressor
from bagblend._execution import build_info
from bagblend._explanation import Explanation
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
    "BlendingClassifier",
    "BlendingRegressor",
    "Blocks",
    "Explanation",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "PocketClassifier",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "StumpClassifier",
    "StumpRegressor",
    "TreeClassifier",
    "TreeRegressor",
    "build_info",
    "diagnostics",
    "encoders",
    "export",
    "kernels",
    "load",
    "plot",
    "rules",
]

_pickling.register_names()
