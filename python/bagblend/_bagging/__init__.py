"""Bags: many members, each trained on its own sample."""

from bagblend._bagging.classifier import BaggingClassifier
from bagblend._bagging.loading import load
from bagblend._bagging.regressor import BaggingRegressor
from bagblend._bagging.sampling import Blocks

__all__ = ["BaggingClassifier", "BaggingRegressor", "Blocks", "load"]
