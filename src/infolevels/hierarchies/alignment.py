"""At which level each node splits.

By depth, that is its depth. By size, level l leaves whole the nodes of at most n / 4^(l + θ)
elements, so that one outlier at the root shifts nothing. Each offset θ is a *variant*: again a
hierarchy, to which every measure applies. Results are means over the variants.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._kernels.trees import smaller_children
from infolevels.data.trees.hierarchy import Alignment
from infolevels.data.trees.tree import Tree

SIZE_BASE = 4
SIZE_OFFSETS = (0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Variant:
    tree: Tree
    levels: Ints  # per node; 0 is the root's split

    @cached_property
    def n_levels(self) -> int:
        return int(self.levels[self.tree.n_children > 1].max(initial=-1)) + 1

    @cached_property
    def movers(self) -> Ints:
        """The children that leave their parents' blocks: by level, then from the top down."""
        children = smaller_children(self.tree.parent, self.tree.size)
        parents = self.tree.parent[children]
        keys = self.levels[parents].astype(np.int64) * len(self.levels) + parents
        return children[np.argsort(keys, kind="stable")]

    @cached_property
    def moves(self) -> Ints:
        tree, movers = self.tree, self.movers
        columns = [self.levels[tree.parent[movers]], tree.start[movers], tree.size[movers]]
        return np.column_stack(columns).astype(np.int32, copy=False)

    def changes(self) -> Ints:
        """Rows (level, size, number): the net number of blocks of each size that a level makes."""
        tree, inner = self.tree, ~self.tree.is_leaf
        radix = np.int64(len(tree.order) + 1)
        made = self.levels[tree.parent[1:]] * radix + tree.size[1:]
        split = self.levels[inner] * radix + tree.size[inner]
        (made, n_made), (split, n_split) = (np.unique(k, return_counts=True) for k in (made, split))
        keys, positions = np.unique(np.append(made, split), return_inverse=True)
        numbers = np.bincount(positions, np.append(n_made, -n_split)).astype(np.int64)
        return np.column_stack([*np.divmod(keys, radix), numbers])[numbers != 0]


def variants(tree: Tree, align: Alignment) -> list[Variant]:
    if align == "depth":
        return [Variant(tree, tree.depth)]
    n = len(tree.order)
    steps = np.arange(math.ceil(math.log(n, SIZE_BASE)) + 1)
    limits = (n / SIZE_BASE ** (steps + offset) for offset in SIZE_OFFSETS)
    # A node's level is the number of limits that leave it whole.
    return [Variant(tree, np.searchsorted(-limit, -tree.size, side="right")) for limit in limits]
