"""The compiled core. Private: it converts arguments and releases the GIL, nothing else.

``threads=0`` means every core. Bad input raises ValueError. Features are 2-D float32 or float64
arrays with any non-negative strides; other array arguments are converted as needed.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Value: TypeAlias = bool | int | float | str | None
_Features: TypeAlias = NDArray[np.floating[Any]]
_Floats: TypeAlias = NDArray[np.float64]
_Codes: TypeAlias = NDArray[np.int32]

MAX_COUNT: int
PROBABILITY_FLOOR: float
UNSEEN_CATEGORY: float

def build_info() -> dict[str, str]: ...
def available_threads() -> int: ...
def force_strategies(names: Sequence[str] | None) -> list[str]: ...

# Sampling

class Sampling:
    size: int | None
    fraction: float | None
    with_replacement: bool
    columns: int | None
    columns_with_replacement: bool
    scheme: str
    block_length: int
    def __init__(
        self,
        *,
        size: int | None = None,
        fraction: float | None = None,
        with_replacement: bool = True,
        columns: int | None = None,
        columns_with_replacement: bool = False,
        scheme: str = "uniform",
        block_length: int = 0,
    ) -> None: ...

class SamplingPlan:
    seed: int
    sampling: Sampling
    n_rows: int
    n_columns: int
    weights: _Floats | None
    groups: _Codes | None
    passes_weights_on: bool
    def __init__(
        self,
        n_rows: int,
        n_columns: int,
        sampling: Sampling,
        seed: int,
        *,
        weights: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> None: ...
    def rows(self, member: int) -> _Codes: ...
    def columns(self, member: int) -> NDArray[np.uint32]: ...
    def member_seed(self, member: int) -> int: ...

def bootstrap_indices(
    rows: int, bags: int, size: int | None, seed: int, threads: int
) -> _Codes: ...
def bootstrap_counts(rows: int, bags: int, size: int | None, seed: int, threads: int) -> _Codes: ...

# Data

class Schema:
    labels: list[_Value]
    column_names: list[str]
    categories: dict[int, list[_Value]]
    #: "unspecified", "number", "time", "category" or "ordered_category".
    kinds: list[str]
    column_labels: list[_Value]
    def __init__(
        self,
        labels: Sequence[_Value] = ...,
        column_names: Sequence[str] = ...,
        categories: Mapping[int, Sequence[_Value]] = ...,
        kinds: Sequence[str] = ...,
        column_labels: Sequence[_Value] = ...,
    ) -> None: ...

class Dataset:
    def __init__(
        self,
        features: _Features,
        *,
        labels: ArrayLike | None = None,
        targets: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        schema: Schema = ...,
    ) -> None: ...
    def fingerprint(self, threads: int) -> int: ...

# Learners

class Learner: ...

def pocket(*, max_updates: int, standardize: bool, fit_intercept: bool) -> Learner: ...
def describe_pocket(bag: Bag, member: int) -> tuple[_Floats, _Floats]:
    """Coefficients (planes, columns) and intercepts (planes,); two classes have one plane."""

def pocket_margins(bag: Bag, member: int, features: _Features, threads: int) -> _Floats:
    """(rows, planes) scores whose sign or argmax is the member's prediction."""

def stump(*, criterion: Literal["gini", "entropy", "error", "squared_error"]) -> Learner: ...
def tree(
    *,
    criterion: str,
    max_depth: int | None = None,
    min_samples_split: int | float = 2,
    min_samples_leaf: int | float = 1,
    max_features: int | float | Literal["sqrt", "log2"] | None = None,
    random_thresholds: bool = False,
    class_weight: list[float] | Literal["balanced"] | None = None,
    max_leaf_nodes: int | None = None,
    min_impurity_decrease: float = 0.0,
    min_weight_fraction_leaf: float = 0.0,
    ccp_alpha: float = 0.0,
    monotonic_cst: list[int] = ...,
    count_repeats: bool = True,
) -> Learner: ...

class TreeNode:
    encoding: int | None
    depth: int
    left: int
    right: int
    column: int
    threshold: float
    missing_goes_left: bool
    outputs: list[tuple[int, float]]

class NodeStatistics:
    weight: float
    rows: int
    variance: float

def node_statistics(bag: Bag, member: int) -> list[NodeStatistics]: ...
def describe_encodings(bag: Bag, member: int) -> list[list[float]]: ...
def describe_tree(bag: Bag, member: int) -> list[TreeNode]: ...
def tree_arrays(bag: Bag, member: int) -> dict[str, NDArray[Any]]:
    """The fields of the nodes and of their statistics, and (nodes, outputs) values."""

def shapley_values(bag: Bag, features: _Features, threads: int) -> NDArray[np.float64]: ...
def shapley_base_values(bag: Bag) -> NDArray[np.float64]: ...
def apply(bag: Bag, features: _Features, threads: int) -> NDArray[np.uint32]: ...
def decision_paths(bag: Bag, leaves: ArrayLike) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The nodes passed, where each row's start, and where each member's numbers start."""

# Bags

class Blend:
    voting: str
    link: str
    weights: _Floats
    intercept: _Floats
    floor: float
    def __init__(
        self,
        *,
        voting: str = "soft",
        link: str = "average",
        weights: ArrayLike | None = None,
        intercept: ArrayLike | None = None,
        floor: float = ...,
    ) -> None: ...
    def apply_link(self, sums: _Floats) -> _Floats:
        """Turn (n_rows, n_outputs) weighted sums into estimates, by the sum or softmax link."""

class BlendSums:
    """Blends members' outputs as they come. Add them from one thread, in the members' order."""

    def __init__(
        self, blend: Blend, n_members: int, n_rows: int, n_outputs: int, classify: bool
    ) -> None: ...
    def add(self, first_member: int, outputs: ArrayLike, rows: ArrayLike | None = None) -> None:
        """Add (n_rows, n_members[, n_outputs]) outputs, for all rows or for those listed."""
    def keep_squares(self) -> None:
        """Make `deviations` possible. Call it before adding."""
    def deviations(self) -> _Floats: ...
    def scores(self) -> _Floats: ...
    def probabilities(self) -> _Floats: ...
    def means(self) -> _Floats:
        """Each row's average over the members added to it, or NaN."""

class Bag:
    size: int
    n_columns: int
    n_classes: int
    first_member: int
    data_fingerprint: int
    learner_name: str
    learner_parameters: dict[str, _Value]
    plan: SamplingPlan
    schema: Schema
    blend: Blend
    metadata_texts: dict[str, str]
    metadata_arrays: dict[str, _Floats]
    def with_blend(self, blend: Blend) -> Bag: ...
    def with_metadata(self, texts: Mapping[str, str], arrays: Mapping[str, ArrayLike]) -> Bag: ...
    def with_plan(self, plan: SamplingPlan) -> Bag: ...
    def extract(self, member: int) -> Bag: ...
    def predict_classes(self, features: _Features, threads: int) -> _Codes: ...
    def predict_values(self, features: _Features, threads: int) -> _Floats: ...
    def predict_probabilities(self, features: _Features, threads: int) -> _Floats: ...
    def predict_scores(self, features: _Features, threads: int) -> _Floats: ...
    def member_votes(self, features: _Features, threads: int) -> _Codes: ...
    def member_outputs(self, features: _Features, threads: int) -> _Floats: ...
    def out_of_bag(self, features: _Features, threads: int) -> _Floats: ...
    def feature_importances(self) -> _Floats: ...

def fit_bag(
    data: Dataset,
    learner: Learner,
    *,
    members: int,
    seed: int,
    sampling: Sampling = ...,
    voting: str = "soft",
    first_member: int = 0,
    keep_targets: bool = False,
    threads: int = 0,
    on_progress: Callable[[int], object] | None = None,
) -> Bag: ...
def fit_alone(data: Dataset, learner: Learner, seed: int, threads: int) -> Bag: ...
def keeps_targets(bag: Bag) -> bool: ...
def predict_quantiles(
    bag: Bag, features: Any, threads: int, quantiles: Sequence[float]
) -> NDArray[np.float64]: ...
def join(parts: Sequence[Bag]) -> Bag: ...
def save(outputs: Sequence[Bag], path: str | PathLike[str]) -> None: ...
def load(path: str | PathLike[str]) -> list[Bag]: ...

# Diagnostics

def ambiguity(bag: Bag, data: Dataset, threads: int) -> tuple[_Floats, _Floats, _Floats]:
    """Each row's member error, spread and ensemble error."""

def ambiguity_of_outputs(
    members: Iterable[tuple[_Floats, _Floats]], targets: _Floats
) -> tuple[_Floats, _Floats, _Floats]:
    """The same, from each member's weight per row and its outputs, shaped as the 2-D targets."""

def out_of_bag_curve(
    bag: Bag, training: Dataset, loss: str, threads: int
) -> tuple[_Floats, _Floats]:
    """After each member: the error, and the share of the weight that it covers."""

def out_of_bag_importance(
    bag: Bag, training: Dataset, repeats: int, seed: int, loss: str, threads: int
) -> tuple[_Floats, _Floats, int]:
    """Each column's mean and standard deviation over members, and how many members counted."""

def importance_shuffle(rows: int, seed: int, member: int, repeat: int) -> NDArray[np.uint32]: ...
def check_training_fingerprint(trained: int, found: int) -> None: ...
def member_spread(bag: Bag, features: _Features, threads: int) -> _Floats:
    """(2, n_rows): the members' means and standard deviations."""

def out_of_bag_spread(bag: Bag, features: _Features, threads: int) -> _Floats: ...

class PredictionIntervals:
    def __init__(
        self, plan: SamplingPlan, targets: _Floats, means: _Floats, deviations: _Floats
    ) -> None: ...
    def ends(self, means: _Floats, deviations: _Floats, level: float) -> _Floats: ...

# Reductions

def sign_vote(votes: NDArray[Any], weights: NDArray[Any] | None, threads: int) -> NDArray[Any]: ...
def plurality_vote(
    labels: NDArray[Any], weights: NDArray[Any] | None, threads: int
) -> NDArray[Any]: ...
def weighted_mean(values: NDArray[Any], weights: NDArray[Any] | None, threads: int) -> _Floats: ...
def weighted_sum(values: NDArray[Any], weights: NDArray[Any] | None, threads: int) -> _Floats:
    """Σ weight × value over axis 1 of a 2-D or 3-D array. Weights may be negative."""

def vote_totals(
    codes: NDArray[np.integer[Any]], n_classes: int, weights: NDArray[Any] | None, threads: int
) -> _Floats:
    """(rows, classes) total weight of the members that vote for each. Weights may be negative."""

# Blending rules

def fold_grams(
    values: _Features,
    scale: float,
    basis: ArrayLike,
    lines: ArrayLike,
    weights: ArrayLike,
    folds: ArrayLike,
    n_folds: int,
    threads: int,
) -> _Floats:
    """Each fold's weighted Gram matrix of the columns [scale × values − basis @ lines, basis]."""

class BlendTerms:
    def __init__(self, bag: Bag) -> None: ...
    def leaf_amounts(self, member: int) -> tuple[float, NDArray[np.float64]]: ...

def tree_splits(bag: Bag, member: int) -> dict[str, NDArray[Any]]: ...
