"""Keeps a bag from learning its members' weights on the rows that trained them."""

from typing import Any

from bagblend._inputs import check_sample_weight, count_rows
from bagblend.rules import Rule, Uniform, Weighted


def require_held_out(bag: Any, table: Any, y: Any, sample_weight: Any, rule: str | Rule) -> None:
    """Refuse the training data. Only all of it, in its order, can be recognised."""
    plan = bag._members.plan
    learns = rule != "uniform" and not isinstance(rule, Uniform | Weighted)
    if not learns or count_rows(table) != plan.n_rows:
        return
    trained, given = plan.weights, check_sample_weight(sample_weight, plan.n_rows)
    if trained is not None and given is not None and not given[trained > 0].any():
        return
    try:
        data = bag._check_training_data(table, y, trained, multi_output=True)
    except ValueError:
        return  # The training data passed this check.
    if bag._members.all_trained_on(data):
        raise ValueError(
            "fit_weights was given the rows that the bag was trained on, where members that "
            "overfit look best. Hold rows out of fit (sklearn.model_selection.train_test_split), "
            "and pass those."
        )
