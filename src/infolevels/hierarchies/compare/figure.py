"""The figures of a comparison's levels: their alluvial diagrams, and how far each two agree."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.patches import Rectangle

from infolevels.hierarchies.compare import alluvial
from infolevels.hierarchies.compare.wording import level_label, side_name
from infolevels.hierarchies.measures.paired import PairedTrees
from infolevels.report.style import ORANGE, add_titles, new_figure, short_label

if TYPE_CHECKING:
    from infolevels.hierarchies.compare.result import Comparison

PANEL_INCHES, INCHES_A_LEVEL = 7.0, 0.36


def plot_alluvial(
    comparison: "Comparison", paired: PairedTrees, levels: list[int], *, with_matrix: bool
) -> Figure:
    """A diagram for each of these pairs of levels, counted from 1."""
    flows = [alluvial.flows_between(*paired.groups_at(level)) for level in levels]
    height = max(map(alluvial.inches_for, flows))
    matrix = comparison.level_agreement() if with_matrix else None
    shape = (1, 1) if matrix is None else matrix.shape
    above = (1.3 + INCHES_A_LEVEL * min(shape[0], 12)) * (shape != (1, 1))
    figure = new_figure((max(8, PANEL_INCHES * len(levels)), height + above + 1.9))
    add_titles(figure, comparison.headline, comparison.describe())
    part: FigureBase = figure
    if matrix is not None and above:
        top, part = figure.subfigures(2, height_ratios=[above, height + 0.7], squeeze=False)[:, 0]
        _draw_matrix(top.subplots(), matrix, paired)
    panels = part.subplots(1, len(levels), squeeze=False)[0]
    for axes, level, own in zip(panels, levels, flows, strict=True):
        alluvial.draw_alluvial(axes, own, (comparison.a, comparison.b), height)
        for side, number in enumerate(comparison.level_pairs[level - 1]):
            names = side_name(paired, side), level_label(paired, side, number)
            title = "\n".join(map(short_label, names))
            axes.text(
                side, 0, title, ha="center", va="bottom", weight="bold", size=9, parse_math=False
            )
    panels[0].legend(
        handles=alluvial.legend_entries(),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=5,
        frameon=False,
        fontsize="small",
        columnspacing=1,
    )
    return figure


def plot_level_agreement(comparison: "Comparison", paired: PairedTrees) -> Figure:
    matrix = comparison.level_agreement()
    n_rows, n_columns = matrix.shape
    figure = new_figure((3.5 + 0.6 * min(n_columns, 20), 2 + 0.45 * min(n_rows, 20)))
    _draw_matrix(figure.subplots(), matrix, paired)
    return figure


def _draw_matrix(axes: Axes, matrix: pd.DataFrame, paired: PairedTrees) -> None:
    axes.imshow(matrix, cmap="Blues", vmin=0, vmax=1, aspect=0.6)
    for (row, column), ami in np.ndenumerate(matrix.to_numpy()) if max(matrix.shape) <= 20 else ():
        colour = "white" if ami > 0.6 else "black"
        axes.text(column, row, f"{ami:z.2f}", ha="center", va="center", size=8, color=colour)
    for a, b in paired.level_pairs:
        if a in matrix.index and b in matrix.columns:
            corner = matrix.columns.get_loc(b) - 0.5, matrix.index.get_loc(a) - 0.5
            axes.add_patch(
                Rectangle(corner, 1, 1, fill=False, color=ORANGE, lw=2, clip_on=False, zorder=3)
            )
    for side, (axis, numbers) in enumerate(
        ((axes.yaxis, matrix.index), (axes.xaxis, matrix.columns))
    ):
        labels = [short_label(level_label(paired, side, number), 20) for number in numbers]
        style: dict[str, Any] = {"rotation": 30, "ha": "right"} if side else {}
        axis.set_ticks(range(len(labels)), labels, size=8, parse_math=False, **style)
        axis.set_label_text(short_label(side_name(paired, side)), size=9, parse_math=False)
    axes.set_title("Adjusted mutual information; paired levels are outlined", fontsize=9)
