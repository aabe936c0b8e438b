"""All of a bag that is not about labels."""

from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import process_routing

from bagblend import _core
from bagblend._bagging.held_out import require_held_out
from bagblend._bagging.members import FitRequest, FittedMembers, LazySequence
from bagblend._bagging.model_file import Metadata, with_metadata
from bagblend._bagging.native_bags import NativeMembers
from bagblend._bagging.other_members import OtherMembers
from bagblend._bagging.out_of_bag import OutOfBag, check_oob_score, score_out_of_bag
from bagblend._bagging.routing import asks_for_groups, make_router
from bagblend._bagging.sampling import Blocks, SamplingParameters, takes_every_row
from bagblend._bagging.warm_start import check_warm_start
from bagblend._dask import in_memory, on_samples
from bagblend._execution import RandomState, native_threads, progress_bar, resolve_seed
from bagblend._explanation import Explainable
from bagblend._inputs.training import TrainingData
from bagblend._learners import is_native
from bagblend._learners.tree_arrays import paths_to
from bagblend._members import routing_enabled
from bagblend._parameters import check_count, check_flag, is_integer
from bagblend._scoring import Scoring
from bagblend.rules import Rule
from bagblend.rules._outputs import Outputs
from bagblend.rules._resolve import learn_blend


class Bagging(Explainable, metaclass=ABCMeta):
    """The base of `BaggingClassifier` and `BaggingRegressor`.

    A subclass with other parameters overrides `_member_estimator` and `_sampling_parameters`.
    """

    # As in scikit-learn's bagging, routed weights arrive unasked and routed groups do not.
    __metadata_request__fit: ClassVar = {"sample_weight": True, "groups": False}

    estimator_: Any

    _default_estimator: ClassVar[type]
    #: The attribute that holds the out-of-bag estimates.
    _oob_attribute: ClassVar[str]
    #: Whether a model file should open as a forest with scikit-learn's parameters.
    _is_forest: ClassVar[bool] = False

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
        oob_score: bool | Scoring = False,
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

    @on_samples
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
            Other libraries' members get their rows in the same kind of container. Given a Dask
            array or DataFrame, the members train on samples of ``max_samples`` rows of it.
        y : array-like of shape (n_rows,), or (n_rows, n_outputs) for regression
            Labels or targets.
        sample_weight : array-like of shape (n_rows,), optional
            Each row's chance of being drawn; without replacement, the members' own weights.
            Rows of weight zero are dropped.
        groups : array-like of shape (n_rows,), optional
            Whole groups are drawn, and ``max_samples`` counts groups.
        **fit_params
            For the members' ``fit``. Those with an entry per row are sampled with the rows, and
            those that refer to columns are cut to each member's.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._fit(X, y, sample_weight, groups, fit_params)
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
            Their labels or targets.
        rule : {"linear", "greedy", "best", "uniform"} or rule, default="linear"
            Any rule of `bagblend.rules` that gives each member one weight. "linear" is
            ``Linear(fit_intercept=True)``, since weak members need the intercept.
        sample_weight : array-like of shape (n_rows,), optional
            How much each row counts in the rule's loss.
        groups : array-like of shape (n_rows,), optional
            Rows of one group stay together when the rule cross-validates its penalty.

        Returns
        -------
        self

        Examples
        --------
        >>> import bagblend as bb
        >>> from sklearn.datasets import load_diabetes
        >>> X, y = load_diabetes(return_X_y=True)
        >>> bag = bb.BaggingRegressor(bb.StumpRegressor(), max_features=1, random_state=0)
        >>> uniform = bag.fit(X[:200], y[:200]).score(X[350:], y[350:])
        >>> bag.fit_weights(X[200:350], y[200:350]).score(X[350:], y[350:]) > uniform
        True
        """
        table = self._check_table(X_val, documents=self._members.takes_documents)
        require_held_out(self, table, y_val, sample_weight, rule)
        outputs = self._member_outputs(table)
        blend = learn_blend(rule, outputs, y_val, sample_weight, groups)
        self._model = self._members.with_blend(blend)
        return self

    @in_memory
    def apply(self, X: Any) -> NDArray[np.intp]:
        """Return the leaf that each row reaches in each native stump or tree.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The rows to place.

        Returns
        -------
        ndarray of shape (n_rows, n_members) or (n_rows, n_members, n_outputs)
            Nodes of the members' ``tree_``.

        Examples
        --------
        >>> import bagblend as bb
        >>> bag = bb.BaggingRegressor(n_estimators=3, bootstrap=False).fit([[0], [1]], [5, 7])
        >>> bag.apply([[2]]).tolist()
        [[2, 2, 2]]
        """
        return self._predict(self._members.leaves, "predict", X, {})

    def decision_path(self, X: Any) -> tuple[Any, NDArray[np.intp]]:
        """Return the nodes that each row passes in each native stump or tree.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The rows to follow.

        Returns
        -------
        paths : sparse matrix of shape (n_rows, n_nodes)
            1 for each node on a row's paths.
        starts : ndarray of shape (n_members + 1,)
            Member t's nodes are the columns from ``starts[t]`` up to ``starts[t + 1]``.

        Examples
        --------
        >>> import bagblend as bb
        >>> bag = bb.BaggingRegressor(n_estimators=2, bootstrap=False).fit([[0], [1]], [5, 7])
        >>> paths, starts = bag.decision_path([[2]])
        >>> paths.toarray().tolist(), starts.tolist()
        ([[1, 0, 1, 1, 0, 1]], [0, 3, 6])
        """
        leaves, bag = self.apply(X), self._members.native_bag
        if bag is None:
            raise ValueError("decision_path needs one output. Fit a bag for each output.")
        return paths_to(bag, leaves)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a bag of native members to a model file, for `bagblend.load` or for C++.

        Parameters
        ----------
        path : str or path
            If saving fails, a file already there stays whole.
        """
        bags = self._members.core_bags
        if not bags:
            raise ValueError(
                f"A model file holds only native members, not {type(self.estimator_).__name__}. "
                "Save this bag with pickle or skops."
            )
        metadata = Metadata(
            self.get_params(deep=False), self._classes, self._out_of_bag(), self._is_forest
        )
        _core.save(with_metadata(bags, metadata, self._input_metadata()), path)

    def set_params(self, **params: Any) -> Self:
        """Set parameters. ``estimator__x`` reaches the default tree too."""
        unset = params.get("estimator", self.estimator) is None
        if unset and any(name.startswith("estimator__") for name in params):
            params["estimator"] = self._default_estimator()
        super().set_params(**params)
        return self

    def _fit(self, X: Any, y: Any, weights: Any, groups: Any, params: Mapping[str, Any]) -> None:
        estimator = self._checked_estimator()
        kind = self._kind_of_members(estimator)
        if groups is not None and routing_enabled() and asks_for_groups(estimator):
            params = {**params, "groups": groups}
        earlier: FittedMembers | None = self.__dict__.get("_model") if self.warm_start else None
        table = self._check_table(X, reset=earlier is None, documents=kind.takes_documents)
        data = self._check_training_data(table, y, weights, groups, multi_output=True)
        scorer = check_oob_score(self.oob_score, data)
        keeps_seed = earlier is not None and not is_integer(self.random_state)
        request = FitRequest(
            self._template(estimator),
            self._data_for_members(data),
            self._sampling_parameters().to_core(data),
            self._members.plan.seed if keeps_seed else resolve_seed(self.random_state),
            range(0 if earlier is None else len(earlier), self.n_estimators),
            self._resolve_voting(estimator),
            self._route("fit", params),
            keep_targets=self._resolve_keep_targets(estimator),
        )
        if scorer and takes_every_row(request.sampling):
            raise ValueError(
                "oob_score needs rows that members leave out, but bootstrap=False gives every "
                "member every row. Set bootstrap=True."
            )
        if earlier is not None:
            same = type(earlier) is kind and earlier.can_grow(self.estimator_, estimator)
            check_warm_start(
                earlier, self._classes, request, same_estimator=same, scored=bool(scorer)
            )
        if request.members:
            with progress_bar(len(request.members), self.verbose) as on_progress:
                members = kind.train(request, earlier, self.n_jobs, on_progress)
            self._set_model(members, data.classes)
            self.estimator_ = request.estimator
        results = None
        if scorer:
            results = score_out_of_bag(self._members, data, scorer, self.n_jobs)
        self._set_out_of_bag(results)

    def _explained_bags(self) -> Sequence[_core.Bag]:
        if not self._members.core_bags:
            raise ValueError(
                "Only native stumps and trees have Shapley values, not "
                f"{type(self.estimator_).__name__}. Use bagblend.diagnostics.oob_importance, or "
                "shap's model-agnostic explainers."
            )
        return self._members.core_bags

    def _checked_estimator(self) -> Any:
        """Check the parameters that do not depend on the data, and return the estimator to bag."""
        check_count("n_estimators", self.n_estimators)
        check_flag("warm_start", self.warm_start)
        native_threads(self.n_jobs)
        estimator = self._member_estimator()
        if isinstance(estimator, type) or not hasattr(estimator, "fit"):
            raise ValueError(
                f"estimator must be an object, such as TreeClassifier(), not {estimator!r}."
            )
        task = get_tags(estimator).estimator_type
        if task in ("classifier", "regressor") and task != get_tags(self).estimator_type:
            raise ValueError(f"{type(estimator).__name__} is a {task}. Use Bagging{task.title()}.")
        return estimator

    @staticmethod
    def _kind_of_members(estimator: Any) -> type[FittedMembers]:
        return NativeMembers if is_native(estimator) else OtherMembers

    def _member_estimator(self) -> Any:
        """Return the estimator of which the members are copies."""
        return self._default_estimator() if self.estimator is None else self.estimator

    def _template(self, estimator: Any) -> Any:
        """Return `_member_estimator` as an object that the user does not hold."""
        own = estimator is not self.estimator
        return estimator if own else self._kind_of_members(estimator).template(estimator)

    def _resolve_keep_targets(self, estimator: Any) -> bool:
        """Tell whether the members are to keep their targets, for quantiles."""
        return False

    def _sampling_parameters(self) -> SamplingParameters:
        return SamplingParameters(
            self.max_samples,
            self.max_features,
            self.bootstrap,
            self.bootstrap_features,
            self.sampling,
        )

    def _data_for_members(self, data: TrainingData) -> TrainingData:
        """Return the data from which the members are drawn; ``data`` itself is what is scored."""
        return data

    def _wants_groups(self, y: NDArray[Any], groups: NDArray[np.int32]) -> bool:
        """Tell whether an ensemble that holds this bag should hand its groups on."""
        # An out-of-bag score that ignored them would be wrong, so it is better refused.
        return bool(self.oob_score) or self._sampling_parameters().can_draw_groups(y, groups)

    def _set_out_of_bag(self, results: OutOfBag | None) -> None:
        self._forget("oob_score_", self._oob_attribute, "_oob_residuals", "_oob_deviations")
        if results is not None:
            self.oob_score_ = results.score
            setattr(self, self._oob_attribute, results.estimates)
            self._oob_residuals, self._oob_deviations = results.residuals, results.deviations

    def _out_of_bag(self) -> OutOfBag | None:
        if "oob_score_" not in self.__dict__:
            return None
        residuals, deviations = map(self.__dict__.get, ("_oob_residuals", "_oob_deviations"))
        return OutOfBag(self.oob_score_, getattr(self, self._oob_attribute), residuals, deviations)

    def _member_methods(self) -> dict[str, str]:
        """Return, for each method of the bag, the method of the members that it calls."""
        return {"fit": "fit", "predict": "predict"}

    def _route(self, caller: str, params: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return the keywords for the members' method that the bag's method ``caller`` uses."""
        if not params or not routing_enabled():
            return params
        routed = process_routing(self, caller, **params)
        return dict(routed.estimator[self._member_methods()[caller]])

    @abstractmethod
    def _member_outputs(self, X: Any) -> Outputs:
        """Return what each member contributes, as a rule takes it."""

    @abstractmethod
    def _resolve_voting(self, estimator: Any) -> str:
        """Return "soft" or "hard"."""

    @property
    def _members(self) -> FittedMembers:
        members: FittedMembers = self._fitted_model()
        return members

    @property
    def _classes(self) -> NDArray[Any] | None:
        return self.__dict__.get("classes_")

    def _predict(
        self, method: Callable[..., NDArray[Any]], caller: str, X: Any, params: Mapping[str, Any]
    ) -> NDArray[Any]:
        """Run a method of the members on ``X``, for the public method ``caller``."""
        table = self._check_table(X, documents=self._model.takes_documents)
        return method(table, self.n_jobs, **self._route(caller, params))

    @property
    def estimators_(self) -> Sequence[Any]:
        """The fitted members. Member t takes the columns ``estimators_features_[t]``."""
        members = self._members
        member = partial(members.estimator, template=self.estimator_, classes=self._classes)
        return LazySequence(len(members), member)

    @property
    def estimators_samples_(self) -> Sequence[NDArray[np.int32]]:
        """Each member's rows, with their repeats, drawn again from the seed on request."""
        self._require_training_rows("estimators_samples_", AttributeError)
        return LazySequence(len(self._members), self._members.sample)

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
        if self._classes is not None:
            return learned if learned.size else np.zeros(self.n_classes_)
        return float(learned.sum())

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """The members' importances averaged by the size of their weights, of shape (n_columns,)."""
        return self._members.feature_importances()

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, index: Any) -> Any:
        return self.estimators_[index]

    def __bool__(self) -> bool:
        return True

    def get_metadata_routing(self) -> Any:
        """Return the router that says which metadata the bag and its members take."""
        return make_router(self, self._member_estimator(), self._member_methods())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._member_estimator()).input_tags
        return tags
