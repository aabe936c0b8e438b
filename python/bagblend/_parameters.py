"""Checks estimators' parameters, so that a mistake is named before any work starts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bagblend import _core


def is_integer(value: Any) -> bool:
    """Tell Python's and NumPy's integers from everything else, booleans included."""
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def check_count(name: str, value: Any, least: int = 1) -> int:
    """Return ``value`` as an int from ``least`` to the core's limit."""
    if not is_integer(value) or not least <= value <= _core.MAX_COUNT:
        raise ValueError(
            f"{name} must be an integer from {least} to {_core.MAX_COUNT}, not {value!r}."
        )
    return int(value)


def check_count_or_fraction(
    name: str, value: Any, least: int = 1, largest_fraction: float = 1.0
) -> int | float:
    """Return ``value`` as an int (a count) or a float (a share of the whole)."""
    if is_integer(value):
        return check_count(name, value, least)
    if (
        isinstance(value, float | np.floating)
        and 0 < value <= largest_fraction
        and value < math.inf
    ):
        return float(value)
    bound = f" and at most {largest_fraction}" if largest_fraction < math.inf else ""
    raise ValueError(f"{name} must be an integer count, or a float above 0{bound}, not {value!r}.")


def check_flag(name: str, value: Any) -> bool:
    """Return ``value`` as a bool."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def check_choice(name: str, value: Any, choices: Sequence[str]) -> Any:
    """Return ``value``, which must be one of ``choices``."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value
