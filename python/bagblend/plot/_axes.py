"""What the pictures share: axes, legends and bars."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bagblend._parameters import check_count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Floats = NDArray[np.float64]

# Users' names are text, even between dollar signs.
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def new_axes(ax: "Axes | None") -> "Axes":
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def add_legend(ax: "Axes", entries: list[tuple[Any, str]]) -> None:
    # Names go in afterwards, since a legend drops those that start with an underscore.
    legend = ax.legend(
        [handle for handle, _ in entries], ["?"] * len(entries), loc="upper right", fontsize="small"
    )
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, **PLAIN_TEXT)


def draw_bars(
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
    ax = new_axes(ax)
    ax.barh(places, values[shown], xerr=None if spreads is None else spreads[shown], ecolor="0.3")
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_yticks(places, [str(names[index]) for index in shown], **PLAIN_TEXT)
    cut = f" (largest {len(shown)} of {len(values)})" if len(shown) < len(values) else ""
    ax.set_xlabel(title + cut)
    return ax
