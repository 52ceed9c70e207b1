"""The figure of an explanation."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from infolevels.analyses.decompose.figure import MAX_VARIABLES
from infolevels.analyses.explain.wording import REMAINDER, TOTAL, order_name, percent
from infolevels.report.style import BLUE, GREY, ORANGE, add_titles, new_figure, short_label

MAX_LABELLED_ORDERS = 12
# For the orders that gain, from the second. The first has blue.
HIGHER_COLOURS = (ORANGE, "#5e3c99", "#1b9e77", "#e7298a", "#a6761d")


def plot_explanation(
    rows: pd.DataFrame, by_variable: pd.DataFrame, *, unit: str, titles: tuple[str, str]
) -> Figure:
    figure = new_figure((9, 4.8))
    left, right = figure.subplots(1, 2)
    add_titles(figure, *titles)
    rows, first = rows.drop(TOTAL), rows.index[0]
    higher = [order for order in by_variable.columns[by_variable.any()] if order > first]
    colours: dict[Hashable, str] = {first: BLUE}
    colours |= {order: HIGHER_COLOURS[at % len(HIGHER_COLOURS)] for at, order in enumerate(higher)}
    _draw_orders(left, rows, colours, unit)
    _draw_variables(right, by_variable.loc[:, by_variable.any()], first, colours, unit)
    for letter, axes in zip("ab", (left, right), strict=True):
        axes.set_title(letter, loc="left", fontweight="bold")
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _draw_orders(axes: Axes, rows: pd.DataFrame, colours: dict[Hashable, str], unit: str) -> None:
    places = np.arange(len(rows), dtype=float)
    places[-1] += len(rows) / 10  # The remainder is no order.
    axes.bar(places, rows["gain"], color=[colours.get(order, GREY) for order in rows.index])
    axes.vlines(places, rows["low"], rows["high"], "black", label="95% interval")
    for place, row in zip(places, rows.itertuples(), strict=True):
        if row.low > 0 and row.share > 0:
            text = percent(row.share).replace("under ", "<").replace("over ", ">")
            axes.annotate(text, (place, row.high), (0, 3), textcoords="offset points", ha="center")
    if rows["connected"].notna().any():
        axes.vlines(places + 0.25, rows["connected_low"], rows["connected_high"], "black", lw=1)
        marks = {"mfc": "white", "mec": "black", "ms": 5, "label": "connected information"}
        axes.plot(places + 0.25, rows["connected"], "D", **marks)  # type: ignore[arg-type]
    step = -(-(len(rows) - 1) // MAX_LABELLED_ORDERS)
    shown = [*range((len(rows) - 2) % step, len(rows) - 1, step), len(rows) - 1]
    names = ["rest" if order == REMAINDER else str(order) for order in rows.index[shown]]
    axes.set_xticks(places[shown], names)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set(xlabel="Order", ylabel=f"Held-out gain ({unit})", title="By order")
    axes.set_ylim(min(0, 1.1 * rows["low"].min()), 1.25 * rows["high"].max() or 1)
    axes.legend(frameon=False, fontsize="small", loc="upper right", ncols=2, columnspacing=1)


def _draw_variables(
    axes: Axes, gains: pd.DataFrame, first: int, colours: dict[Hashable, str], unit: str
) -> None:
    """Those with the most beyond the first order lead."""
    if gains.empty:
        axes.text(0.5, 0.5, "No order gains", ha="center", transform=axes.transAxes)
        axes.set_axis_off()
        return
    gains = gains.clip(lower=0)
    beyond, whole = gains.loc[:, gains.columns > first].sum(axis=1), gains.sum(axis=1)
    ranks = np.lexsort((-whole.to_numpy(), -beyond.to_numpy()))
    shown = gains.iloc[ranks[whole.to_numpy()[ranks] > 0][:MAX_VARIABLES]]
    places, starts = range(len(shown)), shown.cumsum(axis=1) - shown
    for order in shown.columns:
        axes.barh(
            places, shown[order], left=starts[order], color=colours[order], label=order_name(order)
        )
    axes.set_yticks(places, [short_label(name) for name in shown.index], parse_math=False)
    axes.tick_params(axis="y", labelsize="small")
    axes.set_ylim(max(len(shown), 6) - 0.4, -0.6)
    axes.set_xlim(0, 1.3 * whole.iloc[ranks[:MAX_VARIABLES]].max() or 1)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    scope = "" if len(shown) == len(gains) else f" ({len(shown)} of {len(gains):,})"
    axes.set(xlabel=f"Part of the gain ({unit})", title=f"By variable{scope}")
    axes.legend(frameon=False, fontsize="small", loc="lower right")
