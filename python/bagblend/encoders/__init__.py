"""Turn a raw table, with text, gaps and dates, into numbers for other libraries' estimators."""

from bagblend.encoders._piecewise import PiecewiseEncoder
from bagblend.encoders._target_means import TargetMeanEncoder

__all__ = ["PiecewiseEncoder", "TargetMeanEncoder"]
