"""Pictures of ensembles. Each function draws on Matplotlib axes, or on new ones, and returns them.

Matplotlib is imported only when a picture is drawn. Install it with ``bagblend[plot]``.
"""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from bagblend import diagnostics
from bagblend._bagging.base import Bagging
from bagblend._inputs import count_rows
from bagblend._inputs.containers import is_frame
from bagblend._inputs.features import training_features
from bagblend._parameters import check_count
from bagblend.diagnostics._ensembles import (
    Floats,
    check_ensemble,
    column_names,
    each_estimate,
    read_answers,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["importance", "members", "oob_curve", "weights"]

_GRID_POINTS = 400
_MOST_CLASSES_IN_LEGEND = 10
_MARKERS = "o^sDvP<X>"
_MEMBER: dict[str, Any] = {"color": "0.55", "linewidth": 0.8, "alpha": 0.6}
_ENSEMBLE: dict[str, Any] = {"color": "black", "linewidth": 2.2}
# Users' names are text, even between dollar signs.
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


def members(
    ensemble: Any, X: Any, y: ArrayLike, *, max_members: int = 50, ax: "Axes | None" = None
) -> "Axes":
    """Draw the rows, the members in grey, and the ensemble in black.

    Parameters
    ----------
    ensemble : fitted bag or blender
        A classifier on two numeric columns, drawn as boundaries, or a regressor on one, as curves.
    X : array or frame of shape (n_rows, 2) or (n_rows, 1)
    y : array-like of shape (n_rows,)
    max_members : int, default=50
        Only the first so many members are drawn.
    ax : Axes, optional
    """
    check_count("max_members", max_members)
    table = check_ensemble(ensemble, X)
    classify = is_classifier(ensemble)
    points, times = _points(table, 2 if classify else 1)
    answers = read_answers(ensemble, table, y, None)
    if answers.ndim > 1:
        raise ValueError(f"plot.members draws one output, but y has {answers.shape[1]}.")
    ticks = [_ticks(values) for values in points.T]
    grid = _like(table, [axis.ravel() for axis in np.meshgrid(*ticks)], times)
    estimates = islice(each_estimate(ensemble, grid), max_members)

    ax = _axes(ax)
    legend = [
        (ax.plot([], [], **_MEMBER)[0], "members"),
        (ax.plot([], [], **_ENSEMBLE)[0], "ensemble"),
    ]
    names = column_names(ensemble)
    if classify:
        for estimate in estimates:
            _draw_boundary(ax, ticks, estimate.argmax(axis=1), _MEMBER)
        _draw_boundary(ax, ticks, ensemble.predict(grid), _ENSEMBLE)
        classes = [
            (_draw_rows(ax, points[answers == code], code), str(label))
            for code, label in enumerate(ensemble.classes_.tolist())
        ]
        legend += classes if len(classes) <= _MOST_CLASSES_IN_LEGEND else []
    else:
        ax.plot(ticks[0], np.column_stack(list(estimates)), **_MEMBER)
        ax.plot(ticks[0], ensemble.predict(grid), **_ENSEMBLE, zorder=4)
        _draw_rows(ax, np.column_stack([points, answers]), 0)
        target = getattr(y, "name", None)
        names.append("y" if target in (None, "") else str(target))
    ax.set_xlabel(names[0], **_PLAIN)
    ax.set_ylabel(names[1], **_PLAIN)
    _add_legend(ax, legend)
    return ax


def oob_curve(
    bag: Any, X: Any = None, y: Any = None, *, label: str | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw the out-of-bag error against the number of members.

    Parameters
    ----------
    bag : fitted bag, or the result of `bagblend.diagnostics.oob_curve`
    X, y
        The bag's training data.
    label : str, optional
        The curve's name in the legend, for several bags on the same axes.
    ax : Axes, optional
    """
    curve = bag if isinstance(bag, diagnostics.Curve) else diagnostics.oob_curve(bag, X, y)
    ax = _axes(ax)
    (line,) = ax.plot(curve.n_members, curve.error, marker="o" if len(curve.error) == 1 else "")
    ax.set(xlabel="members", ylabel=f"out-of-bag {curve.metric}")
    if label is not None:
        line.set_gid("bagblend curve")
        line.set_label(str(label))
        named = [other for other in ax.lines if other.get_gid() == "bagblend curve"]
        _add_legend(ax, [(other, str(other.get_label())) for other in named])
    return ax


def weights(ensemble: Any, *, max_bars: int = 20, ax: "Axes | None" = None) -> "Axes":
    """Draw the members' weights as bars, the largest in size first.

    Parameters
    ----------
    ensemble : fitted bag, blender or rule
    max_bars : int, default=20
    ax : Axes, optional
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
    return _draw_bars(ax, names, values, None, np.abs(values), max_bars, "weight")


def importance(
    bag: Any, X: Any = None, y: Any = None, *, max_bars: int = 20, ax: "Axes | None" = None
) -> "Axes":
    """Draw the columns' importances as bars, the largest first.

    Parameters
    ----------
    bag : fitted bag, or the result of `bagblend.diagnostics.oob_importance`
    X, y : optional
        The bag's training data, for permutation importances with one standard deviation either
        side. Without them, the bag's ``feature_importances_`` are drawn.
    max_bars : int, default=20
    ax : Axes, optional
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
        return _draw_bars(ax, column_names(bag), shares, None, shares, max_bars, "importance")
    title = f"rise in a member's out-of-bag {result.metric}"
    return _draw_bars(ax, result.names, result.mean, result.std, result.mean, max_bars, title)


def _axes(ax: "Axes | None") -> "Axes":
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _points(table: Any, n_columns: int) -> tuple[Floats, list[int]]:
    """Return the rows as numbers, and the columns that are times in seconds."""
    shape = getattr(table, "shape", (count_rows(table),))
    if shape[1:] == (n_columns,):
        features, categories, kinds = training_features(table, None)
        if not categories and np.isfinite(features).any(axis=0).all():
            return features.astype(np.float64), [i for i, k in enumerate(kinds) if k == "time"]
    raise ValueError(
        "plot.members draws a classifier on two columns of numbers, or a regressor on one, but X "
        f"has shape {shape}, or a column without numbers. Fit an ensemble on just such columns."
    )


def _ticks(values: Floats) -> Floats:
    finite = values[np.isfinite(values)]
    margin = 0.05 * (np.ptp(finite) or abs(finite[0]) or 1.0)
    return np.linspace(finite.min() - margin, finite.max() + margin, _GRID_POINTS)


def _like(table: Any, columns: list[NDArray[Any]], times: list[int]) -> Any:
    """Return columns in the table's kind of container, under its names."""
    if not is_frame(table):
        return np.column_stack(columns)
    for index in times:
        columns[index] = (columns[index] * 1e6).astype("M8[us]")
    frame = nw.from_native(table, eager_only=True)
    named = dict(zip(frame.columns, columns, strict=True))
    return nw.from_dict(named, backend=frame.implementation).to_native()


def _draw_boundary(
    ax: "Axes", ticks: list[Floats], labels: NDArray[Any], style: dict[str, Any]
) -> None:
    # The last class's border is made of the others'.
    for label in np.unique(labels)[:-1]:
        # A blur of one cell takes the grid's steps out of slanted lines.
        region = ndimage.gaussian_filter(
            (labels == label).reshape(_GRID_POINTS, -1).astype(float), sigma=1
        )
        lines = ax.contour(*ticks, region, levels=[0.5], colors=style["color"])
        lines.set(linewidth=style["linewidth"], alpha=style.get("alpha"))


def _draw_rows(ax: "Axes", points: Floats, code: int) -> Any:
    marker = _MARKERS[code % len(_MARKERS)]
    across, up = points.T
    return ax.scatter(across, up, s=18, color=f"C{code}", marker=marker, linewidths=0, zorder=3)


def _add_legend(ax: "Axes", entries: list[tuple[Any, str]]) -> None:
    # Names go in afterwards, since a legend drops those that start with an underscore.
    legend = ax.legend(
        [handle for handle, _ in entries], ["?"] * len(entries), loc="upper right", fontsize="small"
    )
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, **_PLAIN)


def _draw_bars(
    ax: "Axes | None",
    names: Sequence[str],
    values: Floats,
    spreads: Floats | None,
    ranks: Floats,
    max_bars: int,
    title: str,
) -> "Axes":
    shown = np.argsort(-ranks, kind="stable")[: check_count("max_bars", max_bars)]
    places = np.arange(len(shown))[::-1]
    ax = _axes(ax)
    ax.barh(places, values[shown], xerr=None if spreads is None else spreads[shown], ecolor="0.3")
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_yticks(places, [str(names[index]) for index in shown], **_PLAIN)
    cut = f" (largest {len(shown)} of {len(values)})" if len(shown) < len(values) else ""
    ax.set_xlabel(title + cut)
    return ax
