"""Makes unfitted copies of an estimator, each with seeds of its own."""

from copy import copy
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold

from bagblend._members.nesting import comes_from, own_parameters, walk
from bagblend._parameters import is_integer

_MAIN_SEEDS = ("random_state", "random_seed", "seed")


def unfitted_copy(estimator: Any) -> Any:
    """Return a clone."""
    if comes_from(estimator, "catboost"):
        # Its get_params copies lists such as cat_features, which clone takes for a fault.
        return type(estimator)(**estimator.get_params())
    return clone(estimator)


def seeded_clone(estimator: Any, seed: int, *, keep_own_seeds: bool = False) -> Any:
    """Clone ``estimator``, giving it and each estimator inside it a seed derived from ``seed``.

    With ``keep_own_seeds``, a seed that the user has set stays.
    """
    return clone_with_seeds(estimator, seed_names(estimator, keep_own_seeds), seed)


def seed_names(estimator: Any, keep_own_seeds: bool = False) -> list[str]:
    """Return the parameters that `seeded_clone` sets."""
    names = []
    for prefix, part in walk(estimator):
        seeds = _seeds_of(part)
        if keep_own_seeds:
            # The main seed's names are synonyms, so setting one would override another.
            seeded = any(seeds.get(name) is not None for name in _MAIN_SEEDS)
            seeds = {} if seeded else {name: None for name in seeds if seeds[name] is None}
        names += [prefix + name for name in seeds]
    return sorted(names)


def clone_with_seeds(estimator: Any, names: list[str], seed: int) -> Any:
    """Clone ``estimator``, deriving each of the parameters ``names`` from ``seed``."""
    member = unfitted_copy(estimator)
    if names:
        # 31 bits, since some libraries keep the seed in a C int.
        seeds = np.random.SeedSequence(seed).generate_state(len(names)) >> 1
        values = dict(zip(names, seeds.tolist(), strict=True))
        for name in filter(_is_cv, names):
            values[name] = _seeded_splitter(member.get_params()[name], values[name])
        member.set_params(**values)
    return member


def _seeds_of(estimator: Any) -> dict[str, Any]:
    if isinstance(estimator, FrozenEstimator):
        return {}
    own = own_parameters(estimator)
    seeds = {
        name: value
        for name, value in own.items()
        if (name == "random_state" and not isinstance(value, str))
        or (name in _MAIN_SEEDS and value is None)
        or (name.rpartition("_")[2] == "seed" and is_integer(value))
    }
    if _shuffles_unseeded(own):
        seeds["cv"] = None
    # CatBoost lists only the parameters that were set.
    return {"random_seed": None} if not seeds and comes_from(estimator, "catboost") else seeds


def _shuffles_unseeded(parameters: dict[str, Any]) -> bool:
    cv = parameters.get("cv")
    if is_integer(cv):
        # scikit-learn's TargetEncoder shuffles, and from 1.9 on takes a seed only in a splitter.
        return parameters.get("random_state") == "deprecated"
    return getattr(cv, "random_state", 0) is None and getattr(cv, "shuffle", True)


def _is_cv(name: str) -> bool:
    return name.rpartition("__")[2] == "cv"


def _seeded_splitter(cv: Any, seed: int) -> Any:
    splitter = KFold(cv, shuffle=True) if is_integer(cv) else copy(cv)
    splitter.random_state = seed
    return splitter
