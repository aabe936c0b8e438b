"""Pictures of ensembles. Each function draws on Matplotlib axes, or on new ones, and returns them.

Matplotlib is imported only when a picture is drawn. Install it with ``bagblend[plot]``.
"""

from bagblend.plot._explanation import explanation
from bagblend.plot._members import members
from bagblend.plot._results import importance, oob_curve, weights

__all__ = ["explanation", "importance", "members", "oob_curve", "weights"]
