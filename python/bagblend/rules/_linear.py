"""The linear rule."""

from bagblend._parameters import check_flag
from bagblend._scoring import Scoring
from bagblend.rules._base import FixedWeights
from bagblend.rules._held_out import HeldOut
from bagblend.rules._linear_fit import Flag, fit_linear, has_every_class
from bagblend.rules._linear_metric import maximize
from bagblend.rules._metrics import SQUARED_ERRORS, as_scored
from bagblend.rules._outputs import Floats, Probabilities
from bagblend.rules._penalty import L2, check_l2

# The conditional mean, or the true probabilities, are best by these metrics too. Fitting to one
# of them directly would only add noise.
_SERVED_METRICS = (
    *SQUARED_ERRORS,
    "accuracy",
    "average_precision",
    "d2_brier_score",
    "d2_log_loss_score",
    "explained_variance",
    "neg_brier_score",
    "neg_log_loss",
    "roc_auc",
    "roc_auc_ovr",
    "roc_auc_ovr_weighted",
    "top_k_accuracy",
)


class Linear(FixedWeights):
    """One learned weight per member.

    Numbers are blended as Σ w_t g_t + b, by least squares. Classes are blended as
    softmax(Σ w_t s_t + b), by log loss, where s_t is a member's one-hot vote or the log of its
    probabilities, clipped at ``floor_``.

    Parameters
    ----------
    positive : bool or "auto", default=True
        Keep every weight ≥ 0. Otherwise a negative weight flips its member. "auto" allows those
        only if they clearly lower the cross-validated loss; it is what the name "linear" gives.
    fit_intercept : bool or "auto", default="auto"
        Learn b, which is otherwise 0. "auto" leaves it out if the blend cross-validates as well
        without. For classes it stays 0 if one of them has no row.
    l2 : float or "auto", default="auto"
        Adds ``l2 × Σ (w_t − 1 / n_members)²`` to the mean loss, pulling toward the uniform blend.
        For numbers it is multiplied by the smallest error variance among the members, so that
        units do not matter. For classes it also adds ``l2 × Σ b² / n_members``.
        "auto" chooses it, and the clip, by cross-validation. With a number nothing is
        cross-validated: "auto" above means weights ≥ 0 and no intercept.
    scoring : str, scorer or function, optional
        A scikit-learn metric's name, a scorer, or ``metric(y_true, y_pred)``. If least squares or
        log loss does not serve it, the weights and intercept then move to its best score.

    Attributes
    ----------
    weights_ : ndarray of shape (n_members,)
        They need not sum to 1.
    intercept_ : float or ndarray of shape (n_classes,)
    link_ : {"sum", "softmax"}
    l2_ : float
        The penalty used.
    floor_ : float
        Where probabilities are clipped, if it blends those.

    Examples
    --------
    >>> from bagblend.rules import Linear
    >>> P = [[1, 0], [2, 6], [3, 1], [4, 8]]
    >>> Linear(l2=0).fit(P, [0.75, 3, 2.5, 5]).weights_.round(2)
    array([0.75, 0.25])
    """

    def __init__(
        self,
        positive: Flag = True,
        fit_intercept: Flag = "auto",
        l2: L2 = "auto",
        scoring: Scoring | None = None,
    ) -> None:
        self.positive = positive
        self.fit_intercept = fit_intercept
        self.l2 = l2
        self.scoring = scoring

    def _check_parameters(self, n_members: int) -> None:
        check_l2(self.l2)
        for name in ("positive", "fit_intercept"):
            if getattr(self, name) != "auto":
                check_flag(f"{name}, unless it is 'auto',", getattr(self, name))

    def _learn(self, rows: HeldOut) -> None:
        weights, intercept, settings = fit_linear(rows, self.positive, self.fit_intercept, self.l2)
        self.l2_ = settings.l2
        if isinstance(rows.outputs, Probabilities):
            self.floor_ = settings.floor
        if self.scoring is not None and self.scoring not in _SERVED_METRICS:
            metric, scored = as_scored(self.scoring, rows)
            if scored is not rows:
                raise ValueError(
                    f"scoring={self.scoring!r} needs classes. Pass P as the probabilities of both, "
                    "with shape (n_rows, n_members, 2), or use Greedy."
                )

            def score_of(weights: Floats, intercept: Floats) -> float:
                self._set_sum(weights, intercept)
                return rows.score(metric, self._estimate(rows.outputs, None))

            weights, intercept = maximize(
                score_of,
                rows,
                (weights, intercept),
                positive=settings.positive,
                fit_intercept=bool(self.fit_intercept) and has_every_class(rows),
            )
        self._set_sum(weights, intercept)
