"""An alluvial diagram: two sets of named groups, and ribbons for the elements that they share."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.data.trees.names import node_names
from infolevels.hierarchies.compare.matches import MOST_STRAYS, SMALLEST_PIECE
from infolevels.report.style import ORANGE, PALE_BLUE, short_label

COLOURS = {
    "same": PALE_BLUE,
    "split": ORANGE,
    "merged": "#7b3294",
    "moved": "#1b9e77",
    "strays": "#d0d0d0",
}
MAX_GROUPS, N_LARGEST = 30, 6
# Of the widest ribbon. Thinner ones cannot be seen, and bring no group into the figure.
THINNEST_RIBBON = 0.02
OTHERS = -1
LINE_INCHES, SPARE_INCHES = 0.17, 2.5


def legend_entries() -> list[Patch]:
    return [Patch(color=colour, alpha=0.7, label=name) for name, colour in COLOURS.items()]


def flows_between(a: np.ndarray, b: np.ndarray) -> pd.DataFrame:
    """`a` and `b` are each element's group. Among many groups, most are pooled as `OTHERS`."""
    flows = pd.DataFrame({"a": a, "b": b}).groupby(["a", "b"]).size().reset_index(name="n")
    for side in "ab":
        flows[f"size_{side}"] = flows.groupby(side)["n"].transform("sum")
    of_a, of_b = flows["n"] / flows["size_a"], flows["n"] / flows["size_b"]
    is_piece, is_part = of_b > 0.5, of_a > 0.5  # most of its target; most of its source

    def is_one_of_several(flags: pd.Series, shares: pd.Series, side: str) -> pd.Series:
        """A large group is not changed by a small piece, but the piece is."""
        large = shares.where(flags & (shares > SMALLEST_PIECE), 0)
        return flags & (large.groupby(flows[side]).transform("sum") > large)

    is_split, is_merged = (
        is_one_of_several(is_piece, of_a, "a"),
        is_one_of_several(is_part, of_b, "b"),
    )
    is_split &= ~(is_merged & (of_a > of_b))
    is_large = np.minimum(of_a, of_b) > SMALLEST_PIECE
    kinds = {
        "split": is_split,
        "merged": is_merged,
        "same": is_piece & is_part,
        "moved": is_large & (np.maximum(of_a, of_b) > MOST_STRAYS),
    }
    flows["kind"] = np.select(list(kinds.values()), list(kinds), "strays")

    shown = _most_telling(flows)
    for side in "ab":
        flows[side] = flows[side].where(flows[side].isin(shown[side]), OTHERS)
    flows = flows[(flows["a"] != OTHERS) | (flows["b"] != OTHERS)]
    return flows.groupby(["a", "b", "kind"], as_index=False)["n"].sum()


def _most_telling(flows: pd.DataFrame) -> pd.DataFrame:
    """As many as leave each group a line: the largest, and then the greatest changes, whole."""
    n = flows["n"]
    if max(flows["a"].nunique(), flows["b"].nunique()) <= MAX_GROUPS / 2:
        return flows
    change = n.where(flows["kind"] == "moved", 0)
    for kind, side in (("split", "a"), ("merged", "b")):
        pieces = n[flows["kind"] == kind].groupby(flows[side])
        change = change.add(pieces.transform("sum") - pieces.transform("max"), fill_value=0)
    change[n.nlargest(N_LARGEST).index] = np.inf
    ranked = flows.assign(change=change)[n >= THINNEST_RIBBON * n.max()]
    ranked = ranked.sort_values(["change", "n"], ascending=False, kind="stable")
    n_groups = np.maximum(*((~ranked[side].duplicated()).cumsum() for side in "ab"))
    return ranked[n_groups <= MAX_GROUPS]


def inches_for(flows: pd.DataFrame) -> float:
    return SPARE_INCHES + LINE_INCHES * max(flows["a"].nunique(), flows["b"].nunique())


def draw_alluvial(
    axes: Axes, flows: pd.DataFrame, hierarchies: tuple[Hierarchy, Hierarchy], inches: float
) -> None:
    """Heights are in inches, so that each name has a line."""
    orders = _orders(flows)
    sizes = [
        flows.groupby(side)["n"].sum()[order] for side, order in zip("ab", orders, strict=True)
    ]
    scale = (inches - LINE_INCHES * max(map(len, sizes))) / flows["n"].sum()
    flows = flows.assign(
        place_a=sizes[0].index.get_indexer(flows["a"]),
        place_b=sizes[1].index.get_indexer(flows["b"]),
    )
    tops = []
    for x, side, other, own, hierarchy in zip((0, 1), "ab", "ba", sizes, hierarchies, strict=True):
        gap = (inches - scale * own.sum()) / len(own)
        top = scale * (own.cumsum() - own) + gap * (np.arange(len(own)) + 0.5)
        in_order = flows.sort_values([f"place_{side}", f"place_{other}"])
        before = in_order.groupby(side)["n"].cumsum() - in_order["n"]
        tops.append((in_order[side].map(top) + scale * before).sort_index().to_numpy())
        axes.bar(x, scale * own, 0.04, top, color="#333333", linewidth=0)
        names = iter(node_names(hierarchy, own.index[own.index != OTHERS]))
        for node, size in own.items():
            text = (
                "other groups" if node == OTHERS else f"{short_label(next(names), 34)}, n={size:,}"
            )
            place, align = (
                (x + (0.04 if x else -0.04), top[node] + scale * size / 2),
                "left" if x else "right",
            )
            axes.text(*place, text, ha=align, va="center", size=8, parse_math=False)

    steps = np.linspace(0, 1, 30)
    upper = tops[0][:, None] + np.outer(tops[1] - tops[0], 3 * steps**2 - 2 * steps**3)
    lower = upper + scale * flows["n"].to_numpy()[:, None]
    outlines = np.stack(
        np.broadcast_arrays(np.append(steps, steps[::-1]), np.hstack([upper, lower[:, ::-1]])), -1
    )
    strays_first = np.argsort(flows["kind"].to_numpy() != "strays", kind="stable")
    colours = flows["kind"].map(COLOURS).to_numpy()[strays_first]
    axes.add_collection(
        PolyCollection(
            list(outlines[strays_first]), facecolors=colours, alpha=0.7, linewidths=0, zorder=0
        )
    )
    axes.set(xlim=(-0.03, 1.03), ylim=(inches, 0))
    axes.set_axis_off()


def _orders(flows: pd.DataFrame) -> tuple[list[int], list[int]]:
    """From the largest flow down, the runs of groups at its two ends are set side by side."""
    runs = {(side, node): [(side, node)] for side in "ab" for node in flows[side]}
    named = flows[(flows["a"] != OTHERS) & (flows["b"] != OTHERS)]
    for a, b in named.sort_values("n", ascending=False, kind="stable")[["a", "b"]].to_numpy():
        if (one := runs["a", a]) is not (other := runs["b", b]):
            is_early = 2 * one.index(("a", a)) + 1 < len(one)
            is_late = 2 * other.index(("b", b)) + 1 > len(other)
            other = other[::-1] if is_early != is_late else other
            joined = other + one if is_early else one + other
            runs.update(dict.fromkeys(joined, joined))
    totals = {side: flows.groupby(side)["n"].sum() for side in "ab"}
    distinct = {run[0]: run for run in runs.values()}.values()
    by_size = sorted(
        distinct, key=lambda run: (run[0][1] == OTHERS, -sum(totals[s][n] for s, n in run))
    )
    a, b = ([node for run in by_size for own, node in run if own == side] for side in "ab")
    return a, b
