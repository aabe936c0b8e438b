"""Bags: many members, each trained on its own sample."""

from bagblend._bagging.classifier import BaggingClassifier
from bagblend._bagging.extra_trees import ExtraTreesClassifier, ExtraTreesRegressor
from bagblend._bagging.loading import load
from bagblend._bagging.random_forest import RandomForestClassifier, RandomForestRegressor
from bagblend._bagging.regressor import BaggingRegressor
from bagblend._bagging.sampling import Blocks

__all__ = [
    "BaggingClassifier",
    "BaggingRegressor",
    "Blocks",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "load",
]
