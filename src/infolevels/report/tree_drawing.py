"""A tree drawn sideways, legible at any size: clades too thin to see become wedges."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Colormap, Normalize

from infolevels._core.arrays import Floats, Ints
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.data.trees.names import node_names
from infolevels.data.trees.tree import Tree
from infolevels.report.style import GREY, short_label

MAX_NAMED_ELEMENTS = 200
# Among more, the clades with between these shares of the elements are named.
SMALLEST_NAMED_CLADE, LARGEST_NAMED_CLADE = 1 / 70, 1 / 12
INCHES_WITHOUT_NAMES = 8.0
# A clade with less than this share of the elements is drawn as one wedge.
THINNEST_CLADE = 1 / 120
# Of the nodes that fall in one cell of a grid with so many rows and columns, only one is drawn.
GRID = 1000, 100


def name_font_size(n_elements: int) -> float:
    return float(np.interp(n_elements, [20, 100], [10, 7]))


def tree_inches(n_elements: int) -> float:
    """A height that leaves each name a line."""
    if n_elements > MAX_NAMED_ELEMENTS:
        return INCHES_WITHOUT_NAMES
    return 1.2 + 1.25 * n_elements * name_font_size(n_elements) / 72


@dataclass(frozen=True)
class Drawing:
    """Where a tree's nodes go.

    `x` runs from 0 at the root to 1 at the tips. Each element has a row, and a node covers as many
    rows as it has elements, from `top` down.
    """

    tree: Tree
    x: Floats
    top: Floats

    @classmethod
    def of(cls, tree: Tree, align: str, rank: Floats | None = None) -> "Drawing":
        """Siblings are sorted by the mean `rank` of their elements, if that is given."""
        x = _from_0_to_1(tree.depth, tree)
        if align == "size":
            # Size alone would crowd the nodes of a chain, which differ by one element each. So
            # average it with the number of steps to the farthest tip.
            steps_to_tips = tree.subtree_maxima(tree.depth) - tree.depth
            x = (_from_0_to_1(-np.log(tree.size), tree) + _from_0_to_1(-steps_to_tips, tree)) / 2
        if rank is None:
            return cls(tree, x, tree.start.astype(float))
        siblings = np.lexsort([tree.node_sums(rank) / tree.size, tree.parent])
        before = np.cumsum(tree.size[siblings]) - tree.size[siblings]
        first_sibling = np.searchsorted(tree.parent[siblings], tree.parent[siblings])
        offsets = np.empty(len(siblings))
        offsets[siblings] = before - before[first_sibling]
        return cls(tree, x, tree.path_sums(offsets))

    def element_rows(self, rank: Floats | None = None) -> Floats:
        """Each element's y. Within a leaf, they are sorted by `rank`."""
        tops = self.top[self.tree.leaf_of_element()]
        return np.argsort(np.lexsort([tops] if rank is None else [rank, tops])).astype(float) + 0.5

    def draw(
        self,
        axes: Axes,
        splits: Floats,
        clades: Floats,
        colours: Colormap,
        norm: Normalize,
        *,
        by_branch: bool = False,
    ) -> None:
        """Colour each fork by its node's `splits` value, and each wedge by `clades`.

        `by_branch` colours the branch above a node, in place of the fork below it.
        """
        tree, x, n = self.tree, self.x, len(self.tree.order)
        paint = colours.with_extremes(bad=GREY)
        y = self.top + tree.size / 2
        forks = (tree.size > THINNEST_CLADE * n) & ~tree.is_leaf
        shown = np.append(True, forks[tree.parent[1:]])
        branches = self.distinguishable(1 + np.flatnonzero(shown[1:]))
        above = tree.parent[branches]
        corners = [(x[above], y[above]), (x[above], y[branches]), (x[branches], y[branches])]
        axes.add_collection(
            LineCollection(
                list(np.transpose(corners, (2, 0, 1))),
                colors=paint(norm(splits[branches if by_branch else above])),
                linewidths=0.5 + 2.5 * (tree.size[branches] / n) ** 0.3,
            )
        )
        wedge_nodes = self.distinguishable(np.flatnonzero(shown & ~forks))
        self._draw_wedges(axes, wedge_nodes, paint(norm(clades[wedge_nodes])))
        axes.set(xlim=(-0.02, 1), ylim=(n, 0))
        axes.set_axis_off()

    def name_tips(self, axes: Axes, hierarchy: Hierarchy) -> None:
        n = len(hierarchy)
        for row, name in self.names(hierarchy, self.element_rows()):
            axes.text(
                1.02,
                row,
                short_label(name, 36),
                va="center",
                size=name_font_size(n),
                parse_math=False,
            )

    def names(self, hierarchy: Hierarchy, rows: Floats) -> list[tuple[float, object]]:
        """With their rows: the elements' if they are few enough to read, and else some clades'."""
        tree, n = self.tree, len(hierarchy)
        if n <= MAX_NAMED_ELEMENTS:
            return list(zip(rows.tolist(), hierarchy.elements, strict=True))
        is_small = (tree.size <= LARGEST_NAMED_CLADE * n) | tree.is_leaf
        is_first = is_small & ~np.append(False, is_small[tree.parent[1:]])
        nodes = np.flatnonzero(is_first & (tree.size >= SMALLEST_NAMED_CLADE * n))
        names = node_names(hierarchy, nodes, with_level=True)
        return [
            (self.top[node] + tree.size[node] / 2, f"{short_label(name, 26)} ({tree.size[node]:,})")
            for node, name in zip(nodes, names, strict=True)
        ]

    def distinguishable(self, nodes: Ints, grid: tuple[int, int] = GRID) -> Ints:
        """One of the nodes in each cell of the grid: the eye cannot tell the others from it."""
        rows = (self.top[nodes] + self.tree.size[nodes] / 2) / len(self.tree.order)
        cells = np.round([grid[0] * rows, grid[1] * self.x[nodes]])
        return nodes[np.unique(cells, axis=1, return_index=True)[1]]

    def _draw_wedges(self, axes: Axes, wedge_nodes: Ints, colours: Floats) -> None:
        x, top, size = self.x[wedge_nodes], self.top[wedge_nodes], self.tree.size[wedge_nodes]
        middle, end = top + size / 2, np.ones(len(x))
        half = np.where(size > 1, 0.45 * size, 0)
        wedges = np.transpose([(x, middle), (end, middle - half), (end, middle + half)], (2, 0, 1))
        axes.add_collection(
            PolyCollection(list(wedges), facecolors=colours, edgecolors=colours, linewidths=0.8)
        )


def _from_0_to_1(values: np.ndarray, tree: Tree) -> Floats:
    """Rescale the nodes' positions so that the root is at 0 and the tips end at 1."""
    values = (values - values[0]).astype(float)
    width = values.max()
    if (tree.size[values == width] > 1).any():
        width += 1  # Leave room for the wedge of an unsplit leaf.
    return values / (width or 1)
