"""The figure of a tree of variables."""

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from infolevels._core.arrays import Floats
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.report.style import DARK_VIRIDIS, new_figure
from infolevels.report.tree_drawing import Drawing, tree_inches


def plot_support(hierarchy: Hierarchy, support: Floats, title: str) -> Figure:
    height = 1.3 + tree_inches(len(hierarchy))
    figure = new_figure((8, height))
    axes = figure.subplots()
    figure.suptitle(title, fontsize="medium")
    drawing, colours, norm = (
        Drawing.of(hierarchy.tree, "size"),
        DARK_VIRIDIS.reversed(),
        Normalize(0, 1),
    )
    # Every tree has the root and the leaves, so their support says nothing.
    shown = np.where(hierarchy.tree.is_leaf | (hierarchy.tree.depth == 0), np.nan, support)
    drawing.draw(axes, shown, shown, colours, norm)
    drawing.name_tips(axes, hierarchy)
    label = "Support: the share of resampled trees with this group"
    figure.colorbar(
        ScalarMappable(norm, colours),
        ax=axes,
        location="bottom",
        label=label,
        shrink=0.6,
        aspect=30,
        pad=0.1 / height,
    )
    return figure
