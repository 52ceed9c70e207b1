"""The level at which each node splits. Two trees' splits are compared within a level.

By depth, a node's level is its depth. By size, level l leaves whole the nodes of at most
n / 4^(l + θ) elements, so that one outlier at the root shifts nothing. Where those limits fall is
arbitrary, so each measure is a mean over four offsets θ. Each offset gives a hierarchy again, to
which the paper's definitions apply.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._kernels.partitions import SIZE_OFFSETS, n_size_levels, size_limit
from infolevels._kernels.trees import smaller_children
from infolevels.data.trees.tree import Tree


@dataclass(frozen=True)
class LevelAssignment:
    """A level for each node's split, counted from 0 at the root.

    The kernels apply a split as *moves*: each child but the largest moves its elements out of the
    parent's block, and the largest is what remains.
    """

    tree: Tree
    levels: Ints

    @cached_property
    def n_levels(self) -> int:
        return int(self.levels[self.tree.n_children > 1].max(initial=-1)) + 1

    @cached_property
    def moved_children(self) -> Ints:
        """The node of each move, sorted by level and then from the root down."""
        children = smaller_children(self.tree.parent, self.tree.size)
        parents = self.tree.parent[children]
        keys = self.levels[parents].astype(np.int64) * len(self.levels) + parents
        return children[np.argsort(keys, kind="stable")]

    @cached_property
    def moves(self) -> Ints:
        """Rows (level, start, size): when a child moves, and its range in `Tree.order`."""
        tree, children = self.tree, self.moved_children
        columns = [self.levels[tree.parent[children]], tree.start[children], tree.size[children]]
        return np.column_stack(columns).astype(np.int32, copy=False)

    def block_count_changes(self) -> Ints:
        """Rows (level, size, change): the net change in the number of blocks of that size."""
        tree, inner = self.tree, ~self.tree.is_leaf
        radix = np.int64(len(tree.order) + 1)  # Packs a level and a size into one key.
        made = self.levels[tree.parent[1:]] * radix + tree.size[1:]
        split = self.levels[inner] * radix + tree.size[inner]
        (made, n_made), (split, n_split) = (np.unique(k, return_counts=True) for k in (made, split))
        keys, positions = np.unique(np.append(made, split), return_inverse=True)
        changes = np.bincount(positions, np.append(n_made, -n_split)).astype(np.int64)
        return np.column_stack([*np.divmod(keys, radix), changes])[changes != 0]


@dataclass(frozen=True)
class AlignedTree:
    """A tree with the levels of its splits, ready to be compared.

    `order` is `tree.order` with the elements numbered as in the first of the hierarchies compared.
    `assignments` has one entry by depth, and one for each offset by size.
    """

    tree: Tree
    order: Ints
    assignments: list[LevelAssignment]
    is_kept: Flags | None = None  # by node of the whole tree, if its finest levels were left out

    def by_whole_tree(self, by_node: Floats) -> Floats:
        """With 0 for the nodes that were left out."""
        if self.is_kept is None:
            return by_node
        values = np.zeros(len(self.is_kept))
        values[self.is_kept] = by_node
        return values


def at_depths(aligned: AlignedTree, depths: Ints) -> AlignedTree:
    """With a level for each of these depths, which takes in the splits since the one before."""
    is_kept = aligned.tree.depth <= depths[-1]
    tree = aligned.tree if is_kept.all() else aligned.tree.without_nodes(~is_kept)
    levels = np.searchsorted(depths, tree.depth, side="right")
    return AlignedTree(tree, aligned.order, [LevelAssignment(tree, levels)], is_kept)


def assign_levels(tree: Tree, is_by_size: bool) -> list[LevelAssignment]:
    if not is_by_size:
        return [LevelAssignment(tree, tree.depth)]
    n = len(tree.order)
    levels = range(n_size_levels(n))
    size_limits = np.array([[size_limit(n, k, offset) for k in levels] for offset in SIZE_OFFSETS])
    # A node's level is the number of limits that its size does not exceed.
    return [
        LevelAssignment(tree, np.searchsorted(-limits, -tree.size, side="right"))
        for limits in size_limits
    ]


def count_levels(a: AlignedTree, b: AlignedTree) -> int:
    """Down to the last level at which either tree splits, and at least 1."""
    return max(1, *(assignment.n_levels for assignment in a.assignments + b.assignments))
