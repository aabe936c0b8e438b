"""The conditional rule: a gate that weighs the members by the row's features."""

from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from bagblend import _core
from bagblend.rules._base import Rule
from bagblend.rules._features import StandardFeatures
from bagblend.rules._gram import require_comparable, unit_of
from bagblend.rules._held_out import HeldOut
from bagblend.rules._outputs import ClassOutputs, Floats, Outputs
from bagblend.rules._penalty import L2, Refitting, candidates, check_l2, choose_l2, minimize

# Standardised features are clipped here, so that an outlier cannot take over the gate.
_MAX_DEVIATIONS = 5.0
# The gate's constants hardly overfit, so they bear this share of the penalty.
_CONSTANT_PENALTY = 1e-2


class Conditional(Rule):
    """A weighted average whose weights depend on the row: Σ q_t(x) g_t(x).

    The gate q(x) is a softmax of linear functions of the standardised features and of their
    absolute values, so a member can own one side of a plane, or the middle of a column's range.
    It is fitted by squared error for numbers and by log loss for classes. ``X`` may hold missing
    values and, in a data frame, text.

    Parameters
    ----------
    l2 : float or "auto", default="auto"
        The penalty on the gate's squared coefficients, which pulls toward the same weights for
        all rows. "auto" chooses it by cross-validation.

    Attributes
    ----------
    weights_ : ndarray of shape (n_members,)
        The mean of `member_weights` over the rows that the rule was fitted to.
    l2_ : float
        The penalty used.

    Examples
    --------
    >>> import numpy as np
    >>> from bagblend.rules import Conditional
    >>> X = np.linspace(-1, 1, 100).reshape(-1, 1)
    >>> P = np.hstack([-X, X])
    >>> rule = Conditional().fit(P, np.abs(X[:, 0]), X)
    >>> rule.member_weights([[-1], [1]]).round(1)
    array([[1., 0.],
           [0., 1.]])
    """

    _uses_features = True

    def __init__(self, l2: L2 = "auto") -> None:
        self.l2 = l2

    def member_weights(self, X: Any) -> Floats:
        """Return q(x): (n_rows, n_members) weights that are ≥ 0 and sum to 1 in each row."""
        check_is_fitted(self)
        return self._gate(self._basis(X))

    def _check_parameters(self, n_members: int) -> None:
        check_l2(self.l2)

    def _learn(self, rows: HeldOut) -> None:
        self.encoder_ = StandardFeatures().fit(rows.X)
        basis = self._basis(rows.X)
        penalties = candidates(len(rows), strongest=1.0, weakest=0.003)
        solver = _Mixture(rows, basis)
        self.l2_ = choose_l2(solver, rows, penalties)[0] if self.l2 == "auto" else float(self.l2)
        self.gate_ = solver.solve(self.l2_).reshape(rows.outputs.n_members, -1)
        self.weights_ = rows.shares() @ self._gate(basis)

    def _estimate(self, outputs: Outputs, X: Any) -> Floats:
        return outputs.average(self.member_weights(X))

    def _basis(self, X: Any) -> Floats:
        features = self.encoder_.transform(X).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
        distances = np.abs(features[:, : len(self.encoder_.numeric_)])
        # A normal variable's mean distance from its mean is 0.8.
        return np.column_stack([np.ones(len(features)), features, distances - 0.8])

    def _gate(self, basis: Floats) -> Floats:
        return np.asarray(softmax(self.gate_ @ basis.T, axis=0).T)


def _relative_errors(rows: HeldOut) -> tuple[Floats, Floats]:
    """Return the errors and their mean squares, in units of the best member that errs at all."""
    errors = rows.outputs.values - rows.target[:, np.newaxis]
    with np.errstate(over="ignore"):
        errors /= unit_of(np.abs(rows.target).max() or np.abs(errors).max())
        squares = rows.shares() @ errors**2
    require_comparable(squares)
    least = squares[squares > 0].min() if squares.any() else 1.0
    return errors / np.sqrt(least), squares / least


class _Mixture(Refitting):
    """The gate's loss. Arrays are (n_members, n_rows), so that sums over members are fast."""

    def __init__(self, rows: HeldOut, basis: Floats) -> None:
        self.basis, outputs = basis, rows.outputs
        self.classify = isinstance(outputs, ClassOutputs)
        start = np.zeros((outputs.n_members, basis.shape[1]))
        # Either loss depends on the blend through the gated mean of one number per member.
        if isinstance(outputs, ClassOutputs):
            merits = np.maximum(outputs.likelihoods(rows.target), _core.PROBABILITY_FLOOR)
        else:
            merits, errors = _relative_errors(rows)
            # Weights inverse to the errors, so that a wild member starts out harmless.
            start[:, 0] = -np.log(np.maximum(errors, 1))
        self.merits = np.ascontiguousarray(merits.T)
        self.start = start.ravel()
        strengths = np.ones_like(start)
        strengths[:, 0] = _CONSTANT_PENALTY
        self.strengths = strengths.ravel()
        super().__init__(rows, self.start)

    def fold_loss(self, parameters: Floats, fold: int) -> float:
        return self.rows.fold_sum(self._evaluate(parameters)[0], fold)

    def fit(self, l2: float, without_fold: int | None, start: Floats) -> Floats:
        shares = self.rows.shares(without_fold)

        def objective(parameters: Floats) -> tuple[float, Floats]:
            losses, gate, blend = self._evaluate(parameters)
            gate *= self.merits - blend
            gate *= shares * (-1 / blend if self.classify else 2 * blend)
            shift = parameters - self.start
            pull = l2 * self.strengths * shift
            return float(losses @ shares + pull @ shift), (gate @ self.basis).ravel() + 2 * pull

        return minimize(objective, start, rough=without_fold is not None)

    def _evaluate(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        gate = softmax(parameters.reshape(len(self.merits), -1) @ self.basis.T, axis=0)
        blend = np.einsum("ti,ti->i", gate, self.merits)
        return -np.log(blend) if self.classify else blend**2, gate, blend
