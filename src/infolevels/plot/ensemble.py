"""The figure of an ensemble."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from infolevels.data.trees.hierarchy import Alignment, Hierarchy
from infolevels.plot.style import short_label
from infolevels.plot.tree import MAX_NAMED_ELEMENTS, Drawing


def plot_ensemble(
    center: Hierarchy, statistics: pd.DataFrame, align: Alignment, unit: str, title: str
) -> Figure:
    figure, panels = plt.subplots(1, 3, figsize=(13, 9), layout="constrained")
    figure.suptitle(title)
    drawing, colours = Drawing.of(center.tree, align), plt.get_cmap("viridis")
    labels = {
        "mean": f"Mean shared information ({unit})",
        "std": f"Its standard deviation ({unit})",
        "relative_std": "Deviation relative to the mean",
    }
    for axes, (column, label) in zip(panels, labels.items(), strict=True):
        splits, clades = (
            np.where(center.tree.is_leaf, np.nan, statistics[name])
            for name in (column, f"subtree_{column}")
        )
        # The top splits hold most of the information, and a linear scale would show only them.
        norm = PowerNorm(0.5, vmin=0, vmax=np.nan_to_num(splits).max() or 1)
        drawing.draw(axes, splits, clades, colours, norm)
        figure.colorbar(
            ScalarMappable(norm, colours),
            ax=axes,
            location="bottom",
            label=label,
            pad=0.01,
            shrink=0.9,
        ).locator = MaxNLocator(4)
    if len(center) <= MAX_NAMED_ELEMENTS:
        for name, row in zip(center.elements, drawing.element_rows(), strict=True):
            panels[-1].text(1.02, row, short_label(name), va="center", fontsize=7, parse_math=False)
    return figure
