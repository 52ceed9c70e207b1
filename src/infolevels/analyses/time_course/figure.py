"""The figure of a time course."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from infolevels._core.arrays import Floats
from infolevels.report.style import BLUE, GREY, ORANGE, add_titles, new_figure, short_label

MAX_ORDERS, MAX_NAMED_TIMES = 6, 10
SPAN = {"color": ORANGE, "alpha": 0.22, "linewidth": 0}
BEYOND = {"facecolor": "none", "edgecolor": ORANGE, "alpha": 0.5, "hatch": "//", "linewidth": 0}


def plot_course(
    course: pd.DataFrame,
    clusters: pd.DataFrame,
    *,
    unit: str,
    time_name: str | None,
    titles: tuple[str, str],
) -> Figure:
    """A panel for each order that has a span or an estimate, all on one scale."""
    orders, times = course.index.unique("order"), course.index.unique("time")
    claimed = {*clusters["order"], *clusters["higher_order"].dropna()}
    estimated = course["local_difference"].dropna().index.unique("order")
    wanted = sorted({orders[0], *claimed, *estimated}, key=lambda k: (k not in claimed, k))
    shown = sorted(wanted[:MAX_ORDERS])
    figure = new_figure((9, 2.2 + 1.35 * len(shown)))
    panels = figure.subplots(len(shown), sharex=True, sharey=True, squeeze=False)[:, 0]
    add_titles(figure, *titles)
    is_numeric = times.dtype.kind in "iuf"
    places = times.to_numpy(float) if is_numeric else np.arange(len(times), dtype=float)
    steps = np.diff(places)
    halves = np.minimum(np.append(np.inf, steps), np.append(steps, np.inf)) / 2
    halves[np.isinf(halves)] = 0.5  # There is only one time.
    edges = pd.DataFrame({"start": places - halves, "stop": places + halves}, times)
    for axes, order in zip(panels, shown, strict=True):
        _draw_order(axes, course.xs(order, level="order"), places)
        for column, style in (("order", SPAN), ("higher_order", BEYOND)):
            for row in clusters[clusters[column].isin([order])].itertuples():
                span = edges.loc[row.start, "start"], edges.loc[row.stop, "stop"]
                axes.axvspan(*span, zorder=0, **style)
        axes.set_ylabel(f"Order {order} ({unit})")
    bottom = panels[-1]
    bottom.set_xlim(edges["start"].iloc[0], edges["stop"].iloc[-1])
    name = "row" if time_name is None else short_label(time_name)
    bottom.set_xlabel(f"Time in the trial ({name})", parse_math=False)
    if not is_numeric:
        step = -(-len(times) // MAX_NAMED_TIMES)
        bottom.set_xticks(places[::step], map(short_label, times[::step]), parse_math=False)
    elif times.dtype.kind != "f":
        bottom.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    _add_legend(panels[0], course, clusters)
    return figure


def _draw_order(axes: Axes, own: pd.DataFrame, places: Floats) -> None:
    values, is_resolved = own["local_difference"], own["resolved"].to_numpy()
    axes.axhline(0, color="black", linewidth=0.8)
    axes.plot(places, values, color=GREY, linewidth=1)
    axes.plot(places, values.where(is_resolved), ".-", color=BLUE, markersize=4)
    heights = np.full(np.count_nonzero(~is_resolved), 0.04)
    marks = {"color": GREY, "markersize": 4, "transform": axes.get_xaxis_transform()}
    axes.plot(places[~is_resolved], heights, "x", **marks)  # type: ignore[arg-type]
    axes.spines[["top", "right"]].set_visible(False)


def _add_legend(axes: Axes, course: pd.DataFrame, clusters: pd.DataFrame) -> None:
    entries: list[Line2D | Patch] = [Line2D([], [], color=BLUE, label="local difference")]
    if not course["resolved"].all():
        entries.append(Line2D([], [], color=GREY, marker="x", ls="", label="unresolved"))
    if len(clusters):
        entries.append(Patch(label="significant somewhere within", **SPAN))  # type: ignore[arg-type]
    if clusters["higher_order"].notna().any():
        entries.append(Patch(label="more than lower orders explain", **BEYOND))  # type: ignore[arg-type]
    axes.legend(
        handles=entries,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=len(entries),
        frameon=False,
        fontsize="small",
    )
