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
    """Arrays with an entry per node, in preorder: node 0 is the root, whose `parent` is -1.

    `order` lists the elements as they stand from the first leaf to the last, so that node v holds
    `order[start[v] : start[v] + size[v]]`. `marks` holds optional arrays by node: its "label", the
    "length" of the branch above it (NaN if it has none), a consensus's "support", and in a
    dendrogram the "height" of its merge and its "step", which counts the merges before it.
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

    def node_of_element(self, nodes: Ints) -> Ints:
        """Which of `nodes` holds each element. They must partition the elements, in preorder."""
        holders = np.empty(len(self.order), np.int32)
        holders[self.order] = np.repeat(nodes, self.size[nodes])
        return holders

    def leaf_of_element(self) -> Ints:
        return self.node_of_element(np.flatnonzero(self.is_leaf))

    def node_sums(self, by_element: np.ndarray) -> Floats:
        """For each node, the sum over its elements."""
        running = np.append(0.0, np.cumsum(by_element[self.order]))
        return running[self.start + self.size] - running[self.start]

    def subtree_sums(self, by_node: Floats) -> Floats:
        """For each node, the sum over itself and all the nodes below it."""
        return trees.sum_up(self.parent, by_node.astype(np.float64))

    def subtree_maxima(self, by_node: np.ndarray) -> Floats:
        """For each node, the maximum over itself and all the nodes below it."""
        return trees.max_up(self.parent, by_node.astype(np.float64))

    def path_sums(self, by_node: np.ndarray) -> Floats:
        """For each node, the sum over itself and its ancestors."""
        return trees.sum_down(self.parent, by_node.astype(np.float64))

    def blocks_at_depth(self, depth: int) -> Ints:
        """The nodes at this depth, and the leaves above it."""
        return np.flatnonzero((self.depth == depth) | (self.is_leaf & (self.depth < depth)))

    def disjoint(self, nodes: Ints, limit: int) -> Ints:
        """The first few of these nodes that share no element with an earlier one."""
        taken: list[int] = []
        while len(nodes) and len(taken) < limit:
            taken.append(first := nodes[0])
            start, ends = self.start[first], self.start[nodes] + self.size[nodes]
            nodes = nodes[(ends <= start) | (self.start[nodes] >= start + self.size[first])]
        return np.array(taken, np.intp)

    def leaf_entropy(self) -> float:
        """The entropy, in nats, of the leaf that holds a random element."""
        sizes, n = self.size[self.is_leaf], len(self.order)
        return float(np.sum(sizes * np.log(n / sizes)) / n)

    def split_entropies(self) -> Floats:
        """What each node's split adds to the entropy of the leaves."""
        sizes = self.size[1:]
        added = sizes / len(self.order) * np.log(self.size[self.parent[1:]] / sizes)
        return np.bincount(self.parent[1:], added, len(self.parent)).astype(np.float64)

    def without_nodes(self, dropped: Flags) -> "Tree":
        """The children of each dropped node pass to its parent.

        A leaf may go only with all that is below some node, which then becomes a leaf.
        """
        kept = ~dropped
        number = np.cumsum(kept, dtype=np.int32) - 1
        parent = number[trees.nearest_kept(self.parent, kept)[self.parent[kept]]]
        parent[0] = -1
        depth = self.path_sums(kept)[kept].astype(np.int32) - 1
        marks = {name: values[kept] for name, values in self.marks.items()}
        return Tree(parent, depth, self.start[kept], self.size[kept], self.order, marks)


def build(
    parent: Ints, node_of_element: Ints, marks: Mapping[str, np.ndarray] | None = None
) -> Tree:
    """Arrange a tree, given each node's parent (-1 for the root) and each element's node.

    Nodes with no elements below them are pruned. Elements that sit beside child nodes become one
    leaf among those.
    """
    marks = dict(marks or {})
    has_children = np.zeros(len(parent) + 1, bool)
    has_children[parent] = True
    if (beside_nodes := has_children[node_of_element]).any():
        nodes, leaves = np.unique(node_of_element[beside_nodes], return_inverse=True)
        node_of_element = node_of_element.astype(np.int64)
        node_of_element[beside_nodes] = len(parent) + leaves
        parent = np.append(parent, nodes)
        marks = {name: np.append(v, np.full(len(nodes), None)) for name, v in marks.items()}

    parent, node_of_element = parent.astype(np.int32), node_of_element.astype(np.int32)
    queue = trees.breadth_first(parent, int(np.argmin(parent)))
    if len(queue) < len(parent):
        raise InputError("Some nodes are their own ancestors. Give a tree, which has no cycle.")
    (old_numbers, parent, depth, start, size), order = trees.preorder(
        parent, node_of_element, queue
    )
    marks = {name: values[old_numbers] for name, values in marks.items()}
    return Tree(parent=parent, depth=depth, start=start, size=size, order=order, marks=marks)
