"""The shape of a hierarchy over the elements 0..n-1, as read-only arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.errors import InputError
from infolevels._kernels import trees


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are numbered in preorder. Node v holds `order[start[v] : start[v] + size[v]]`.

    `marks` holds further values per node: "label", and for dendrograms "height" and "step".
    """

    parent: Ints
    depth: Ints
    start: Ints
    size: Ints
    order: Ints
    marks: Mapping[str, np.ndarray]

    def __post_init__(self) -> None:
        for array in (self.parent, self.depth, self.start, self.size, self.order):
            array.flags.writeable = False

    @cached_property
    def n_children(self) -> Ints:
        return np.bincount(self.parent[1:], minlength=len(self.parent))

    @property
    def is_leaf(self) -> Flags:
        return self.n_children == 0

    def spread(self, blocks: Ints) -> Ints:
        """For each element, which of `blocks` holds it. They are in order and hold it once."""
        home = np.empty(len(self.order), np.int32)
        home[self.order] = np.repeat(blocks, self.size[blocks])
        return home

    def homes(self) -> Ints:
        """Each element's leaf."""
        return self.spread(np.flatnonzero(self.is_leaf))

    def node_sums(self, by_element: np.ndarray) -> Floats:
        running = np.append(0.0, np.cumsum(by_element[self.order]))
        return running[self.start + self.size] - running[self.start]

    def subtree_sums(self, by_node: Floats) -> Floats:
        return trees.sum_up(self.parent, by_node.astype(np.float64))

    def subtree_maxima(self, by_node: np.ndarray) -> Floats:
        return trees.max_up(self.parent, by_node.astype(np.float64))

    def path_sums(self, by_node: np.ndarray) -> Floats:
        """Sums from the root down to each node."""
        return trees.sum_down(self.parent, by_node.astype(np.float64))

    def split_entropies(self) -> Floats:
        """What each node's split adds to the entropy of the leaves."""
        sizes = self.size[1:]
        added = sizes / len(self.order) * np.log(self.size[self.parent[1:]] / sizes)
        return np.bincount(self.parent[1:], added, len(self.parent)).astype(np.float64)

    def without_nodes(self, dropped: Flags) -> "Tree":
        """The children of each dropped node pass to its parent. No leaf may be dropped."""
        nearest = trees.nearest_kept(self.parent, ~dropped)
        parent = np.append(-1, nearest[self.parent[1:]])
        root = int(np.argmin(dropped))
        parent[dropped] = root  # Left there with no elements, they are pruned.
        parent[root] = -1
        return build(parent, self.homes(), self.marks)


def build(parent: Ints, home: Ints, marks: Mapping[str, np.ndarray] | None = None) -> Tree:
    """Arrange a tree, given each node's parent (-1 for the root) and each element's node.

    Nodes with no elements below them are pruned. Elements that sit beside child nodes become one
    leaf among those.
    """
    marks = dict(marks or {})
    has_children = np.zeros(len(parent) + 1, bool)
    has_children[parent] = True
    if (beside := has_children[home]).any():
        nodes, leaves = np.unique(home[beside], return_inverse=True)
        home = home.astype(np.int64)
        home[beside] = len(parent) + leaves
        parent = np.append(parent, nodes)
        marks = {name: np.append(v, np.full(len(nodes), None)) for name, v in marks.items()}

    parent, home = parent.astype(np.int32), home.astype(np.int32)
    queue = trees.breadth_first(parent, int(np.argmin(parent)))
    if len(queue) < len(parent):
        raise InputError("Some nodes are their own ancestors. Give a tree, which has no cycle.")
    (source, parent, depth, start, size), order = trees.preorder(parent, home, queue)
    return Tree(parent, depth, start, size, order, {name: v[source] for name, v in marks.items()})
