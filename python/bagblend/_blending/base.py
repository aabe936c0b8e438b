"""The two-level protocol, for classes and numbers alike."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Bunch, get_tags
from sklearn.utils.validation import check_is_fitted

from bagblend._bagging.base import Bagging
from bagblend._bagging.held_out import is_training_data
from bagblend._blending import report
from bagblend._blending.named import NamedMembers
from bagblend._blending.splits import Split, make_splits, weighted_rows
from bagblend._blending.team import Reader, Team, Trainer, blaming
from bagblend._dask import in_memory, per_partition
from bagblend._execution import RandomState, native_threads, resolve_seed
from bagblend._inputs import take_rows
from bagblend._inputs.training import TrainingData
from bagblend._parameters import check_flag
from bagblend.rules import Best, Greedy, Rule
from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import Floats, Outputs, Rows
from bagblend.rules._resolve import resolve_rule
from bagblend.rules._scoring import check_optional_scoring

# With fewer splits than this, they are too coarse for the rule's own cross-validation.
_MIN_SHARED_FOLDS = 3


class Blender(NamedMembers):
    """The base of `BlendingClassifier` and `BlendingRegressor`."""

    cv: Any
    refit: bool
    scoring: Any
    n_jobs: int | None
    random_state: RandomState
    verbose: int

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
            ``name__x`` goes to that member's ``fit``, and a plain ``x`` to every member's.
        """
        with self._all_or_nothing():
            members = self._checked_members()
            rule = self._checked_rule(len(members))
            native_threads(self.n_jobs)
            table = self._check_table(X, reset=True, documents=True)
            data = self._check_training_data(table, y, sample_weight, groups)
            prefit = isinstance(self.cv, str) and self.cv == "prefit"
            if rule._learns:
                _require_new_rows(members, data, y, prefit=prefit)
            if prefit:
                if fit_params:
                    raise ValueError(f"cv='prefit' fits no member, so drop {list(fit_params)}.")
                team, data = self._adopt(members, data)
                splits = [Split(np.arange(0), weighted_rows(data))]
                outputs = team.outputs(take_rows(table, splits[0].held_out), self.n_jobs)
            else:
                params = self._fit_params_by_member(fit_params, groups)
                reader = self._reader(members, data)
                trainer = Trainer(members, params, data, reader, resolve_seed(self.random_state))
                splits = make_splits(self.cv, data, groups, trainer.seed) if rule._learns else []
                team, outputs = self._train(trainer, splits)
            self._learn_rule(rule, outputs, splits, data)
            models = {name: own[0] if len(own) == 1 else own for name, own in team.models.items()}
            self.estimators_, self.named_estimators_ = list(models.values()), Bunch(**models)
            self._set_model(team, data.classes)
        return self

    @per_partition
    def predict(self, X: Any) -> NDArray[Any]:
        """Return the blend's prediction for each row: (n_rows,)."""
        estimate = self._estimate(X)
        return self.rule_._decide(estimate)

    def blend_score(self) -> float:
        """Return a score for the blend that is comparable with ``member_scores_``.

        The rule is fitted again on parts of the held-out rows and scored on the rest, so no row
        is scored by a rule that learned from it. NaN if no rows were held out.
        """
        self._fitted_model()
        if self._held_out is None:
            return np.nan
        return report.blend_score(self.rule_, self._held_out, self._scoring)

    def summary(self) -> None:
        """Print each member's validation score and weight, and then `blend_score`."""
        blend = self.blend_score()
        scores = np.append(self.member_scores_, blend)
        metric = self._scoring if isinstance(self._scoring, str) else "score"
        names = list(self._model.models)
        print(report.format_table(names, metric, scores, self.weights_, self.rule_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        members = self._named().values()
        inputs = [get_tags(m).input_tags for m in members if hasattr(m, "__sklearn_tags__")]
        tags.input_tags.allow_nan = all(accepted.allow_nan for accepted in inputs)
        tags.input_tags.sparse = all(accepted.sparse for accepted in inputs)
        return tags

    def _reader(self, members: dict[str, Any], data: TrainingData) -> Reader:
        """Check that the members suit this blender, and say what to ask them for."""
        raise NotImplementedError

    def _with_classes_of(self, members: dict[str, Any], data: TrainingData) -> TrainingData:
        """Return the data with any classes that only the fitted members know."""
        return data

    def _checked_rule(self, n_members: int) -> Rule:
        check_optional_scoring(self.scoring)
        rule = resolve_rule(self.rule)
        if isinstance(rule, Best | Greedy) and rule.scoring is None:
            rule.scoring = self.scoring
        rule._check_parameters(n_members)
        return rule

    def _adopt(self, members: dict[str, Any], data: TrainingData) -> tuple[Team, TrainingData]:
        for name, member in members.items():
            try:
                if hasattr(member, "__sklearn_tags__"):
                    check_is_fitted(member)
            except NotFittedError:
                raise NotFittedError(
                    f"cv='prefit' needs fitted members, but {name!r} is not. Searches and "
                    "cross-validation unfit it unless it is wrapped in a FrozenEstimator."
                ) from None
        data = self._with_classes_of(members, data)
        models = {name: [member] for name, member in members.items()}
        return Team(models, self._reader(members, data)), data

    def _train(self, trainer: Trainer, splits: list[Split]) -> tuple[Team, Outputs]:
        refit = check_flag("refit", self.refit) or not splits
        whole = [Split(weighted_rows(trainer.data), np.arange(0))] if refit else []
        keep = [True] * len(whole) + [not refit] * len(splits)
        team, outputs = trainer.train(whole + splits, keep, self.n_jobs, self.verbose)
        return team, trainer.reader.gather(outputs, self.n_jobs)

    def _learn_rule(
        self, rule: Rule, outputs: Outputs, splits: list[Split], data: TrainingData
    ) -> None:
        positions = np.concatenate([np.arange(0), *(split.held_out for split in splits)])
        order = np.argsort(positions, kind="stable")
        positions = positions[order]
        groups = _rule_groups(splits, positions, order, data)
        rows = HeldOut(
            outputs.take(order),
            data.y[positions],
            data.user_y(positions),
            take_rows(data.table, positions) if rule._uses_features else None,
            None if data.weights is None else data.weights[positions],
            groups,
        )
        self.rule_ = rule._fit_checked(rows)
        if data.classes is None and hasattr(rule, "classes_"):
            raise ValueError(f"BlendingRegressor needs a regressor in {rule!r}.")
        self.weights_ = rule.weights_
        self._scoring = report.default_scoring(outputs) if self.scoring is None else self.scoring
        self._held_out = rows if splits else None
        self.oof_rows_ = positions
        self.oof_predictions_ = self._shown(rows.outputs)
        self.member_scores_ = np.full(outputs.n_members, np.nan)
        if splits:
            self.member_scores_ = report.member_scores(rows, self._scoring)

    def _shown(self, outputs: Outputs) -> NDArray[Any]:
        """Return outputs as the user reads them."""
        return outputs.values

    def _member_outputs(self, X: Any) -> NDArray[Any]:
        team = self._fitted_model()
        return self._shown(team.outputs(self._check_table(X, documents=True), self.n_jobs))

    def _estimate(self, X: Any) -> Floats:
        team = self._fitted_model()
        table = self._check_table(X, documents=True)
        outputs = team.outputs(table, self.n_jobs, self.rule_._needed_members())
        return self.rule_._estimate(outputs, table if self.rule_._uses_features else None)


def _require_new_rows(members: dict[str, Any], data: TrainingData, y: Any, *, prefit: bool) -> None:
    """Refuse the rows that trained a fitted bag. Other estimators keep no trace of theirs."""
    for name, member in members.items():
        frozen = isinstance(member, FrozenEstimator)
        bag = member.estimator if frozen else member
        if (prefit or frozen) and isinstance(bag, Bagging) and bag.__sklearn_is_fitted__():
            with blaming(name):
                table = bag._check_table(data.table, documents=True)
                if is_training_data(bag, table, y, data.weights):
                    raise ValueError(
                        "It was trained on these rows, so the rule would favour it for "
                        "memorising them. Pass other rows, or let the blender train it."
                    )


def _rule_groups(splits: list[Split], positions: Rows, order: Rows, data: TrainingData) -> Rows:
    """Return what must stay together when the rule cross-validates inside the held-out rows."""
    if len(splits) >= _MIN_SHARED_FOLDS and np.diff(positions).all():
        # The user's own folds, which know about time and groups.
        sizes = [len(split.held_out) for split in splits]
        return np.repeat(np.arange(len(splits)), sizes)[order]
    return positions if data.groups is None else data.groups[positions]
