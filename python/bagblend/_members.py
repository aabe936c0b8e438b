"""Clones, fits and queries other libraries' estimators, for bags and blenders alike."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from bagblend._estimator import Estimator
from bagblend._inputs import as_table, count_rows, label_codes, take_rows
from bagblend._numbered_labels import NumberedLabels, needs_numbering


def routing_enabled() -> bool:
    """Tell whether scikit-learn's metadata routing is switched on."""
    return bool(get_config()["enable_metadata_routing"])


def seeded_clone(estimator: Any, seed: int, *, keep_own_seeds: bool = False) -> Any:
    """Clone ``estimator``, giving it and each estimator inside it a seed derived from ``seed``.

    With ``keep_own_seeds``, a ``random_state`` that the user has set stays.
    """
    return clone_with_seeds(estimator, seed_names(estimator, keep_own_seeds), seed)


def seed_names(estimator: Any, keep_own_seeds: bool = False) -> list[str]:
    """Return the ``random_state`` parameters that `seeded_clone` sets."""
    return sorted(
        name
        for name, value in estimator.get_params(deep=True).items()
        if name.rpartition("__")[2] == "random_state" and not (keep_own_seeds and value is not None)
    )


def clone_with_seeds(estimator: Any, names: list[str], seed: int) -> Any:
    """Clone ``estimator``, deriving each of the parameters ``names`` from ``seed``."""
    member = clone(estimator)
    if names:
        # 31 bits, since some libraries keep the seed in a C int.
        seeds = np.random.SeedSequence(seed).generate_state(len(names)) >> 1
        member.set_params(**dict(zip(names, seeds.tolist(), strict=True)))
    return member


def weight_parameter(estimator: Any) -> str | None:
    """Return the keyword by which ``estimator.fit`` takes sample weights, or None."""
    if routing_enabled():
        requested = get_routing_for_object(estimator).consumes("fit", ["sample_weight"])
        return "sample_weight" if requested else None
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = weight_parameter(last)
        return inner and f"{name}__{inner}"
    if isinstance(estimator, GridSearchCV | RandomizedSearchCV):
        return None if _swaps_estimators(estimator) else weight_parameter(estimator.estimator)
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def take_params(
    params: Mapping[str, Any], rows: NDArray[np.integer[Any]] | slice, n_rows: int
) -> dict[str, Any]:
    """Take ``rows`` of each parameter that has an entry a row; the others pass unchanged."""
    return {
        name: take_rows(as_table(value), rows) if _has_rows(value, n_rows) else value
        for name, value in params.items()
    }


def fit_member(
    member: Any,
    X: Any,
    y: NDArray[Any],
    *,
    classify: bool,
    sample_weight: NDArray[np.float64] | None = None,
    groups: NDArray[np.int32] | None = None,
    params: Mapping[str, Any] | None = None,
) -> Any:
    """Fit ``member`` and return it, or a constant classifier if ``y`` has a single class.

    ``sample_weight`` and unprefixed ``params`` go to a pipeline's last step. With metadata routing
    on, pass ``params`` already routed. Weights for a member that cannot take them are an error.
    With routing off, ``groups`` reach bagblend's own ensembles, whose samples would otherwise leak.
    """
    if classify and (y == y[0]).all():
        return DummyClassifier(strategy="prior").fit(X, y)
    keywords = {_addressed(member, name): value for name, value in (params or {}).items()}
    if groups is not None and not routing_enabled() and _keeps_groups_whole(member):
        keywords.setdefault(_addressed(member, "groups"), groups)
    if sample_weight is not None:
        keyword = weight_parameter(member)
        if keyword is None:
            remedy = (
                "Call set_fit_request(sample_weight=True) on it"
                if routing_enabled()
                else "Use a member that does"
            )
            raise ValueError(
                f"{type(member).__name__} does not take sample_weight. "
                f"{remedy}, or fit without weights. A bag hands its members their draw counts as "
                "weights, unless bootstrap=False."
            )
        keywords[keyword] = sample_weight
    if classify and needs_numbering(member, y):
        member = NumberedLabels(member)
    member.fit(X, y, **keywords)
    return member


def predict_values(member: Any, X: Any, **params: Any) -> NDArray[np.float64]:
    """Return a regressor's predictions: (n_rows,), or (n_rows, n_outputs) for several outputs."""
    values = np.asarray(member.predict(X, **params), dtype=np.float64)
    return values[:, 0] if values.ndim == 2 and values.shape[1] == 1 else values


def predict_votes(member: Any, X: Any, classes: NDArray[Any], **params: Any) -> NDArray[np.int32]:
    """Return a classifier's predictions as positions in ``classes``: (n_rows,)."""
    return label_codes(member.predict(X, **params), classes)


def predict_probabilities(
    member: Any, X: Any, classes: NDArray[Any], **params: Any
) -> NDArray[np.float64]:
    """Return (n_rows, n_classes) in the order of ``classes``, 0 where the member lacks a class.

    A member without ``predict_proba`` gives 1 to the class that it predicts.
    """
    if not hasattr(member, "predict_proba"):
        return one_hot(predict_votes(member, X, classes, **params), len(classes))
    own = np.asarray(member.predict_proba(X, **params), dtype=np.float64)
    if np.array_equal(member.classes_, classes):
        return own
    aligned = np.zeros((len(own), len(classes)))
    aligned[:, label_codes(member.classes_, classes)] = own
    return aligned


def one_hot(codes: NDArray[np.integer[Any]], n_classes: int) -> NDArray[np.float64]:
    """Return ``codes`` with a last axis of ``n_classes`` zeros and ones."""
    return np.asarray(codes[..., np.newaxis] == np.arange(n_classes), dtype=np.float64)


def _addressed(estimator: Any, name: str) -> str:
    if isinstance(estimator, Pipeline) and "__" not in name and not routing_enabled():
        step, last = estimator.steps[-1]
        return f"{step}__{_addressed(last, name)}"
    return name


def _keeps_groups_whole(estimator: Any) -> bool:
    if isinstance(estimator, Pipeline):
        return _keeps_groups_whole(estimator.steps[-1][1])
    return isinstance(estimator, Estimator) and estimator._takes_groups()


def _has_rows(value: Any, n_rows: int) -> bool:
    has_length = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
    return has_length and count_rows(value) == n_rows


def _swaps_estimators(search: Any) -> bool:
    """Tell whether a search tries other estimators, which might not all take weights."""
    grids = search.param_grid if isinstance(search, GridSearchCV) else search.param_distributions
    return any(
        hasattr(choice, "predict")
        for grid in ([grids] if isinstance(grids, Mapping) else grids)
        for choices in grid.values()
        if isinstance(choices, list | tuple)
        for choice in choices
    )
