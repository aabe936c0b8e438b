"""Clones, seeds, fits and queries other libraries' estimators, for bags and blenders alike."""

from bagblend._members.cloning import clone_with_seeds, seed_names, seeded_clone, unfitted_copy
from bagblend._members.fitting import fit_member, fit_on_rows, take_params
from bagblend._members.metadata import routing_enabled, weight_parameter
from bagblend._members.predicting import (
    one_hot,
    predict_probabilities,
    predict_values,
    predict_votes,
)

__all__ = [
    "clone_with_seeds",
    "fit_member",
    "fit_on_rows",
    "one_hot",
    "predict_probabilities",
    "predict_values",
    "predict_votes",
    "routing_enabled",
    "seed_names",
    "seeded_clone",
    "take_params",
    "unfitted_copy",
    "weight_parameter",
]
