"""The two-level protocol, for classes and numbers alike."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Bunch, get_tags
from sklearn.utils.validation import check_is_fitted

from bagblend._bagging.held_out import is_training_data
from bagblend._blending import report
from bagblend._blending.held_out import HeldOutTargets
from bagblend._blending.members import FittedMember, FittedMembers, Model, Response, name_in_errors
from bagblend._blending.named import NamedMembers
from bagblend._blending.splits import Split, make_splits, weighted_rows
from bagblend._blending.training import MemberPlan, Settings, Trainer, is_pairwise
from bagblend._blending.warm_start import History
from bagblend._dask import in_memory, per_partition
from bagblend._execution import RandomState, native_threads, resolve_seed
from bagblend._inputs import take_rows
from bagblend._inputs.training import TrainingData
from bagblend._parameters import check_flag, is_integer
from bagblend._scoring import Metric, Scoring, check_scoring, reads_features
from bagblend.rules import Rule, Weighted
from bagblend.rules._held_out import HeldOut
from bagblend.rules._metrics import check_rule_scoring
from bagblend.rules._outputs import Floats, Outputs
from bagblend.rules._resolve import resolve_rule


class Blender(TransformerMixin, NamedMembers):
    """The base of `BlendingClassifier` and `BlendingRegressor`."""

    cv: Any
    refit: bool
    scoring: Scoring | None
    warm_start: bool
    n_jobs: int | None
    random_state: RandomState
    verbose: int
    _model: FittedMembers
    _history: History | None = None

    @in_memory
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, **fit_params: Any
    ) -> Self:
        """Train the members, and learn the rule from their predictions on held-out rows.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
            Members get their rows in the same kind of container.
        y : array-like of shape (n_rows,)
        sample_weight : array-like of shape (n_rows,), optional
            Goes to the members and to the rule. Rows of weight zero are dropped.
        groups : array-like of shape (n_rows,), optional
            A number or fraction for ``cv`` keeps each group whole; a splitter is given them.
        **fit_params
            ``name__x`` goes to that member's ``fit``, and a plain ``x`` to every member's. Under
            metadata routing, each member gets what it requests, weights included.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            estimators = self._checked_members()
            rule = self._checked_rule(estimators)
            native_threads(self.n_jobs)
            table = self._check_table(X, reset=True, documents=True)
            data = self._check_training_data(table, y, sample_weight, groups)
            prefit = self._is_prefit()
            if prefit:
                _require_fitted(estimators, fit_params)
                data = self._with_classes_of(estimators, data)
            if rule._learns:
                _require_new_rows(estimators, data, y, prefit=prefit)
            responses = self._responses(estimators)
            self._metric = self._checked_metric(rule, data, hard="votes" in responses.values())
            if prefit:
                members, held_out = _adopt(estimators, responses, data)
                self._history = None
            else:
                params = self._fit_params_by_member(fit_params, groups)
                members, held_out = self._train(estimators, responses, params, data, groups, rule)
            self._set_members(FittedMembers(members, data.classes), held_out)
            self._learn_rule(rule, table)
        return self

    @property
    def oof_predictions_(self) -> NDArray[Any]:
        """The members' predictions for the rows ``oof_rows_``."""
        return self._shown(self._fitted_model().held_out(self.n_jobs))

    @property
    def oof_blend_(self) -> Floats:
        """The blend's estimates for the rows ``oof_rows_``, each by a rule fitted without it."""
        self._fitted_model()
        if self._cross_fitted is not None:
            return self._cross_fitted.estimates
        return report.cross_fit(self.rule_, self._held_out_rows())

    @per_partition
    def predict(self, X: Any) -> NDArray[Any]:
        """Return the blend's prediction for each row: (n_rows,)."""
        estimate = self._estimate(X)
        return self.rule_._decide(estimate)

    @per_partition
    def transform(self, X: Any) -> Floats:
        """Return the members' predictions as the columns of one table.

        For the training rows, whose targets the members have seen, use ``oof_predictions_``.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows, n_members), or (n_rows, n_members * n_classes)
            Numbers, probabilities of the second of two classes, or votes as positions in
            ``classes_``. With more classes, each member has a column of probabilities for each.
        """
        members = self._fitted_model()
        return _as_columns(members.predict(self._check_table(X, documents=True), self.n_jobs))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Name the columns of `transform`, as scikit-learn's stacking does.

        Parameters
        ----------
        input_features : array-like of str, optional
            Ignored, since the names are the members'.

        Returns
        -------
        ndarray of str
            Such as "blendingclassifier_forest", followed by a class's position if there are many.
        """
        fitted = self._fitted_model()
        width = _as_columns(fitted.held_out(1).take(slice(0))).shape[1] // len(fitted.members)
        prefix, suffixes = type(self).__name__.lower(), range(width) if width > 1 else [""]
        names = [f"{prefix}_{member.name}{end}" for member in fitted.members for end in suffixes]
        return np.array(names, dtype=object)

    def blend_score(self) -> float:
        """Return a score for the blend that is comparable with ``member_scores_``.

        The rule is fitted again on parts of the held-out rows and scored on the rest, so no row
        is scored by a rule that learned from it. NaN if no rows were held out.
        """
        self._fitted_model()
        found = self._cross_fitted
        return (found or report.assess(self.rule_, self._held_out_rows(), self._metric)).score

    def summary(self) -> None:
        """Print each member's validation score and weight, and then `blend_score`."""
        print(report.as_text(self._table()))

    def _table(self) -> report.Table:
        names = [member.name for member in self._fitted_model().members]
        scores = np.append(self.member_scores_, self.blend_score())
        return report.tabulate(names, self._metric.name, scores, self.weights_, self.rule_)

    def _html_repr(self) -> str:
        """Put the table of `summary` above the diagram that scikit-learn shows in a notebook."""
        table = report.as_html(self._table()) if self.__sklearn_is_fitted__() else ""
        return table + str(super()._html_repr())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        if self.estimators is None:
            tags.input_tags.allow_nan = tags.input_tags.sparse = True
            return tags
        members = self._kept().values()
        inputs = [get_tags(m).input_tags for m in members if hasattr(m, "__sklearn_tags__")]
        tags.input_tags.allow_nan = all(accepted.allow_nan for accepted in inputs)
        tags.input_tags.sparse = all(accepted.sparse for accepted in inputs)
        tags.input_tags.pairwise = not self._is_prefit() and any(map(is_pairwise, members))
        return tags

    def _responses(self, estimators: dict[str, Any]) -> dict[str, Response]:
        """Check that the members suit this blender, and say what to ask each for."""
        raise NotImplementedError

    def _with_classes_of(self, members: dict[str, Any], data: TrainingData) -> TrainingData:
        """Return the data with any classes that only the fitted members know."""
        return data

    def _is_prefit(self) -> bool:
        return isinstance(self.cv, str) and self.cv == "prefit"

    def _checked_rule(self, members: dict[str, Any]) -> Rule:
        rule, listed = resolve_rule(self.rule), list(self._named())
        if isinstance(rule, Weighted) and len(members) < len(listed) == np.size(rule.weights):
            # As in scikit-learn's voting, a dropped member may keep its place among the weights.
            rule = Weighted(np.asarray(rule.weights)[[name in members for name in listed]])
        if rule.get_params(deep=False).get("scoring", "has none") is None:
            rule.set_params(scoring=self.scoring)
        rule._check_parameters(len(members))
        return rule

    def _checked_metric(self, rule: Rule, data: TrainingData, *, hard: bool) -> Metric:
        """Return the metric of the reports, and try the rule's own too."""
        scoring = (
            report.default_scoring(data.classes, hard) if self.scoring is None else self.scoring
        )
        metric = check_scoring(scoring, data.y, data.classes, data.weights, data.table)
        if rule._scoring is not None and rule._scoring is not self.scoring:
            check_rule_scoring(
                rule._scoring, data.y, data.y, data.classes, data.weights, data.table
            )
        return metric

    def _train(
        self,
        estimators: dict[str, Any],
        responses: dict[str, Response],
        params: dict[str, dict[str, Any]],
        data: TrainingData,
        groups: Any,
        rule: Rule,
    ) -> tuple[list[FittedMember], HeldOutTargets]:
        earlier = self._history if check_flag("warm_start", self.warm_start) else None
        if earlier and not is_integer(self.random_state):
            seed = earlier.seed
        else:
            seed = resolve_seed(self.random_state)
        settings = Settings(
            seed, check_flag("refit", self.refit), is_integer(self.cv), rule._learns
        )
        plans = [
            MemberPlan.of(name, estimator, responses[name], params[name], settings)
            for name, estimator in estimators.items()
        ]
        needs_splits = any(plan.held_out for plan in plans)
        splits = make_splits(self.cv, data, groups, seed) if needs_splits else []
        history = History.start(seed, data, splits, earlier)
        trainer = Trainer(data, splits)
        trained = trainer.train(history.to_train(plans), self.n_jobs, self.verbose)
        self._history = history.after(plans, trained)
        members = [own.member for own in self._history.members.values()]
        if not rule._learns:
            members, splits = [replace(member, held_out=None) for member in members], []
        return members, HeldOutTargets.of(splits, data)

    def _set_members(self, fitted: FittedMembers, held_out: HeldOutTargets) -> None:
        self._set_model(fitted, fitted.classes)
        self._held_out, self.oof_rows_ = held_out, held_out.positions
        found = {}
        for member in fitted.members:
            own = [model.estimator for model in member.models]
            found[member.name] = own[0] if len(own) == 1 else own
        self.estimators_ = list(found.values())
        self.named_estimators_ = Bunch(**{name: found.get(name, "drop") for name in self._named()})

    def _learn_rule(self, rule: Rule, table: Any) -> None:
        needs_features = rule._learns_from_features or reads_features(self.scoring)
        rows = self._held_out_rows(take_rows(table, self.oof_rows_) if needs_features else None)
        self.rule_ = rule._fit_checked(rows)
        if self._model.classes is None and hasattr(rule, "classes_"):
            raise ValueError(f"BlendingRegressor needs a regressor in {rule!r}.")
        self.weights_ = rule.weights_
        self.member_scores_ = report.member_scores(rows, self._metric)
        # Scoring the blend waits until it is asked for, unless that would mean keeping X.
        self._cross_fitted = report.assess(rule, rows, self._metric) if needs_features else None

    def _held_out_rows(self, X: Any = None) -> HeldOut:
        outputs = self._model.held_out(self.n_jobs)
        return self._held_out.with_outputs(outputs, self._model.classes, X)

    def _shown(self, outputs: Outputs) -> NDArray[Any]:
        """Return outputs as the user reads them."""
        return outputs.values

    def _member_outputs(self, X: Any) -> NDArray[Any]:
        members = self._fitted_model()
        return self._shown(members.predict(self._check_table(X, documents=True), self.n_jobs))

    def _estimate(self, X: Any) -> Floats:
        members = self._fitted_model()
        table = self._check_table(X, documents=True)
        outputs = members.predict(table, self.n_jobs, self.rule_._needed_members())
        return self.rule_._estimate(outputs, table if self.rule_._uses_features else None)


def _as_columns(outputs: Outputs) -> Floats:
    values = np.asarray(outputs.values, dtype=np.float64)
    if values.ndim == 2:
        return values
    n_rows, n_members, n_classes = values.shape
    return values[:, :, 1] if n_classes == 2 else values.reshape(n_rows, n_members * n_classes)


def _require_fitted(estimators: dict[str, Any], fit_params: dict[str, Any]) -> None:
    if fit_params:
        raise ValueError(f"cv='prefit' fits no member, so drop {list(fit_params)}.")
    for name, estimator in estimators.items():
        try:
            if hasattr(estimator, "__sklearn_tags__"):
                check_is_fitted(estimator)
        except NotFittedError:
            raise NotFittedError(
                f"cv='prefit' needs fitted members, but {name!r} is not. Searches and "
                "cross-validation unfit it unless it is wrapped in a FrozenEstimator."
            ) from None


def _adopt(
    estimators: dict[str, Any], responses: dict[str, Response], data: TrainingData
) -> tuple[list[FittedMember], HeldOutTargets]:
    """Return the records of members that were fitted elsewhere, with every row held out."""
    held_out = HeldOutTargets.of([Split(np.arange(0), weighted_rows(data))], data)
    X, members = take_rows(data.table, held_out.positions), []
    for name, estimator in estimators.items():
        member = FittedMember(name, responses[name], [Model(estimator)])
        with name_in_errors(name):
            own = member.models[0].respond(X, member.response, data.classes)
        members.append(member.with_held_out(own, held_out.target, held_out.weights))
    return members, held_out


def _require_new_rows(members: dict[str, Any], data: TrainingData, y: Any, *, prefit: bool) -> None:
    """Refuse the rows that trained a member. Other libraries keep no trace of theirs."""
    for name, member in members.items():
        with name_in_errors(name):
            fitted = prefit or isinstance(member, FrozenEstimator)
            if fitted and is_training_data(member, data.table, y, data.weights):
                raise ValueError(
                    "It was trained on these rows, so the rule would favour it for "
                    "memorising them. Pass other rows, or let the blender train it."
                )
