"""Turns a rule's name into a rule, and a rule into the blend of a native bag."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from bagblend import _core
from bagblend.rules import Best, Conditional, Greedy, Linear, Rule, Stack, Uniform, Votes
from bagblend.rules._base import FixedWeights
from bagblend.rules._outputs import Outputs

NAMED_RULES: dict[str, Callable[[], Rule]] = {
    "best": Best,
    "uniform": Uniform,
    "linear": partial(Linear, positive="auto"),
    "greedy": Greedy,
    "conditional": Conditional,
    "stack": Stack,
}


def resolve_rule(rule: str | Rule) -> Rule:
    """Return a new, unfitted rule for a name or a rule."""
    if isinstance(rule, Rule):
        fresh: Rule = clone(rule)
        return fresh
    if isinstance(rule, str) and rule in NAMED_RULES:
        return NAMED_RULES[rule]()
    raise ValueError(
        f"rule must be one of {', '.join(map(repr, NAMED_RULES))}, or an object from "
        f"bagblend.rules, not {rule!r}."
    )


def learn_blend(
    rule: str | Rule, outputs: Outputs, y: Any, sample_weight: Any = None, groups: Any = None
) -> _core.Blend:
    """Fit ``rule`` and return the weights, intercept and link with which a bag reproduces it.

    ``outputs`` is ``Numbers(values)``, ``Probabilities(values, classes)`` or
    ``Votes(codes, classes)``, and ``y`` is as the user gave it. Here the name "linear" means
    ``Linear(fit_intercept=True)``.
    """
    # Weak members all repeat the mean or the class shares. Their weights can add up to much more
    # than 1 only if an intercept takes that back out.
    fitted = Linear(fit_intercept=True) if rule == "linear" else resolve_rule(rule)
    if not isinstance(fitted, FixedWeights):
        raise ValueError(
            f"{type(fitted).__name__} does not give each member one fixed weight. Use 'linear', "
            "'greedy', 'best' or 'uniform', or fit the rule itself on predict_members(X)."
        )
    fitted.fit(outputs, y, sample_weight=sample_weight, groups=groups)
    return _core.Blend(
        voting="hard" if isinstance(outputs, Votes) else "soft",
        link=fitted.link_,
        weights=fitted._raw_weights_,
        intercept=np.atleast_1d(fitted.intercept_) if np.any(fitted.intercept_) else None,
        floor=fitted._floor,
    )
