"""Blenders: train different members, and learn how to combine them from held-out rows."""

from bagblend._blending.classifier import BlendingClassifier
from bagblend._blending.regressor import BlendingRegressor

__all__ = ["BlendingClassifier", "BlendingRegressor"]
