"""Pictures of Shapley values."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.stats import rankdata

from bagblend._explanation import Explanation
from bagblend._inputs import take_columns, take_rows
from bagblend._inputs.columns import Numbers, read_columns
from bagblend._inputs.lazy import refuse_collection
from bagblend._parameters import check_count
from bagblend.plot._axes import PLAIN_TEXT, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LONGEST_VALUE = 24
_MOST_DOTS = 2000


def explanation(
    explanation: Explanation,
    row: int | None = None,
    *,
    output: Any = None,
    max_bars: int = 12,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw how one row's columns lead to its prediction, or a dot for each row and column.

    Parameters
    ----------
    explanation : Explanation
        The result of ``explain``.
    row : int, optional
        The position of the row to draw. By default all are drawn, or 2,000 evenly spaced ones.
    output : label or int, optional
        The class to draw, or the position of a regressor's output. By default the row's most
        probable class; otherwise the last class or output.
    max_bars : int, default=12
        The most columns to draw, those with the largest values first.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import bagblend as bb
    >>> tree = bb.TreeRegressor().fit([[0, 7], [1, 7]], [10.0, 30.0])
    >>> bb.plot.explanation(tree.explain([[1, 7]]), row=0).get_xlabel()
    'from the base value 20 to the prediction 30'
    """
    if not isinstance(explanation, Explanation):
        raise TypeError(f"Pass the result of explain(X), not a {type(explanation).__name__}.")
    refuse_collection(explanation.values, "The explanation")
    check_count("max_bars", max_bars)
    values, base = np.atleast_3d(explanation.values), explanation.base_values[0].reshape(-1)
    if row is not None:
        row = range(len(values))[row]
    outputs = (
        list(range(len(base))) if explanation.classes is None else explanation.classes.tolist()
    )
    if output is not None and output not in outputs:
        raise ValueError(f"output must be one of {outputs}, not {output!r}.")
    index = len(base) - 1 if output is None else outputs.index(output)
    if output is None and row is not None and explanation.classes is not None:
        index = int((base + values[row].sum(axis=0)).argmax())

    ax = new_axes(ax)
    if row is None:
        _draw_table(ax, explanation, values[:, :, index], max_bars)
    else:
        _draw_row(ax, explanation, row, values[row, :, index], base[index], max_bars)
    if explanation.values.ndim == 3:
        kind = "output" if explanation.classes is None else "class"
        ax.set_title(f"{kind} {outputs[index]}", **PLAIN_TEXT)
    return ax


def _draw_row(
    ax: "Axes", source: Explanation, row: int, values: NDArray[Any], base: float, max_bars: int
) -> None:
    """Draw bars end to end, from the base value at the bottom to the prediction at the top."""
    order = np.argsort(-np.abs(values), kind="stable")
    shown, rest = order[:max_bars], order[max_bars:]
    data = take_rows(source.data, np.array([row]))
    names = [f"{source.names[index]} = {_describe(_column(data, index))}" for index in shown]
    steps = values[shown]
    if rest.size:
        names, steps = [*names, f"{rest.size} more"], np.append(steps, values[rest].sum())
    steps, ends = steps[::-1], base + steps[::-1].cumsum()
    places = np.arange(len(steps))
    bars = ax.barh(places, steps, left=ends - steps, color=np.where(steps > 0, "C3", "C0").tolist())
    ax.bar_label(bars, [f"{step:+.3g}" for step in steps], padding=3, fontsize="small")
    ax.axvline(base, color="0.5", linewidth=0.8, linestyle="--")
    ax.set_yticks(places, names[::-1], **PLAIN_TEXT)
    ax.set_xlabel(f"from the base value {base:.4g} to the prediction {ends[-1]:.4g}")
    ax.use_sticky_edges = False
    ax.margins(x=0.18)


def _draw_table(ax: "Axes", source: Explanation, values: NDArray[Any], max_bars: int) -> None:
    """Draw a strip of dots per column, coloured by rank. Text and gaps are grey."""
    from matplotlib import colormaps

    shown = np.argsort(-np.abs(values).mean(axis=0), kind="stable")[:max_bars][::-1]
    rows = np.linspace(0, len(values) - 1, min(len(values), _MOST_DOTS)).astype(np.intp)
    data, colours = take_rows(source.data, rows), colormaps["coolwarm"].with_extremes(bad="0.45")
    heights = np.random.default_rng(0).uniform(-0.3, 0.3, len(rows))
    for place, index in enumerate(shown):
        column, ranks = _column(data, index), np.full(len(rows), np.nan)
        if isinstance(column, Numbers):
            present = ~column.gaps()
            ranks[present] = (rankdata(column.values[present]) - 0.5) / present.sum()
        dots = ax.scatter(
            values[rows, index], place + heights, s=9, c=ranks, cmap=colours, vmin=0, vmax=1,
            linewidths=0, plotnonfinite=True,
        )  # fmt: skip
    ax.figure.colorbar(dots, ax=ax, ticks=[0, 1], label="the column's value").set_ticklabels(
        ["low", "high"]
    )
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_yticks(range(len(shown)), [source.names[index] for index in shown], **PLAIN_TEXT)
    ax.set_xlabel("Shapley value")


def _column(table: Any, index: int) -> Any:
    column = take_columns(table, np.array([index]))
    return next(read_columns(column.toarray() if sparse.issparse(column) else column))


def _describe(cell: Any) -> str:
    """Return the one value of a column as short text."""
    if not isinstance(cell, Numbers):
        text = "missing" if cell.codes[0] < 0 else str(cell.values[cell.codes[0]])
    elif cell.gaps()[0]:
        text = "missing"
    elif cell.values.dtype.kind == "M":
        text = str(np.datetime_as_string(cell.values[0], unit="auto"))
    else:
        text = f"{cell.values[0]:.4g}" if cell.values.dtype.kind == "f" else str(cell.values[0])
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"
