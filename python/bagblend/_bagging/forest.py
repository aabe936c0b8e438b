"""Turns the parameters of scikit-learn's forests into those of a bag of trees."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from bagblend._bagging.base import Bagging
from bagblend._bagging.classifier import BaggingClassifier
from bagblend._bagging.regressor import BaggingRegressor
from bagblend._bagging.sampling import SamplingParameters
from bagblend._inputs.training import TrainingData
from bagblend._learners.tree_parameters import check_class_weight
from bagblend._parameters import check_choice

TREE_PARAMETERS = (
    "criterion",
    "max_depth",
    "min_samples_split",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "max_features",
    "max_leaf_nodes",
    "min_impurity_decrease",
    "ccp_alpha",
    "monotonic_cst",
)


class Forest(Bagging):
    """A bag whose parameters include those of its trees."""

    _splitter: ClassVar[str] = "best"
    _is_forest = True

    estimator = None

    def _store(self, arguments: Mapping[str, Any]) -> None:
        """Keep the constructor's arguments as attributes."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _member_estimator(self) -> Any:
        parameters = {name: getattr(self, name) for name in TREE_PARAMETERS}
        tree = self._default_estimator(splitter=self._splitter, **parameters)
        tree._count_repeats = False
        return tree

    def _sampling_parameters(self) -> SamplingParameters:
        if not self.bootstrap and self.max_samples is not None:
            raise ValueError(
                "max_samples needs bootstrap=True. To draw rows without replacement, give a "
                "tree to BaggingClassifier or BaggingRegressor."
            )
        return SamplingParameters(max_samples=self.max_samples, bootstrap=self.bootstrap)


class ForestClassifier(Forest, BaggingClassifier):
    """A forest with ``class_weight``."""

    class_weight: Mapping[Any, float] | str | None

    voting = "soft"

    def _member_estimator(self) -> Any:
        tree = super()._member_estimator()
        return tree.set_params(class_weight="balanced") if self._balances_samples() else tree

    def _data_for_members(self, data: TrainingData) -> TrainingData:
        if self.class_weight in (None, {}) or self._balances_samples():
            return data
        if isinstance(self.class_weight, Mapping):
            by_class = np.array(check_class_weight("class_weight", self.class_weight, data.classes))
        else:
            name = "class_weight, unless it is a dict,"
            check_choice(name, self.class_weight, ("balanced", "balanced_subsample"))
            totals = np.bincount(data.y, data.weights)
            by_class = totals.mean() / np.where(totals > 0, totals, 1)
        weights = by_class[data.y] * (1 if data.weights is None else data.weights)
        if not weights.any():
            raise ValueError("class_weight gives every row the weight 0. Make one positive.")
        return replace(data, weights=weights)

    def _balances_samples(self) -> bool:
        preset = self.class_weight if isinstance(self.class_weight, str) else None
        return preset == "balanced_subsample" and bool(self.bootstrap)


class ForestRegressor(Forest, BaggingRegressor):
    """A forest of regression trees."""
