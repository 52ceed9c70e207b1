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
from infolevels.hierarchies.measures.pairing import MIN_EVIDENCE_NATS, Pairing

# Labels can also be local to their parents, so both readings are tried. This one needs an adjusted
# mutual information that chance does not give, or trying both would raise the chance level.
LEAST_AGREEMENT = 0.2


def without_refinement(
    hierarchies: list[Hierarchy], leaves: list[Ints], pairing: Pairing
) -> tuple[list[Hierarchy], Pairing] | None:
    """Hierarchies of just the paired levels, if those agree better so."""
    if not any(pairing.left_over):
        return None
    coded = list(map(_by_label, hierarchies, pairing.levels))
    a, b = map(_as_compared, hierarchies, leaves, pairing.levels, coded)
    if all(
        map(np.array_equal, (a.block_sizes, b.block_sizes), (x.block_sizes for x in pairing.levels))
    ):
        return None
    other = Pairing.of(a, b)
    new, old = (each.agreement.ami[*each.pairs.T].mean() for each in (other, pairing))
    evidence = other.agreement.evidence[*other.pairs.T].max()
    if new <= max(old + 1e-9, LEAST_AGREEMENT) or evidence < MIN_EVIDENCE_NATS:
        return None
    rebuilt = list(map(_rebuilt, hierarchies, pairing.levels, coded, other.pairs.T))
    return rebuilt, replace(other, levels=pairing.levels)


def may_be_refined(hierarchy: Hierarchy) -> bool:
    levels = Levels.of(hierarchy, hierarchy.tree.leaf_of_element())
    n_labels = [len(labels) for _, labels in _by_label(hierarchy, levels)]
    return bool((levels.labels.max(axis=1) >= n_labels).any())


def _by_label(hierarchy: Hierarchy, levels: Levels) -> list[Level]:
    """With the nodes of a level that have one label, or stop above it, taken as one."""
    tree, coded = hierarchy.tree, list[Level]()
    labels = tree.marks.get("label", np.full(len(tree.parent), None))
    for depth in levels.numbers:
        nodes = tree.blocks_at_depth(depth)
        named = np.where(tree.depth[nodes] == depth, pd.factorize(labels[nodes])[0], -1)
        keys = named if named.max() >= 0 else nodes
        _, first, codes = np.unique(keys, return_index=True, return_inverse=True)
        by_element = codes[np.searchsorted(nodes, tree.node_of_element(nodes))]
        coded.append((by_element, np.where(named < 0, np.array(None), labels[nodes])[first]))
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
