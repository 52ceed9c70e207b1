"""The figure of a partial information decomposition."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from infolevels.analyses.pid import wording
from infolevels.inference.significance import LEVEL
from infolevels.report.style import BLUE, GREY, ORANGE, add_titles, new_figure, short_label

if TYPE_CHECKING:
    from infolevels.analyses.pid.result import PartialInformation

MAX_BARS, MAX_NAMED_SOURCES = 12, 24
ATOMS = {
    "redundancy": ("redundant", BLUE),
    "unique_1": ("unique to the first", "#6b6b6b"),
    "unique_2": ("unique to the second", GREY),
    "synergy": ("synergistic", ORANGE),
}


def plot_atoms(result: "PartialInformation") -> Figure:
    table = result.to_frame().dropna(subset="synergy")
    has_matrix = len(table) > 1
    figure = new_figure((11, 5.4) if has_matrix else (8, 2.8))
    add_titles(figure, result.headline, result.describe())
    if table.empty:
        return figure
    panels = figure.subplots(1, 1 + has_matrix, squeeze=False)[0]
    shown = wording.leading(table, MAX_BARS, is_exact=result.settings["exact"])
    _draw_bars(panels[0], shown, len(table), result.unit)
    if has_matrix:
        _draw_matrix(panels[1], result)
        for letter, axes in zip("ab", panels, strict=True):
            axes.set_title(letter, loc="left", fontweight="bold")
    return figure


def _draw_bars(axes: Axes, shown: pd.DataFrame, n_pairs: int, unit: str) -> None:
    atoms, places = shown[list(ATOMS)].clip(lower=0), range(len(shown))
    starts, ends = atoms.cumsum(axis=1) - atoms, atoms.sum(axis=1)
    for atom, (label, colour) in ATOMS.items():
        axes.barh(places, atoms[atom], left=starts[atom], color=colour, label=label)
    is_significant = (shown["p_value"] < LEVEL).to_numpy()
    if is_significant.any():
        marks = ends[is_significant] + 0.03 * ends.max(), np.flatnonzero(is_significant)
        axes.plot(*marks, "k.", label=f"synergy at p < {LEVEL}")
    names = [", ".join(short_label(name, 16) for name in pair) for pair in shown["variables"]]
    axes.set_yticks(places, names, parse_math=False, fontsize="small")
    axes.set(xlim=(0, 1.08 * ends.max() or 1), ylim=(len(shown) - 0.4, -0.6))
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.set_xlabel(f"Information about the target ({unit})")
    if n_pairs > 1:
        axes.set_title("By pair" + f" ({len(shown)} of {n_pairs:,})" * (len(shown) < n_pairs))
    axes.spines[["top", "right"]].set_visible(False)
    if n_pairs > 1:
        axes.legend(
            frameon=False,
            fontsize="small",
            ncols=3,
            loc="upper center",
            bbox_to_anchor=(0.5, -0.16),
        )
    else:
        axes.legend(frameon=False, fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))


def _draw_matrix(axes: Axes, result: "PartialInformation") -> None:
    """The two triangles share one scale, so that noise in the smaller does not look like much."""
    synergy, redundancy = result.matrix("synergy"), result.matrix("redundancy")
    is_above = np.triu(np.ones(synergy.shape, bool))
    values = np.where(is_above, synergy.clip(lower=0), -redundancy.clip(lower=0))
    colours = LinearSegmentedColormap.from_list("atoms", [BLUE, "white", ORANGE])
    limit = np.nanmax(np.abs(values)) or 1
    image = axes.imshow(
        values, colours.with_extremes(bad="#dddddd"), vmin=-limit, vmax=limit, interpolation="none"
    )
    bar = axes.figure.colorbar(image, ax=axes, shrink=0.85, format=lambda x, _: f"{abs(x):.3g}")
    bar.set_label(f"← redundancy      synergy → ({result.unit})")
    places = range(0, len(synergy), -(-len(synergy) // MAX_NAMED_SOURCES))
    names = [short_label(name, 14) for name in synergy.index[places]]
    axes.set_xticks(places, names, parse_math=False, fontsize="x-small", rotation=90)
    axes.set_yticks(places, names, parse_math=False, fontsize="x-small")
    axes.set_title("All pairs")
