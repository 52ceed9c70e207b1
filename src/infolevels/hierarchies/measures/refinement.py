"""Undoing the refinement of a level by coarser ones that are left out of a comparison.

Clusterings at several resolutions seldom nest, so a hierarchy refines each by those above it. An
annotation that equals one of them should still be found to.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from infolevels._core.arrays import Ints
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.data.trees.levels import Level, tree_from_levels
from infolevels.data.trees.names import level_name
from infolevels.hierarchies.measures.levels import Levels
from infolevels.hierarchies.measures.pairing import Pairing, is_clearly_better


def without_refinement(
    hierarchies: list[Hierarchy], leaves: list[Ints], pairing: Pairing
) -> tuple[list[Hierarchy], Pairing] | None:
    """Hierarchies of just the paired levels, if those clearly agree better so."""
    if not any(pairing.left_over):
        return None
    coded = list(map(_by_label, hierarchies, pairing.levels))
    a, b = map(_as_compared, hierarchies, leaves, pairing.levels, coded)
    if all(
        map(np.array_equal, (a.block_sizes, b.block_sizes), (x.block_sizes for x in pairing.levels))
    ):
        return None
    other = Pairing.of(a, b)
    if not is_clearly_better(other.agreement, other.pairs, pairing.agreement, pairing.pairs):
        return None
    rebuilt = list(map(_rebuilt, hierarchies, pairing.levels, coded, other.pairs.T))
    return rebuilt, replace(other, levels=pairing.levels)


def _by_label(hierarchy: Hierarchy, levels: Levels) -> list[Level]:
    """With the nodes of a level that have one label taken as one."""
    tree, coded = hierarchy.tree, list[Level]()
    labels = tree.marks.get("label", np.full(len(tree.parent), None))
    for depth in levels.numbers:
        nodes = np.flatnonzero((tree.depth == depth) | (tree.is_leaf & (tree.depth < depth)))
        named = np.where(tree.depth[nodes] == depth, pd.factorize(labels[nodes])[0], -1)
        keys = np.where(named < 0, len(nodes) + nodes, named)
        _, first, codes = np.unique(keys, return_index=True, return_inverse=True)
        by_element = codes[np.searchsorted(nodes, tree.node_of_element(nodes))]
        coded.append((by_element, labels[nodes[first]]))
    return coded


def _as_compared(hierarchy: Hierarchy, leaf_of: Ints, levels: Levels, coded: list[Level]) -> Levels:
    in_the_same_leaf = hierarchy.tree.order[hierarchy.tree.start[leaf_of]]
    return Levels(
        np.array([codes[in_the_same_leaf] for codes, _ in coded], np.int32), levels.numbers
    )


def _rebuilt(hierarchy: Hierarchy, levels: Levels, coded: list[Level], kept: Ints) -> Hierarchy:
    return replace(
        hierarchy,
        tree=tree_from_levels([coded[at] for at in kept], len(hierarchy)),
        level_names=tuple(level_name(hierarchy, levels.numbers[at]) for at in kept),
    )
