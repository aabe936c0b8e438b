"""An ensemble and its members, drawn over one or two columns."""

from itertools import islice
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage
from sklearn.base import is_classifier

from bagblend._inputs import count_rows
from bagblend._inputs.containers import is_frame
from bagblend._inputs.features import training_features
from bagblend._parameters import check_count
from bagblend.diagnostics._ensembles import (
    Ensemble,
    Floats,
    check_ensemble,
    column_names,
    each_estimate,
    read_target,
)
from bagblend.plot._axes import PLAIN_TEXT, add_legend, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GRID_POINTS = 400
_MOST_CLASSES_IN_LEGEND = 10
_MARKERS = "o^sDvP<X>"
_MEMBER: dict[str, Any] = {"color": "0.55", "linewidth": 0.8, "alpha": 0.6}
_ENSEMBLE: dict[str, Any] = {"color": "black", "linewidth": 2.2}


def members(
    ensemble: Ensemble, X: Any, y: ArrayLike, *, max_members: int = 50, ax: "Axes | None" = None
) -> "Axes":
    """Draw the rows, the members in grey, and the ensemble in black.

    Parameters
    ----------
    ensemble : fitted bag or blender
        A classifier on two numeric columns, drawn as boundaries, or a regressor on one, as curves.
    X : array or frame of shape (n_rows, 2) or (n_rows, 1)
        The rows to draw.
    y : array-like of shape (n_rows,)
        Their labels or targets.
    max_members : int, default=50
        Only the first so many members are drawn.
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
    >>> bag = bb.BaggingClassifier(n_estimators=5, random_state=0).fit(X[:, 2:], y)
    >>> ax = bb.plot.members(bag, X[:, 2:], y)
    """
    check_count("max_members", max_members)
    table = check_ensemble(ensemble, X)
    classify = is_classifier(ensemble)
    points, times = _points(table, 2 if classify else 1)
    target = read_target(ensemble, table, y, None)
    if target.ndim > 1:
        raise ValueError(f"plot.members draws one output, but y has {target.shape[1]}.")
    ticks = [_ticks(values) for values in points.T]
    grid = _like(table, [axis.ravel() for axis in np.meshgrid(*ticks)], times)
    estimates = islice(each_estimate(ensemble, grid), max_members)

    ax = new_axes(ax)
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
            (_draw_rows(ax, points[target == code], code), str(label))
            for code, label in enumerate(ensemble.classes_.tolist())
        ]
        legend += classes if len(classes) <= _MOST_CLASSES_IN_LEGEND else []
    else:
        ax.plot(ticks[0], np.column_stack(list(estimates)), **_MEMBER)
        ax.plot(ticks[0], ensemble.predict(grid), **_ENSEMBLE, zorder=4)
        _draw_rows(ax, np.column_stack([points, target]), 0)
        name = getattr(y, "name", None)
        names.append("y" if name in (None, "") else str(name))
    ax.set_xlabel(names[0], **PLAIN_TEXT)
    ax.set_ylabel(names[1], **PLAIN_TEXT)
    add_legend(ax, legend)
    return ax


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
