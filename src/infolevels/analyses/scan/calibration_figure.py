"""The Q-Q plot of a scan's single p-values."""

import numpy as np
from matplotlib.figure import Figure
from scipy import special

from infolevels._core.arrays import Floats
from infolevels.inference.significance import LEVEL
from infolevels.report.style import BLUE, GREY, ORANGE, add_titles, new_figure


def plot_quantiles(sampled: Floats, best: Floats, n_groups: int, description: str) -> Figure:
    """The best groups stand at their ranks among all, and the sample at its own quantiles."""
    figure = new_figure((7, 6))
    axes, n_all = figure.subplots(), float(min(n_groups, 10**250))
    threshold = -np.log10(LEVEL / n_all)
    ceiling = 2 * threshold + 2
    for p_values, n, colour, label in (
        (np.sort(sampled), len(sampled), "#555555", f"{len(sampled):,} random groups"),
        (best, n_all, BLUE, f"the best {len(best):,} of {n_groups:,}"),
    ):
        ranks = np.arange(1, len(p_values) + 1)
        expected, heights = -np.log10((ranks - 0.5) / n), -np.log10(p_values)
        band = -np.log10(special.betaincinv(ranks, n - ranks + 1, [[LEVEL / 2], [1 - LEVEL / 2]]))
        axes.fill_between(expected, *band, color=GREY, alpha=0.4, linewidth=0)
        is_off = heights > ceiling
        axes.plot(expected[~is_off], heights[~is_off], "o", color=colour, markersize=4, label=label)
        if is_off.any():
            axes.plot(
                expected[is_off], [ceiling] * is_off.sum(), "^", color=colour, label="off the scale"
            )
    axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
    axes.axhline(threshold, color=ORANGE, linestyle="--", label="p = 0.05 for the whole search")
    axes.set(xlabel="Expected -log₁₀ p", ylabel="Observed -log₁₀ p", xlim=(0, None), ylim=(0, None))
    axes.legend(frameon=False, fontsize="small", loc="upper left")
    axes.spines[["top", "right"]].set_visible(False)
    add_titles(figure, "Single p-values against chance, with 95% bands", description)
    return figure
