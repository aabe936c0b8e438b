"""Turns data as users hold it into what the core and other libraries' members take."""

from bagblend._inputs.containers import as_table, count_rows, take_columns, take_rows
from bagblend._inputs.targets import check_targets, encode_labels, label_codes
from bagblend._inputs.weights import check_sample_weight, encode_groups

__all__ = [
    "as_table",
    "check_sample_weight",
    "check_targets",
    "count_rows",
    "encode_groups",
    "encode_labels",
    "label_codes",
    "take_columns",
    "take_rows",
]
