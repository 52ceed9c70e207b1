"""A tanglegram: two trees face to face, with each element's places linked."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from infolevels._core.arrays import Floats
from infolevels.data.trees.elements import locate
from infolevels.report.style import BLUE, add_titles, new_figure, short_label
from infolevels.report.tree_drawing import MAX_NAMED_ELEMENTS, Drawing, name_font_size, tree_inches

if TYPE_CHECKING:
    from infolevels.hierarchies.compare.result import Comparison

DISAGREEMENT = LinearSegmentedColormap.from_list("disagreement", [BLUE, "#f2b134", "#b2182b"])
UNIT_INTERVAL = Normalize(0, 1, clip=True)
TREE_INCHES, LINK_INCHES, INCHES_A_LETTER_A_POINT = 2.3, 2.0, 0.009
MAX_LINKS = 300
N_WORST_LINKS = 30
MAX_LEVELS_AS_BARS = 30


def plot_tanglegram(comparison: "Comparison", titles: list[str]) -> Figure:
    """The levels against chance, above the two trees with each element's places linked."""
    a, b, align, unit = comparison.a, comparison.b, comparison.align, comparison.unit
    levels, elements = comparison.to_frame("level"), comparison.to_frame("element")
    nodes = [comparison.to_frame("node", side=side) for side in "ab"]
    in_b = locate(a.elements, b.elements)  # The position in `b` of each element of `a`.
    in_a = np.argsort(in_b)
    # Sort each tree's siblings by their rows in the other tree, so that fewer links cross.
    left = Drawing.of(a.tree, align)
    right = Drawing.of(b.tree, align, left.element_rows()[in_a])
    left = Drawing.of(a.tree, align, right.element_rows()[in_b])
    left_rows = left.element_rows(right.element_rows()[in_b])
    right_rows = right.element_rows(left_rows[in_a])[in_b]
    names = [
        [(row, short_label(name, 36)) for row, name in side]
        for side in (left.names(a, left_rows), right.names(b, right_rows[in_a]))
    ]
    longest = max((len(name) for side in names for _, name in side), default=0)
    margin = 0.1 + INCHES_A_LETTER_A_POINT * name_font_size(len(a)) * longest
    middle = LINK_INCHES + 2 * margin

    height = tree_inches(len(in_b))
    figure = new_figure((2 * TREE_INCHES + middle + 2, 4.8 + height))
    axes = figure.subplot_mosaic(
        [["levels"] * 3, ["a", "links", "b"]],
        height_ratios=[1.9, height],
        width_ratios=[TREE_INCHES, middle, TREE_INCHES],
    )
    add_titles(figure, comparison.headline, comparison.describe())
    _draw_levels(axes["levels"], levels, align, unit)

    for name, drawing, table, title in zip("ab", (left, right), nodes, titles, strict=True):
        shared, entropy = table["hmi"].to_numpy(), table["entropy"].to_numpy()
        clades = _unshared_fraction(
            drawing.tree.subtree_sums(shared), drawing.tree.subtree_sums(entropy)
        )
        drawing.draw(
            axes[name], _unshared_fraction(shared, entropy), clades, DISAGREEMENT, UNIT_INTERVAL
        )
        axes[name].set_title(short_label(title), fontsize="medium", parse_math=False)
    axes["b"].invert_xaxis()

    possible = (elements["entropy_a"] + elements["entropy_b"]).to_numpy() / 2
    unshared = np.nan_to_num(_unshared_fraction(elements["hmi"].to_numpy(), possible))
    _draw_links(axes["links"], left_rows, right_rows, unshared, names, margin / middle)
    figure.colorbar(
        ScalarMappable(UNIT_INTERVAL, DISAGREEMENT),
        ax=[axes[name] for name in ("a", "links", "b")],
        location="bottom",
        shrink=0.5,
        aspect=40,
        pad=0.1 / height,
        label="Share of a split's or an element's information that the other hierarchy lacks\n"
        "(wedges are small clades; grey ones are not split)",
    )
    return figure


def _unshared_fraction(shared: Floats, entropy: Floats) -> Floats:
    return 1 - shared / np.where(entropy > 0, entropy, np.nan)


def _draw_levels(axes: Axes, levels: pd.DataFrame, align: str, unit: str) -> None:
    as_bars = len(levels) <= MAX_LEVELS_AS_BARS
    if as_bars:
        axes.bar(levels.index, levels["hmi"], color=BLUE, width=0.6, label="shared (HMI)")
        axes.set_xlim(0.4, len(levels) + 0.6)
    else:
        axes.fill_between(levels.index, levels["hmi"], color=BLUE, label="shared (HMI)")
    for column, label, colour, marker in (
        ("ehmi", "expected by chance", "#e08214", "o"),
        ("entropy_a", "all of a's splits", "#555555", "<"),
        ("entropy_b", "all of b's splits", "#aaaaaa", ">"),
    ):
        axes.plot(levels[column], color=colour, marker=marker if as_bars else "", label=label)
    meaning = {"depth": "depth", "levels": "as paired"}.get(align, "blocks shrink fourfold a level")
    axes.set(xlabel=f"Level ({meaning})", ylabel=f"Information ({unit})")
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))


def _draw_links(
    axes: Axes,
    left: Floats,
    right: Floats,
    unshared: Floats,
    names: list[list[tuple[float, str]]],
    margin: float,
) -> None:
    """Among many elements, link evenly spaced ones and the worst placed, which are drawn last."""
    n = len(left)
    shown = np.argsort(left)[:: math.ceil(n / MAX_LINKS)]
    shown = np.union1d(shown, np.argsort(unshared)[-N_WORST_LINKS:])
    shown = shown[np.argsort(unshared[shown])]
    size = name_font_size(n)
    style = {"va": "center", "fontsize": size, "parse_math": False, "in_layout": False}
    for x, side in enumerate(names):
        for row, label in side:
            axes.text(x, row, label, None, ha="right" if x else "left", **style)
    axes.add_collection(
        LineCollection(
            [[(margin, left[i]), (1 - margin, right[i])] for i in shown],
            colors=DISAGREEMENT(UNIT_INTERVAL(unshared[shown])),
            linewidths=1.2 if n <= MAX_NAMED_ELEMENTS else 0.6,
        )
    )
    axes.set(xlim=(0, 1), ylim=(n, 0))
    if len(shown) < n:
        axes.set_title(f"{len(shown)} elements, the {N_WORST_LINKS} worst included", fontsize=9)
    axes.set_axis_off()
