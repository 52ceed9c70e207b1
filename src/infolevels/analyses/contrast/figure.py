"""The figure of a contrast."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from infolevels.inference.significance import LEVEL
from infolevels.report.style import BLUE, GREY, ORANGE, add_titles, new_figure, short_label

# Of a side from its order, and of a subject from its side.
OFFSET, JITTER = 0.2, 0.08


def plot_contrast(
    table: pd.DataFrame,
    by_subject: pd.DataFrame,
    names: tuple[str, str],
    *,
    label: str,
    paired: bool,
    titles: tuple[str, str],
) -> Figure:
    figure, has_orders = new_figure((9, 4.6)), table.index.name == "order"
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    add_titles(figure, *titles)
    places = table.index.to_numpy(float) if has_orders else np.zeros(1)
    _draw_subjects(left, places, [by_subject.loc[name].to_numpy() for name in names], names, paired)
    _draw_differences(right, places, table)
    left.set(ylabel=label, title="Each subject, and the means" if len(by_subject) > 2 else "Values")
    right.set(ylabel=label, title="Difference, with 95% interval")
    for letter, axes in zip("ab", (left, right), strict=True):
        axes.set_title(letter, loc="left", fontweight="bold")
        axes.set(xlim=(places[0] - 0.6, places[-1] + 0.6), xlabel="Order" * has_orders)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.spines[["top", "right"]].set_visible(False)
        if not has_orders:
            axes.set_xticks([])
    return figure


def _draw_subjects(
    axes: Axes, places: np.ndarray, sides: list[np.ndarray], names: tuple[str, str], paired: bool
) -> None:
    spots, handles = [], []
    for values, offset, colour in zip(sides, (-OFFSET, OFFSET), (BLUE, ORANGE), strict=True):
        spread = JITTER * np.linspace(-1, 1, len(values) + 2)[1:-1, None]
        spots.append(places + offset + spread)
        axes.plot(spots[-1].ravel(), values.ravel(), "o", color=colour, ms=3, alpha=0.6, mew=0)
        ends = places + offset - 2 * JITTER, places + offset + 2 * JITTER
        axes.hlines(values.mean(axis=0), *ends, colour, lw=2.5, zorder=3)
        handles.append(Line2D([], [], color=colour, marker="o"))
    if paired:
        lines = (np.reshape(each, (2, -1)) for each in (spots, sides))
        axes.plot(*lines, color=GREY, linewidth=0.5, zorder=1)
    legend = axes.legend(handles, [*map(short_label, names)], frameon=False, fontsize="small")
    for text in legend.get_texts():
        text.set_parse_math(False)


def _draw_differences(axes: Axes, places: np.ndarray, table: pd.DataFrame) -> None:
    axes.axhline(0, color="black", linewidth=0.8)
    axes.vlines(places, table["low"], table["high"], "black")
    differs = (table["p_value"] < LEVEL).to_numpy()
    for rows, fill, label in ((differs, "black", f"p < {LEVEL}"), (~differs, "white", "other")):
        if rows.any():
            values = table["difference"].to_numpy()[rows]
            axes.plot(places[rows], values, "o", mec="black", mfc=fill, label=label)
    if differs.any():
        axes.legend(fontsize="small")  # Without a frame, its marks would pass for data.
