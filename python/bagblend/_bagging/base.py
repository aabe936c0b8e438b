"""All of a bag that is not about labels."""

from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.utils import get_tags

from bagblend import _core
from bagblend._bagging.held_out import require_held_out
from bagblend._bagging.member_set import LazySequence, MemberSet, Order
from bagblend._bagging.native_members import NativeMembers
from bagblend._bagging.notes import with_notes
from bagblend._bagging.other_members import OtherMembers
from bagblend._bagging.out_of_bag import score_out_of_bag
from bagblend._bagging.parameters import check_parameters, member_set_for
from bagblend._bagging.routing import make_router, route
from bagblend._bagging.sampling import Blocks, make_sampling
from bagblend._bagging.warm_start import check_warm_start
from bagblend._dask import in_memory
from bagblend._estimator import Estimator
from bagblend._execution import RandomState, progress_bar, resolve_seed
from bagblend._learners import PocketClassifier, is_native
from bagblend._parameters import is_integer
from bagblend.rules import Rule
from bagblend.rules._outputs import Outputs
from bagblend.rules._resolve import learn_blend


class Bagging(Estimator, metaclass=ABCMeta):
    """The base of `BaggingClassifier` and `BaggingRegressor`."""

    # As in scikit-learn's bagging, routed weights arrive unasked and routed groups do not.
    __metadata_request__fit: ClassVar = {"sample_weight": True, "groups": False}

    _default_estimator: ClassVar[type]
    #: The attribute that holds the out-of-bag estimates.
    _oob_attribute: ClassVar[str]

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 100,
        *,
        max_samples: int | float | None = None,
        max_features: int | float = 1.0,
        bootstrap: bool = True,
        bootstrap_features: bool = False,
        sampling: str | Blocks = "uniform",
        oob_score: bool | Callable[..., float] = False,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.bootstrap_features = bootstrap_features
        self.sampling = sampling
        self.oob_score = oob_score
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @in_memory
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        **fit_params: Any,
    ) -> Self:
        """Train the members. If this fails or is interrupted, the bag stays as it was.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
        y : array-like of shape (n_rows,), or (n_rows, n_outputs) for regression
        sample_weight : array-like of shape (n_rows,), optional
            Each row's chance of being drawn; without replacement, the members' own weights.
            Rows of weight zero are dropped.
        groups : array-like of shape (n_rows,), optional
            Whole groups are drawn, and ``max_samples`` counts groups.
        **fit_params
            For the members' ``fit``. Those with an entry a row are sampled with the rows.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._fit(X, y, sample_weight, groups, route(self, "fit", fit_params, groups))
        return self

    @in_memory
    def fit_weights(
        self,
        X_val: Any,
        y_val: ArrayLike,
        rule: str | Rule = "linear",
        *,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn ``estimator_weights_`` from rows that the members did not train on.

        Parameters
        ----------
        X_val : array, sparse matrix or frame of shape (n_rows, n_columns)
            The training data is refused.
        y_val : array-like of shape (n_rows,)
        rule : {"linear", "greedy", "best", "uniform"} or rule, default="linear"
            Any rule of `bagblend.rules` that gives each member one weight. "linear" is
            ``Linear(fit_intercept=True)``, since weak members need the intercept.
        sample_weight, groups : array-like of shape (n_rows,), optional
            As for the rule's ``fit``.

        Returns
        -------
        self
        """
        table = self._check_table(X_val, documents=type(self._members) is OtherMembers)
        require_held_out(self, table, y_val, sample_weight, rule)
        outputs = self._member_outputs(table)
        blend = learn_blend(rule, outputs, y_val, sample_weight, groups)
        self._model = self._members.with_blend(blend)
        return self

    def save(self, path: str | PathLike[str]) -> None:
        """Write a bag of native members to a model file, for `bagblend.load` or for C++.

        Parameters
        ----------
        path : str or path
            If saving fails, a file already there stays whole.
        """
        members = self._members
        if not isinstance(members, NativeMembers):
            native = is_native(self.estimator_)
            held = "several outputs" if native else type(self.estimator_).__name__
            raise ValueError(
                f"A model file holds only native members of one output, not {held}. "
                "Save this bag with pickle or skops."
            )
        _core.save([with_notes(self, members.bag)], path)

    def set_params(self, **params: Any) -> Self:
        """Set parameters. ``estimator__x`` reaches the default tree too."""
        unset = params.get("estimator", self.estimator) is None
        if unset and any(name.startswith("estimator__") for name in params):
            params["estimator"] = self._default_estimator()
        super().set_params(**params)
        return self

    def _fit(self, X: Any, y: Any, weights: Any, groups: Any, params: Mapping[str, Any]) -> None:
        estimator = check_parameters(self)
        earlier = self.__dict__.get("_model") if self.warm_start else None
        table = self._check_table(X, reset=earlier is None, documents=not is_native(estimator))
        data = self._check_training_data(table, y, weights, groups, multi_output=True)
        estimator = self._make_template(estimator)
        kind = member_set_for(estimator, data)
        if params and is_native(estimator):
            raise TypeError(f"{type(estimator).__name__}.fit does not take {sorted(params)}.")
        keeps_seed = earlier is not None and not is_integer(self.random_state)
        order = Order(
            estimator,
            data,
            make_sampling(self, data),
            self._model.plan.seed if keeps_seed else resolve_seed(self.random_state),
            range(0 if earlier is None else len(earlier), self.n_estimators),
            self._resolve_voting(estimator),
            params,
        )
        if earlier is not None:
            check_warm_start(self, order, kind)
        if order.members:
            with progress_bar(len(order.members), self.verbose) as on_progress:
                self._set_model(kind.train(order, earlier, self.n_jobs, on_progress), data.classes)
            self.estimator_ = estimator
        self._forget("oob_score_", self._oob_attribute, "_oob_residuals")
        if self.oob_score:
            estimates = self._members.out_of_bag(table, self.n_jobs)
            metric = self.oob_score if callable(self.oob_score) else None
            self.oob_score_ = score_out_of_bag(estimates, data, metric)
            setattr(self, self._oob_attribute, estimates)
            if data.classes is None:
                self._oob_residuals = data.y - estimates

    def _wants_groups(self, y: NDArray[Any], groups: NDArray[np.int32]) -> bool:
        """Tell whether an ensemble that holds this bag should hand its groups on."""
        if self.oob_score or self.sampling == "uniform":
            return True
        return self.sampling in ("stratified", "balanced") and len(
            set(zip(groups.tolist(), y.tolist(), strict=True))
        ) == len(np.unique(groups))

    def _estimator_or_default(self) -> Any:
        return self._default_estimator() if self.estimator is None else self.estimator

    def _make_template(self, estimator: Any) -> Any:
        """Return the unfitted estimator of which the members are copies."""
        return estimator._unfitted_copy() if is_native(estimator) else clone(estimator)

    @abstractmethod
    def _member_outputs(self, X: Any) -> Outputs:
        """Return what each member contributes, as a rule takes it."""

    @abstractmethod
    def _resolve_voting(self, estimator: Any) -> str:
        """Return "soft" or "hard"."""

    @property
    def _members(self) -> MemberSet:
        members: MemberSet = self._fitted_model()
        return members

    def _predict(self, method: Any, caller: str, X: Any, params: Mapping[str, Any]) -> NDArray[Any]:
        """Run a method of the member set on ``X``, for the public method ``caller``."""
        table = self._check_table(X, documents=type(self._model) is OtherMembers)
        routed = route(self, caller, params) if params else params
        result: NDArray[Any] = method(table, self.n_jobs, **routed)
        return result

    @property
    def estimators_(self) -> Sequence[Any]:
        """The fitted members. Member t takes the columns ``estimators_features_[t]``."""
        return self._members.estimators(self.estimator_, self.__dict__.get("classes_"))

    @property
    def estimators_samples_(self) -> Sequence[NDArray[np.int32]]:
        """Each member's rows, with their repeats, drawn again from the seed on request."""
        return LazySequence(len(self._members), self._members.plan.rows)

    @property
    def estimators_features_(self) -> Sequence[NDArray[np.intp]]:
        """Each member's columns, ascending."""
        plan = self._members.plan
        return LazySequence(len(self._members), lambda index: plan.columns(index).astype(np.intp))

    @property
    def estimator_weights_(self) -> NDArray[np.float64]:
        """The members' weights, of shape (n_members,): equal until `fit_weights` is called."""
        blend = self._members.blend
        weights = blend.weights if blend.weights.size else np.ones(len(self._members))
        return weights / weights.sum() if blend.link == "average" else weights

    @property
    def intercept_(self) -> Any:
        """What `fit_weights` adds to the weighted sum, else 0: a float, or one for each class."""
        learned = self._members.blend.intercept
        if "classes_" in self.__dict__:
            return learned if learned.size else np.zeros(self.n_classes_)
        return float(learned.sum())

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """The members' importances averaged by the size of their weights, of shape (n_columns,)."""
        members = self._members
        if isinstance(self.estimator_, PocketClassifier):
            raise AttributeError("A bag of pockets has no feature_importances_.")
        return members.feature_importances()

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, index: Any) -> Any:
        return self.estimators_[index]

    def __bool__(self) -> bool:
        return True

    def get_metadata_routing(self) -> Any:
        """Return the router that says which metadata the bag and its members take."""
        return make_router(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._estimator_or_default()).input_tags
        return tags
