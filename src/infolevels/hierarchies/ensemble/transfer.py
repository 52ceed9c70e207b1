"""How few elements must move for each hierarchy to hold each branch of one, and which those are.

The transfer distance and its support are those of Lemoine and others, "Renewing Felsenstein's
phylogenetic bootstrap in the era of big data".
"""

from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import Workers
from infolevels._core.workload import Workload
from infolevels._kernels.overlaps import transfers
from infolevels._kernels.rooting import rooted
from infolevels.hierarchies.ensemble.forest import Forest

# A predicted time, which only sizes the chunks of parallel work.
SECONDS_PER_ELEMENT_IN_A_NODE = 50e-9


@dataclass(frozen=True)
class Transfers:
    """A node counts only the hierarchies that have enough of its elements to hold or lack it."""

    support: Floats  # by node
    transfer_support: Floats
    instability: Floats  # by element of the forest, and NaN for those that it lacks

    @classmethod
    def of(cls, forest: Forest, index: int, workers: Workers) -> "Transfers":
        hierarchy, numbers = forest.as_compared(index)
        tree, in_order = hierarchy.tree, numbers[hierarchy.tree.order]
        n_nodes, n = len(tree.parent), len(forest.elements)

        def against(other: int) -> Floats:
            is_shared = forest.is_present[other, in_order]
            shared, before = in_order[is_shared], np.append(0, np.cumsum(is_shared))
            start, size = before[tree.start], before[tree.start + tree.size] - before[tree.start]
            smaller = np.minimum(size, len(shared) - size)
            nodes = np.flatnonzero((size > 1) & (smaller > forest.is_unrooted))
            leaf_of = forest.leaves[other, shared]
            shape = rooted(forest.hierarchies[other].tree.parent, leaf_of, forest.is_unrooted)
            found, moved = transfers(np.column_stack([start, size])[nodes], leaf_of, *shape)
            distance, is_clade, most = found[:, 0], found[:, 1], smaller[nodes] - 1
            by_node, by_element = np.zeros((3, n_nodes)), np.zeros((2, n))
            by_node[0, nodes] = 1
            by_node[1, nodes] = distance == 0 if forest.is_unrooted else is_clade
            by_node[2, nodes] = np.where(most, 1 - distance / most.clip(1), is_clade)
            by_element[0, shared], by_element[1, shared] = len(nodes), moved
            return np.append(by_node, by_element)

        seconds = len(forest) * SECONDS_PER_ELEMENT_IN_A_NODE * tree.size.sum(dtype=np.int64)
        with workers.running(seconds) as runner:
            work = Workload(len(forest), seconds)
            sums = sum(runner.map("Transfers", lambda i, j: sum(map(against, range(i, j))), work))
        by_node, by_element = np.split(np.asarray(sums), [3 * n_nodes])
        (n_trees, *totals), (n_branches, moved) = by_node.reshape(3, -1), by_element.reshape(2, -1)
        support, transfer_support = np.where(n_trees, totals / n_trees.clip(1), 1)
        instability = np.where(forest.is_present[index], moved / n_branches.clip(1), np.nan)
        return cls(support, transfer_support, instability)


def instability(forest: Forest, of_center: Transfers, ranking: Ints, workers: Workers) -> Floats:
    """An element that the centre lacks gets its value from the first in `ranking` that has it."""
    values = of_center.instability
    while (is_lacking := np.isnan(values)).any():
        index = ranking[forest.is_present[ranking, is_lacking.argmax()].argmax()]
        values = np.where(is_lacking, Transfers.of(forest, index, workers).instability, values)
    return values
