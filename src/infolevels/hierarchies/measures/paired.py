"""Two matched hierarchies, ready to be scored on the levels that are paired."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._kernels import partitions
from infolevels.data.trees.edits import without_single_children
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.data.trees.names import level_name
from infolevels.hierarchies.measures.alignment import AlignedTree, at_depths, count_levels
from infolevels.hierarchies.measures.levels import LevelAgreement, Levels
from infolevels.hierarchies.measures.matching import Matched, can_pair_levels
from infolevels.hierarchies.measures.pairing import Pairing
from infolevels.hierarchies.measures.refinement import without_refinement


@dataclass(frozen=True)
class PairedTrees:
    matched: Matched
    hierarchies: list[Hierarchy]  # as they are scored
    trees: tuple[AlignedTree, AlignedTree]
    pairing: Pairing | None = None  # if levels were chosen

    @classmethod
    def of(cls, matched: Matched, *, keeps_nodes: bool = False) -> "PairedTrees":
        """Unless it `keeps_nodes`, a hierarchy may be rebuilt from just its paired levels."""
        hierarchies, pairing = matched.hierarchies, None
        if matched.align == "levels":
            leaves = matched.leaves()
            a, b = map(Levels.of, hierarchies, leaves)
            pairing = Pairing.of(a, b) if a and b else None
        if pairing is None:
            one, other = matched.aligned_trees()
            return cls(matched, hierarchies, (one, other))
        depths, scored = np.transpose(pairing.numbers), matched
        if not keeps_nodes and (rebuilt := without_refinement(hierarchies, leaves, pairing)):
            hierarchies, pairing = rebuilt
            depths = np.tile(1 + np.arange(len(pairing.pairs)), (2, 1))
            scored = replace(matched, hierarchies=hierarchies)
        one, other = map(at_depths, scored.aligned_trees(), depths)
        return cls(matched, hierarchies, (one, other), pairing)

    @property
    def is_by_depth(self) -> bool:
        """Whether pairing changed nothing."""
        if self.pairing is None:
            return self.matched.align != "size"
        return (
            not any(self.left_over)
            and all(i == j for i, j in self.level_pairs)
            and (len(self.level_pairs) == self.level_pairs[-1][0])
        )

    @property
    def differ_within_size_levels(self) -> bool:
        """For two that agree by size: whether they still differ in their clades."""
        if self.matched.align != "size":
            return False
        a, b = (replace(h, tree=without_single_children(h.tree)) for h in self.hierarchies)
        return a != b

    @property
    def level_pairs(self) -> list[tuple[int, int]]:
        if self.pairing is not None:
            return self.pairing.numbers
        return [(level, level) for level in range(1, count_levels(*self.trees) + 1)]

    @property
    def left_over(self) -> tuple[list[int], list[int]]:
        return ([], []) if self.pairing is None else self.pairing.left_over

    def level_name(self, side: int, level: int) -> str | None:
        is_by_size = self.matched.align == "size"
        return None if is_by_size else level_name(self.matched.hierarchies[side], level)

    def blocks_at(self, level: int) -> list[Ints]:
        """Each hierarchy's nodes that are whole once this pair of levels has split, from 1."""
        found: list[Ints] = []
        for aligned in self.trees:
            is_split = (aligned.assignments[-1].levels < level) & ~aligned.tree.is_leaf
            nodes = np.flatnonzero(np.append(True, is_split[aligned.tree.parent[1:]]) & ~is_split)
            found.append(
                nodes if aligned.is_kept is None else np.flatnonzero(aligned.is_kept)[nodes]
            )
        return found

    def groups_at(self, level: int) -> Ints:
        """By [hierarchy, element], which of those holds it."""
        groups = np.empty((2, len(self.hierarchies[0])), np.int64)
        for at, nodes in enumerate(self.blocks_at(level)):
            groups[at, self.matched.numbers[at]] = self.hierarchies[at].tree.node_of_element(nodes)
        return groups

    def allowance(self) -> float:
        return 0.0 if self.pairing is None else self.pairing.allowance()

    def level_agreement(self) -> pd.DataFrame:
        if self.pairing is not None:
            (a, b), agreement = self.pairing.levels, self.pairing.agreement
        else:
            a, b = map(self._levels, self.matched.hierarchies, self.matched.leaves())
            agreement = LevelAgreement.of(a, b)
        levels = pd.Index(a.numbers, name="level_a"), pd.Index(b.numbers, name="level_b")
        return pd.DataFrame(agreement.ami, *levels)

    def _levels(self, hierarchy: Hierarchy, leaf_of: Ints) -> Levels:
        if self.matched.align == "size":
            labels = partitions.by_size(hierarchy.tree.parent, leaf_of, False)[-1]
        elif can_pair_levels(self.matched.hierarchies):
            labels = partitions.by_depth(hierarchy.tree.parent, leaf_of, False, False)
        else:
            raise InputError('The levels are too many to set side by side. Pass align="size".')
        return Levels.that_split(labels) or Levels(labels[:1], np.array([1]))
