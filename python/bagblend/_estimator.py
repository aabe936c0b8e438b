"""What learners and bags share: all-or-nothing fitting, and the checks of their input."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from bagblend import _core
from bagblend._dask import in_memory
from bagblend._inputs import (
    as_table,
    check_sample_weight,
    check_targets,
    count_rows,
    encode_groups,
    encode_labels,
)
from bagblend._inputs.containers import column_names, is_frame
from bagblend._inputs.numbered_columns import check_numbered_columns
from bagblend._inputs.row_sketch import RowSketch, read_sketches, write_sketches
from bagblend._inputs.training import TrainingData
from bagblend._pickling import Pickled


class Estimator(Pickled, BaseEstimator):
    """A scikit-learn estimator whose fitted model is the one attribute ``_model``."""

    _model: Any
    #: One per table that the model was trained on.
    _row_sketches: tuple[RowSketch, ...] = ()
    _fitted_on_samples = False

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__

    def _fitted_model(self) -> Any:
        try:
            return self._model
        except AttributeError:
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet. Call fit first."
            ) from None

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Put every attribute back if the block fails or is interrupted."""
        before = self.__dict__.copy()
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _forget(self, *names: str) -> None:
        for name in names:
            self.__dict__.pop(name, None)

    def _check_table(self, X: Any, *, reset: bool = False, documents: bool = False) -> Any:
        """Return ``X`` as a table, and record its columns or compare them with the record.

        With ``documents``, ``X`` may also be one-dimensional, a text or an object a row.
        """
        state = self.__dict__
        if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
            _require_few_enough(len(X))
            # The usual case skips scikit-learn's checks, which cost more than predicting a row.
            if reset:
                self._forget("feature_names_in_", "_numbered_columns_")
                self.n_features_in_ = X.shape[1]
            if X.shape[1] == state.get("n_features_in_") and "feature_names_in_" not in state:
                return X
        elif not reset and self._has_the_fitted_columns(X):
            return X
        table = as_table(X)
        _check_shape(table, documents)
        if reset:
            self._forget("n_features_in_")
        validate_data(self, table, reset=reset, skip_check_array=True)
        check_numbered_columns(self, table, "X", reset=reset)
        return table

    def _has_the_fitted_columns(self, X: Any) -> bool:
        names = self.__dict__.get("feature_names_in_")
        if names is None or not is_frame(X) or len(X) == 0:
            return False
        return bool(column_names(X) == names.tolist())

    def _check_training_data(
        self,
        table: Any,
        y: Any,
        sample_weight: Any,
        groups: Any = None,
        *,
        multi_output: bool = False,
    ) -> TrainingData:
        """Check the arguments of ``fit``, and keep a sketch by which to recognise its rows."""
        data = self._read_training_data(table, y, sample_weight, groups, multi_output=multi_output)
        sketch, grows = RowSketch.of(data), getattr(self, "warm_start", False)
        if grows:
            self._require_training_rows("warm_start")
        self._forget("_fitted_on_samples")
        earlier = self._row_sketches if grows else ()
        self._row_sketches = earlier if sketch in earlier else (*earlier, sketch)
        return data

    def _require_training_rows(self, name: str, error: type[Exception] = ValueError) -> None:
        """Refuse what needs to know which rows each member drew, if the model cannot tell."""
        if self._fitted_on_samples:
            raise error(
                f"{name} needs each member's training rows, but this bag was fitted on samples of "
                "a Dask collection, which are not kept. Fit it again on rows in memory."
            )

    def _read_training_data(
        self,
        table: Any,
        y: Any,
        sample_weight: Any,
        groups: Any = None,
        *,
        multi_output: bool = False,
    ) -> TrainingData:
        """Check what comes with the rows of a table from `_check_table`."""
        n_rows = count_rows(table)
        weights = check_sample_weight(sample_weight, n_rows)
        classes: NDArray[Any] | None = None
        checked: NDArray[Any]
        if isinstance(self, ClassifierMixin):
            classes, checked = encode_labels(y, n_rows, weights)
        else:
            checked = check_targets(y, n_rows, weights, multi_output=multi_output)
        return TrainingData(
            table,
            self.__dict__.get("n_features_in_", 1),
            list(self.__dict__.get("feature_names_in_", ())),
            classes,
            checked,
            weights,
            encode_groups(groups, n_rows),
        )

    def _set_model(self, model: Any, classes: NDArray[Any] | None) -> None:
        if classes is not None:
            self.classes_: NDArray[Any] = classes
            self.n_classes_ = len(classes)
        self._model = model

    def _input_metadata(self) -> dict[str, str]:
        """Return the texts that a model file needs for `_restore_inputs`."""
        texts = {"row_sketches": write_sketches(self._row_sketches)}
        return texts | ({"fitted_on_samples": "yes"} if self._fitted_on_samples else {})

    def _restore_inputs(self, bag: _core.Bag) -> None:
        """Record the columns and the row sketches of a model that was fitted elsewhere."""
        names, labels = bag.schema.column_names, bag.schema.column_labels
        self.n_features_in_ = bag.n_columns
        if len(set(names)) == bag.n_columns:
            self.feature_names_in_ = np.array(names, dtype=object)
        self._numbered_columns_ = labels
        self._row_sketches = read_sketches(bag.metadata_texts.get("row_sketches", "[]"))
        self._fitted_on_samples = "fitted_on_samples" in bag.metadata_texts


class Classifier(ClassifierMixin):
    """scikit-learn's mixin, whose ``score`` would otherwise load a lazy prediction whole."""

    score = in_memory(ClassifierMixin.score)


class Regressor(RegressorMixin):
    """The same for regressors."""

    score = in_memory(RegressorMixin.score)


def log_of(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the logarithms, with -inf for 0 and no warning."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def _require_few_enough(n_rows: int) -> None:
    if n_rows > _core.MAX_COUNT:
        raise ValueError(f"X has {n_rows} rows, over the limit of {_core.MAX_COUNT}. Pass fewer.")


def _check_shape(table: Any, documents: bool) -> None:
    shape = table.shape if hasattr(table, "shape") else (len(table),)
    _require_few_enough(shape[0])
    kind = getattr(getattr(table, "dtype", None), "kind", "O")
    if kind == "c":
        raise ValueError("Complex data not supported. Split it into real and imaginary columns.")
    if len(shape) != 2 and not (documents and (len(shape) > 2 or kind in "OUST")):
        raise ValueError(
            f"X must have two dimensions, rows and columns, but its shape is {shape}. Reshape your "
            "data with reshape(-1, 1) if it is one column, or reshape(1, -1) if it is one row."
        )
    for size, name in zip(shape, ("sample", "feature"), strict=False):
        if size == 0:
            raise ValueError(f"X has 0 {name}(s) (shape={shape}) while a minimum of 1 is required.")
