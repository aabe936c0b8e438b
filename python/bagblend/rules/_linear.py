"""The linear rule."""

from dataclasses import replace
from typing import Any

import numpy as np

from bagblend import _core
from bagblend._parameters import check_flag
from bagblend.rules._base import FixedWeights
from bagblend.rules._held_out import HeldOut
from bagblend.rules._least_squares import fit_least_squares
from bagblend.rules._log_loss import fit_log_loss
from bagblend.rules._outputs import ClassOutputs, Floats, Outputs, Probabilities
from bagblend.rules._penalty import L2, check_l2


class Linear(FixedWeights):
    """One learned weight a member.

    Numbers are blended as Σ w_t g_t + b, by least squares. Classes are blended as
    softmax(Σ w_t s_t + b), by log loss, where s_t is a member's one-hot vote or the log of its
    probabilities clipped at 0.001, or at a tenth of a rarer class's share.

    Parameters
    ----------
    positive : bool, default=True
        Keep every weight ≥ 0. Otherwise a negative weight flips its member.
    fit_intercept : bool, default=False
        Learn b, which is otherwise 0. For classes it stays 0 if one of them has no row.
    l2 : float or "auto", default="auto"
        Adds ``l2 × Σ (w_t − 1 / n_members)²`` to the mean loss, pulling toward the uniform blend.
        For numbers it is multiplied by the smallest error variance among the members, so that
        units do not matter. For classes it also adds ``l2 × Σ b² / n_members``.
        "auto" chooses it by cross-validation.

    Attributes
    ----------
    weights_ : ndarray of shape (n_members,)
        They need not sum to 1.
    intercept_ : float or ndarray of shape (n_classes,)
    link_ : {"sum", "softmax"}
    l2_ : float
        The penalty used.
    floor_ : float or ndarray of shape (n_classes,)
        Where probabilities are clipped, if it blends those.
    """

    def __init__(self, positive: bool = True, fit_intercept: bool = False, l2: L2 = "auto") -> None:
        self.positive = positive
        self.fit_intercept = fit_intercept
        self.l2 = l2

    def _check_parameters(self, n_members: int) -> None:
        check_l2(self.l2)
        check_flag("positive", self.positive)
        check_flag("fit_intercept", self.fit_intercept)

    def _learn(self, rows: HeldOut) -> None:
        outputs = rows.outputs
        if isinstance(outputs, Probabilities):
            self.floor_ = outputs._floor or _floor_for(rows, len(outputs.classes))
            outputs = replace(outputs, _floor=self.floor_)
        if isinstance(outputs, ClassOutputs):
            weights, intercepts, self.l2_ = fit_log_loss(rows, outputs, **self.get_params())
            self._set_sum(weights, intercepts)
        else:
            weights, intercept, self.l2_ = fit_least_squares(rows, **self.get_params())
            self._set_sum(weights, intercept)

    def _estimate(self, outputs: Outputs, X: Any) -> Floats:
        if isinstance(outputs, Probabilities):
            outputs = replace(outputs, _floor=self.floor_)
        return super()._estimate(outputs, X)


def _floor_for(rows: HeldOut, n_classes: int) -> Floats | float:
    """Return the usual floor, lowered for a class so rare that most of its chances lie under it."""
    tenths = np.bincount(rows.target, rows.shares(), n_classes) / 10
    is_rare = (tenths > 0) & (tenths < _core.PROBABILITY_FLOOR)
    if not is_rare.any():
        return _core.PROBABILITY_FLOOR
    return np.where(is_rare, tenths, _core.PROBABILITY_FLOOR)
