"""Takes a bag's held-out predictions from its out-of-bag estimates, which spares it the folds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend._bagging.base import Bagging
from bagblend._blending.members import Response
from bagblend._parameters import is_integer

# An estimate from fewer members than this is so much noisier than the bag that it misleads a rule.
_FEWEST_MEMBERS = 5
# A smaller bag seldom leaves every row out that often, so its folds start without waiting to see.
_SMALLEST_BAG = 25


def may_skip_folds(estimator: Any) -> bool:
    """Tell whether an unfitted member is a bag whose out-of-bag estimates are worth a look."""
    size = estimator.n_estimators if isinstance(estimator, Bagging) else 0
    return is_integer(size) and size >= _SMALLEST_BAG


def out_of_bag_responses(
    bag: Any, table: Any, response: Response, *, grouped: bool
) -> NDArray[Any] | None:
    """Return a response for each row that trained ``bag``, or None if it needs folds after all."""
    if not isinstance(bag, Bagging):
        return None
    members = bag._members
    if grouped and members.plan.groups is None:
        return None
    times_left_out = np.zeros(members.plan.n_rows, dtype=np.intp)
    for index in range(len(members)):
        times_left_out[members.left_out_rows(index)] += 1
        if times_left_out.min() >= _FEWEST_MEMBERS:
            estimates = members.out_of_bag(bag._check_table(table, documents=True), bag.n_jobs)
            return estimates.argmax(axis=1).astype(np.int32) if response == "votes" else estimates
    return None
