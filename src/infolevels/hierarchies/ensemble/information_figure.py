"""The paper's figure of an ensemble: the information that the centre's nodes share with it."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from infolevels.report.style import DARK_VIRIDIS, new_figure
from infolevels.report.tree_drawing import Drawing, tree_inches

if TYPE_CHECKING:
    from infolevels.hierarchies.ensemble.result import Ensemble


def plot_information(group: "Ensemble", statistics: pd.DataFrame, *, subtrees: bool) -> Figure:
    """The centre three times, coloured by the columns of `Ensemble.node_statistics`."""
    center, unit = group.center, group.unit
    height = 1.3 + tree_inches(len(center))
    figure = new_figure((11, height))
    panels = figure.subplots(1, 3)
    figure.suptitle(group.describe())
    drawing, colours = Drawing.of(center.tree, group.align), DARK_VIRIDIS
    labels = {
        "mean": f"Mean shared information ({unit})",
        "std": f"Its standard deviation ({unit})",
        "relative_std": "Deviation relative to the mean",
    }
    for axes, (column, label) in zip(panels, labels.items(), strict=True):
        splits, clades = (
            np.where(center.tree.is_leaf, np.nan, statistics[name])
            for name in ("subtree_" * subtrees + column, f"subtree_{column}")
        )
        # The top splits hold most of the information, and a linear scale would show only them.
        norm = PowerNorm(0.5, vmin=0, vmax=np.nan_to_num(splits).max() or 1)
        drawing.draw(axes, splits, clades, colours, norm)
        figure.colorbar(
            ScalarMappable(norm, colours),
            ax=axes,
            location="bottom",
            label=label,
            pad=0.1 / height,
            shrink=0.9,
        ).locator = MaxNLocator(4)
    drawing.name_tips(panels[-1], center)
    return figure
