"""Rules that combine members' predictions.

A rule is given to a blender or to a bag's ``fit_weights``. It is an estimator too, for those who
hold only the predictions ``P``: a 2-D ``P`` is blended as numbers, and a 3-D one as classes.
"""

from bagblend.rules._base import Rule
from bagblend.rules._conditional import Conditional
from bagblend.rules._given import Uniform, Weighted
from bagblend.rules._linear import Linear
from bagblend.rules._outputs import Probabilities, Votes
from bagblend.rules._selection import Best, Greedy
from bagblend.rules._stack import Stack

__all__ = [
    "Best",
    "Conditional",
    "Greedy",
    "Linear",
    "Probabilities",
    "Rule",
    "Stack",
    "Uniform",
    "Votes",
    "Weighted",
]
