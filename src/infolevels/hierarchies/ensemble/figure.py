"""The figures of an ensemble: its consensus, its map, and the elements that move most."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from infolevels._core.arrays import Ints
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.report.style import BLUE, DARK_VIRIDIS, add_titles, new_figure, short_label
from infolevels.report.tree_drawing import MAX_NAMED_ELEMENTS, Drawing, name_font_size, tree_inches

if TYPE_CHECKING:
    from infolevels.hierarchies.ensemble.result import Ensemble

N_UNSTABLE, MAX_RUNS = 10, 10
_PLACE = re.compile(r" \[\d+\]$")  # of a tree in its file
# Among many elements, a support is written only on a clade with this share of them.
SMALLEST_NUMBERED_CLADE = 1 / 40
# A chain has thousands of those, so only one is written in each cell of about a number's size.
GRID_OF_NUMBERS = 80, 25


def plot_ensemble(group: "Ensemble") -> Figure:
    consensus = group.consensus()
    figure = new_figure((11, 1.6 + max(5, tree_inches(len(consensus)))))
    spare = max(0.01, figure.get_figheight() - 7.6)
    axes = figure.subplot_mosaic(
        [["tree", "map"], ["tree", "moves"], ["tree", "."]],
        width_ratios=[1.35, 1],
        height_ratios=[3.5, 2.5, spare],
    )
    add_titles(figure, group.headline, group.describe())
    _draw_consensus(axes["tree"], consensus, 0.5)
    _draw_map(axes["map"], group)
    _draw_instability(axes["moves"], group.instability())
    return figure


def plot_consensus(group: "Ensemble", threshold: float) -> Figure:
    consensus = group.consensus(threshold)
    figure = new_figure((7, 1.3 + tree_inches(len(consensus))))
    _draw_consensus(figure.subplots(), consensus, threshold)
    return figure


def plot_map(group: "Ensemble") -> Figure:
    figure = new_figure((6, 5))
    _draw_map(figure.subplots(), group)
    return figure


def _draw_consensus(axes: Axes, consensus: Hierarchy, threshold: float) -> None:
    tree, n = consensus.tree, len(consensus)
    drawing, colours, norm = (
        Drawing.of(tree, "size"),
        DARK_VIRIDIS.reversed(),
        Normalize(threshold * (threshold < 1), 1),
    )
    # Every tree has the root and the tips, so their support says nothing.
    support = np.where((tree.size > 1) & (tree.depth > 0), tree.marks["support"], np.nan)
    drawing.draw(axes, support, support, colours, norm, by_branch=True)
    drawing.name_tips(axes, consensus)
    numbered: Ints = np.flatnonzero(~np.isnan(support))
    if n > MAX_NAMED_ELEMENTS:
        numbered = numbered[tree.size[numbered] > SMALLEST_NUMBERED_CLADE * n]
        numbered = drawing.distinguishable(numbered, GRID_OF_NUMBERS)
    for node in numbered:
        percent = 100 if support[node] == 1 else min(99, round(100 * support[node]))
        place = drawing.x[node], drawing.top[node] + tree.size[node] / 2
        style: dict[str, Any] = {
            "ha": "right",
            "va": "bottom",
            "size": name_font_size(n) - 1,
            "in_layout": False,
        }
        axes.annotate(str(percent), place, (-2, 1.5), textcoords="offset points", **style)
    rule = "Greedy" if threshold < 0.5 else "Strict" if threshold == 1 else "Majority"
    title = f"{rule} consensus of {n:,} elements{', unrooted' * consensus.unrooted}"
    if np.isnan(support).all():
        title += ":\nno group is held whole by so many. See the transfer supports"
    axes.set_title(title, fontsize="medium")
    assert axes.figure is not None
    axes.figure.colorbar(
        ScalarMappable(norm, colours),
        ax=axes,
        location="bottom",
        label="Support: the share of hierarchies with this group",
        shrink=0.7,
        aspect=35,
        pad=0.01,
    )


def _draw_map(axes: Axes, group: "Ensemble") -> None:
    points = group.coordinates()
    runs = pd.Series([_PLACE.sub("", own.name or "unnamed") for own in group.hierarchies])
    style: dict[str, Any] = {
        "s": float(np.interp(len(points), [50, 2000], [30, 5])),
        "linewidths": 0,
    }
    if 1 < runs.nunique() <= MAX_RUNS:
        for at, (name, own) in enumerate(points.groupby(runs, sort=False)):
            colour = colormaps["tab10"](at)
            axes.scatter(
                own["x"], own["y"], color=colour, alpha=0.7, label=short_label(name), **style
            )
    else:  # A sampler that has not settled shows as a trail.
        drawn = axes.scatter(points["x"], points["y"], c=points.index, cmap=DARK_VIRIDIS, **style)
        assert axes.figure is not None
        axes.figure.colorbar(drawn, ax=axes, label="Number of the hierarchy", aspect=30)
    axes.plot(*points.iloc[group.center_index], "k+", markersize=11, label="centre")
    for text in axes.legend(frameon=False, fontsize="small").get_texts():
        text.set_parse_math(False)
    axes.set(xlabel=f"First axis ({group.unit})", ylabel="Second axis")
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_title("Map of the distances", fontsize="medium")
    axes.spines[["top", "right"]].set_visible(False)


def _draw_instability(axes: Axes, instability: pd.Series) -> None:
    most = instability.iloc[:N_UNSTABLE]
    axes.barh(range(len(most)), most, color=BLUE)
    names = list(map(short_label, most.index))
    axes.set_yticks(range(len(most)), names, fontsize="small", parse_math=False)
    axes.set(xlabel="Share of the centre's branches that it breaks", xlim=(0, None))
    axes.invert_yaxis()
    axes.locator_params("x", nbins=4)
    axes.set_title("Elements that move most", fontsize="medium")
    axes.spines[["top", "right"]].set_visible(False)
