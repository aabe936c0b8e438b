"""Takes a bag's held-out predictions from its out-of-bag estimates, which spares it the folds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagblend._bagging.base import Bagging
from bagblend._blending.members import Response

# An estimate from fewer members than this is so much noisier than the bag that it misleads a rule.
_FEWEST_MEMBERS = 5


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
