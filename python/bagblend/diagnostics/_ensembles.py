"""Reads bags, blenders and the rows that they are judged on."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from bagblend import _core
from bagblend._bagging.base import Bagging
from bagblend._bagging.members import FittedMembers
from bagblend._blending.base import Blender
from bagblend._inputs import check_targets, count_rows, encode_labels, label_codes
from bagblend._members import one_hot
from bagblend._native import NativeModel

Floats = NDArray[np.float64]
#: The members that are examined here, one at a time, and not in the core.
OneAtATime = FittedMembers


def check_ensemble(ensemble: Any, X: Any) -> Any:
    """Require a fitted bag or blender, and return ``X`` as a table that it takes."""
    if not isinstance(ensemble, Bagging | Blender):
        raise TypeError(
            f"Expected a bag or a blender of bagblend, not {type(ensemble).__name__}. Fitted "
            "members of any library become one in a blender with cv='prefit'."
        )
    check_is_fitted(ensemble)
    return ensemble._check_table(X, documents=native_members(ensemble) is None)


def native_members(ensemble: Any) -> NativeModel | None:
    """Return the members of a fitted ensemble if the core runs them."""
    bag = ensemble._members.native_bag if isinstance(ensemble, Bagging) else None
    return None if bag is None else NativeModel(bag)


def read_answers(ensemble: Any, table: Any, y: Any, weights: Floats | None) -> NDArray[Any]:
    """Return ``y`` as positions in the ensemble's classes, or as its regression targets."""
    if not is_classifier(ensemble):
        return check_targets(y, count_rows(table), weights, multi_output=True)
    labels, codes = encode_labels(y, count_rows(table), weights)
    return label_codes(labels, ensemble.classes_)[codes]


def native_dataset(members: NativeModel, table: Any, answers: NDArray[Any]) -> _core.Dataset:
    """Return rows and their answers as the core takes them."""
    if members.bag.n_classes:
        return _core.Dataset(members.features(table), labels=answers)
    require_like(answers, (len(answers),))
    return _core.Dataset(members.features(table), targets=answers)


def require_like(targets: NDArray[Any], predicted_shape: tuple[int, ...]) -> None:
    """Refuse targets with another number of outputs than the predictions have."""
    if targets.shape != predicted_shape:
        raise ValueError(
            f"y has shape {targets.shape}, but the predictions have shape {predicted_shape}."
        )


def each_estimate(ensemble: Any, table: Any) -> Iterator[Floats]:
    """Yield what each member adds to an average: its targets, or (n_rows, n_classes) shares.

    A bag's members run only as they are asked for.
    """
    if isinstance(ensemble, Bagging):
        members = ensemble._members
        prepared = members.prepare(table)
        for index in range(len(members)):
            yield members.member_predictor(index, ensemble.n_jobs)(prepared)
    else:
        for output in ensemble.predict_members(table).swapaxes(0, 1):
            if is_classifier(ensemble) and output.ndim == 1:
                yield one_hot(label_codes(output, ensemble.classes_), len(ensemble.classes_))
            else:
                yield np.asarray(output, dtype=np.float64)


def squared_lengths(differences: Floats) -> Floats:
    """Return each row's squared length: summed over classes or outputs, if there are any."""
    return np.asarray(np.square(differences).reshape(len(differences), -1).sum(axis=1))


def column_names(ensemble: Any) -> list[str]:
    """Return the columns' names, or scikit-learn's stand-ins for them."""
    numbered = [f"x{column}" for column in range(ensemble.n_features_in_)]
    return list(getattr(ensemble, "feature_names_in_", numbered))
