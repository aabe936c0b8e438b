"""Reads bags, blenders and the rows that they are scored on."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.validation import check_is_fitted

from bagblend import _core
from bagblend._bagging.base import Bagging
from bagblend._blending.base import Blender
from bagblend._inputs import check_targets, count_rows, encode_labels, label_codes
from bagblend._members import one_hot

Floats: TypeAlias = NDArray[np.float64]
Ensemble: TypeAlias = Bagging | Blender


def check_ensemble(ensemble: Ensemble, X: Any) -> Any:
    """Require a fitted bag or blender, and return ``X`` as a table that it takes."""
    if not isinstance(ensemble, Ensemble):
        raise TypeError(
            f"Expected a bag or a blender of bagblend, not {type(ensemble).__name__}. Fitted "
            "members of any library become one in a blender with cv='prefit'."
        )
    check_is_fitted(ensemble)
    documents = isinstance(ensemble, Blender) or ensemble._members.takes_documents
    return ensemble._check_table(X, documents=documents)


def read_target(
    ensemble: Ensemble, table: Any, y: ArrayLike, weights: Floats | None
) -> NDArray[Any]:
    """Return ``y`` as positions in the ensemble's classes, or as its regression targets."""
    if not is_classifier(ensemble):
        return check_targets(y, count_rows(table), weights, multi_output=True)
    labels, codes = encode_labels(y, count_rows(table), weights)
    return label_codes(labels, ensemble.classes_)[codes]


def perfect_estimate(ensemble: Ensemble, target: NDArray[Any]) -> Floats:
    """Return the targets, or probabilities that are certain of the labels."""
    return one_hot(target, len(ensemble.classes_)) if is_classifier(ensemble) else target


def core_dataset(bag: _core.Bag, features: Any, target: NDArray[Any]) -> _core.Dataset:
    """Return prepared rows and their target as the core takes them."""
    if bag.n_classes:
        return _core.Dataset(features, labels=target)
    require_like(target, (len(target),))
    return _core.Dataset(features, targets=target)


def require_like(targets: NDArray[Any], predicted_shape: tuple[int, ...]) -> None:
    """Refuse targets with another number of outputs than the predictions have."""
    if targets.shape != predicted_shape:
        raise ValueError(
            f"y has shape {targets.shape}, but the predictions have shape {predicted_shape}."
        )


def each_estimate(ensemble: Ensemble, table: Any) -> Iterator[Floats]:
    """Yield what each member adds to an average: its targets, or (n_rows, n_classes) shares.

    A bag's members run only as they are asked for.
    """
    if isinstance(ensemble, Bagging):
        members = ensemble._members
        prepared = members.prepare(table)
        for index in range(len(members)):
            yield members.member_predictor(index, ensemble.n_jobs)(prepared)
        return
    for output in ensemble.predict_members(table).swapaxes(0, 1):
        if is_classifier(ensemble) and output.ndim == 1:
            yield perfect_estimate(ensemble, label_codes(output, ensemble.classes_))
        else:
            yield np.asarray(output, dtype=np.float64)


def column_names(ensemble: BaseEstimator) -> list[str]:
    """Return the columns' names, or scikit-learn's stand-ins for them."""
    numbered = [f"x{column}" for column in range(ensemble.n_features_in_)]
    return list(getattr(ensemble, "feature_names_in_", numbered))
