"""What all native learners share. A learner alone is a bag of one."""

from abc import ABCMeta, abstractmethod
from collections.abc import Mapping
from functools import cache
from inspect import signature
from typing import Any, Self

from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin

from bagblend import _core
from bagblend._dask import in_memory, per_partition
from bagblend._estimator import Estimator
from bagblend._execution import RandomState, native_threads, resolve_seed
from bagblend._native import NativeModel, make_datasets


@cache
def _parameter_names(learner: Any) -> tuple[str, ...]:
    return tuple(signature(learner).parameters)


class NativeLearner(Estimator, metaclass=ABCMeta):
    """An estimator that the core trains."""

    random_state: RandomState
    _takes_categories = False

    @abstractmethod
    def _core_learner(self, classes: NDArray[Any] | None = None) -> _core.Learner:
        """Check the parameters and return them as the core takes them, for these labels."""

    def _restore_parameters(self, saved: Mapping[str, Any], classes: NDArray[Any] | None) -> None:
        """Take the parameters that a model file records."""
        known = _parameter_names(type(self))
        self.set_params(**{name: saved[name] for name in saved if name in known})

    @in_memory
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on all rows.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The features. Stumps and trees also take gaps, and text or categories in a frame.
        y : array-like of shape (n_rows,)
            The labels or targets.
        sample_weight : array-like of shape (n_rows,), optional
            Real weights, none negative. Rows of weight zero are dropped.

        Returns
        -------
        self

        Examples
        --------
        >>> import bagblend as bb
        >>> bb.StumpClassifier().fit([[0], [1]], ["no", "yes"]).classes_.tolist()
        ['no', 'yes']
        """
        with self._all_or_nothing():
            data = self._check_training_data(self._check_table(X, reset=True), y, sample_weight)
            learner = self._core_learner(data.classes)
            [dataset] = make_datasets(data, self)
            seed = resolve_seed(self.random_state)
            bag = _core.fit_alone(dataset, learner, seed, native_threads(None))
            self._set_model(NativeModel(bag), data.classes)
        return self

    @per_partition
    def predict(self, X: Any) -> NDArray[Any]:
        """Predict a label or a target for each row.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The features, with the columns of training.

        Returns
        -------
        ndarray of shape (n_rows,)

        Examples
        --------
        >>> import bagblend as bb
        >>> bb.StumpRegressor().fit([[0], [1]], [2.0, 4.0]).predict([[5]])
        array([4.])
        """
        if isinstance(self, ClassifierMixin):
            codes = self._run(self._bag.predict_classes, X)
            labels: NDArray[Any] = self.classes_.take(codes)
            return labels
        return self._run(self._bag.predict_values, X)

    @property
    def _bag(self) -> _core.Bag:
        bag: _core.Bag = self._fitted_model().bag
        return bag

    def _run(self, method: Any, X: Any) -> NDArray[Any]:
        model: NativeModel = self._model
        return model.run(method, self._check_table(X))

    def _unfitted_copy(self) -> Self:
        """Do as ``clone`` does, many times faster; the parameters are plain values."""
        return type(self)(**{name: getattr(self, name) for name in _parameter_names(type(self))})

    def _adopt(self, model: NativeModel, classes: NDArray[Any] | None) -> Self:
        """Become the one member of ``model``."""
        self._restore_inputs(model.bag)
        self._set_model(model, classes)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
