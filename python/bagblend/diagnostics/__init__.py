"""Why an ensemble works, how many members are enough, and which columns it relies on."""

from bagblend.diagnostics._ambiguity import Ambiguity, ambiguity
from bagblend.diagnostics._bias_variance import BiasVariance, bias_variance
from bagblend.diagnostics._curve import Curve, oob_curve
from bagblend.diagnostics._importance import Importance, oob_importance

__all__ = [
    "Ambiguity",
    "BiasVariance",
    "Curve",
    "Importance",
    "ambiguity",
    "bias_variance",
    "oob_curve",
    "oob_importance",
]
