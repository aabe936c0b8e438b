"""Keeps a bag from learning its members' weights on the rows that trained them."""

from typing import Any

from bagblend._inputs import check_sample_weight, count_rows
from bagblend.rules import Rule, Uniform, Weighted


def require_held_out(bag: Any, table: Any, y: Any, sample_weight: Any, rule: str | Rule) -> None:
    """Refuse the training data."""
    learns = rule != "uniform" and not isinstance(rule, Uniform | Weighted)
    if learns and is_training_data(bag, table, y, sample_weight):
        raise ValueError(
            "fit_weights was given the rows that the bag was trained on, where members that "
            "overfit look best. Hold rows out of fit (sklearn.model_selection.train_test_split), "
            "and pass those."
        )


def is_training_data(bag: Any, table: Any, y: Any, sample_weight: Any) -> bool:
    """Tell whether the bag trained on these rows. Only all of them, in order, are recognised."""
    plan = bag._members.plan
    if count_rows(table) != plan.n_rows:
        return False
    trained, given = plan.weights, check_sample_weight(sample_weight, plan.n_rows)
    if trained is not None and given is not None and not given[trained > 0].any():
        return False
    try:
        data = bag._check_training_data(table, y, trained, multi_output=True)
    except ValueError:
        return False  # The training data passed this check.
    return bool(bag._members.all_trained_on(data))
