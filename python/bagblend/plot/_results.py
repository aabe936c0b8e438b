"""Pictures of a fitted ensemble's curve, weights and importances."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from bagblend import diagnostics
from bagblend._bagging.base import Bagging
from bagblend.diagnostics._ensembles import column_names
from bagblend.plot._axes import add_legend, draw_bars, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def oob_curve(
    bag: Bagging | diagnostics.Curve,
    X: Any = None,
    y: Any = None,
    *,
    label: str | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the out-of-bag error against the number of members.

    Parameters
    ----------
    bag : fitted bag, or the result of `bagblend.diagnostics.oob_curve`
        Pass a result to draw another metric.
    X : array, sparse matrix or frame of shape (n_rows, n_columns), optional
        The bag's training rows.
    y : array-like of shape (n_rows,) or (n_rows, n_outputs), optional
        Their labels or targets.
    label : str, optional
        The curve's name in the legend, for several bags on the same axes.
    ax : Axes, optional
        Where to draw; by default, on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import bagblend as bb
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> bag = bb.BaggingClassifier(n_estimators=20, random_state=0).fit(X, y)
    >>> ax = bb.plot.oob_curve(bag, X, y)
    """
    curve = bag if isinstance(bag, diagnostics.Curve) else diagnostics.oob_curve(bag, X, y)
    ax = new_axes(ax)
    (line,) = ax.plot(curve.n_members, curve.error, marker="o" if len(curve.error) == 1 else "")
    ax.set(xlabel="members", ylabel=f"out-of-bag {curve.metric}")
    if label is not None:
        line.set_gid("bagblend curve")
        line.set_label(str(label))
        named = [other for other in ax.lines if other.get_gid() == "bagblend curve"]
        add_legend(ax, [(other, str(other.get_label())) for other in named])
    return ax


def weights(ensemble: BaseEstimator, *, max_bars: int = 20, ax: "Axes | None" = None) -> "Axes":
    """Draw the members' weights as bars, the largest in size first.

    Parameters
    ----------
    ensemble : fitted bag, blender or rule
        A stack has no weights to draw.
    max_bars : int, default=20
        The most bars to draw.
    ax : Axes, optional
        Where to draw; by default, on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import bagblend as bb
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> bag = bb.BaggingClassifier(n_estimators=20, random_state=0).fit(X[::2], y[::2])
    >>> ax = bb.plot.weights(bag.fit_weights(X[1::2], y[1::2], "greedy"))
    """
    check_is_fitted(ensemble)
    is_bag = isinstance(ensemble, Bagging)
    values = ensemble.estimator_weights_ if is_bag else getattr(ensemble, "weights_", None)
    if values is None:
        raise ValueError(
            f"This {type(ensemble).__name__} has no weights to draw. Pass a bag, or a blender or "
            "rule that is not a stack."
        )
    numbered = [f"member {index}" for index in range(len(values))]
    own_names = getattr(ensemble, "feature_names_in_", numbered)
    names = numbered if is_bag else list(getattr(ensemble, "named_estimators_", own_names))
    return draw_bars(ax, names, values, None, np.abs(values), max_bars, "weight")


def importance(
    bag: Bagging | diagnostics.Importance,
    X: Any = None,
    y: Any = None,
    *,
    max_bars: int = 20,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the columns' importances as bars, the largest first.

    Parameters
    ----------
    bag : fitted bag, or the result of `bagblend.diagnostics.oob_importance`
        Pass a result to draw another metric.
    X : array, sparse matrix or frame of shape (n_rows, n_columns), optional
        The bag's training rows, for permutation importances with one standard deviation either
        side. Without them, the bag's ``feature_importances_`` are drawn.
    y : array-like of shape (n_rows,) or (n_rows, n_outputs), optional
        Their labels or targets.
    max_bars : int, default=20
        The most bars to draw.
    ax : Axes, optional
        Where to draw; by default, on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import bagblend as bb
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> bag = bb.BaggingClassifier(n_estimators=20, random_state=0).fit(X, y)
    >>> ax = bb.plot.importance(bag, X, y)
    """
    if isinstance(bag, diagnostics.Importance):
        result = bag
    elif X is not None or y is not None:
        result = diagnostics.oob_importance(bag, X, y)
    else:
        check_is_fitted(bag)
        shares = getattr(bag, "feature_importances_", None)
        if shares is None:
            raise ValueError(
                f"This {type(bag).__name__} has no feature_importances_. Pass a bag with its "
                "training X and y, for permutation importances."
            )
        return draw_bars(ax, column_names(bag), shares, None, shares, max_bars, "importance")
    title = f"rise in a member's out-of-bag {result.metric}"
    return draw_bars(ax, result.names, result.mean, result.std, result.mean, max_bars, title)
