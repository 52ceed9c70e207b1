"""The hierarchical mutual information (HMI) of two aligned trees, and where it lies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._kernels import joint_splits
from infolevels.hierarchies.measures.alignment import AlignedTree, count_levels

# Predicted times, which only size the chunks of parallel work.
SECONDS_PER_PAIR = 1e-6
SECONDS_PER_ELEMENT_VISIT = 40e-9
# A split's part of the HMI below this, over the number of elements, is rounding error.
ROUNDING_NATS = 1e-13


@dataclass(frozen=True)
class HmiParts:
    """One HMI, in nats, divided up by level, by each tree's nodes, and by element."""

    by_level: Floats
    by_node: tuple[Floats, Floats]
    by_element: Floats


def log_table(n: int) -> Floats:
    """ln k for k up to n, with 0 for k = 0, where it is only ever multiplied by 0."""
    return np.log(np.maximum(np.arange(n + 1), 1))


def hmi_parts(a: AlignedTree, b: AlignedTree) -> HmiParts:
    """Uses I(A; B) = H(A) - H(A | B) at each level, given both trees' blocks above it.

    A split adds H(A) to the entropy if it is applied before the other tree's splits of its level,
    and H(A | B) if it is applied after them. So the trees are walked twice, once with each first.
    """
    n = len(a.order)
    logs, weight = log_table(n), 1 / (n * len(a.assignments))
    by_level, by_element = np.zeros(count_levels(a, b)), np.zeros(n)
    by_node = np.zeros(len(a.tree.parent)), np.zeros(len(b.tree.parent))
    for of_a, of_b in zip(a.assignments, b.assignments, strict=True):
        a_before, b_after, elements_a_first = joint_splits.walk(
            a.order, of_a.moves, b.order, of_b.moves, logs
        )
        b_before, a_after, elements_b_first = joint_splits.walk(
            b.order, of_b.moves, a.order, of_a.moves, logs
        )
        by_move = weight * (a_before - a_after), weight * (b_before - b_after)
        by_level += np.bincount(of_a.moves[:, 0], by_move[0], len(by_level))
        for sums, assignment, shared in zip(by_node, (of_a, of_b), by_move, strict=True):
            split_nodes = assignment.tree.parent[assignment.moved_children]
            sums += np.bincount(split_nodes, shared, len(sums))
        by_element += weight / 2 * (elements_a_first + elements_b_first)
    return HmiParts(
        by_level=_rounded_to_zero(by_level, n),
        by_node=(_rounded_to_zero(by_node[0], n), _rounded_to_zero(by_node[1], n)),
        by_element=by_element,
    )


def _rounded_to_zero(information: Floats, n: int) -> Floats:
    """Splits that share nothing get 0, rather than the rounding error of a difference."""
    return np.where(information < ROUNDING_NATS / n, 0.0, information)


class TreeBatch:
    """Many trees in a few arrays, so that one call of the kernel gives the HMI of many pairs."""

    def __init__(self, trees: Sequence[AlignedTree]) -> None:
        moves = [assignment.moves for tree in trees for assignment in tree.assignments]
        n, n_assignments = len(trees[0].order), len(trees[0].assignments)
        ends = np.cumsum([0, *map(len, moves)])
        self._orders = np.array([tree.order for tree in trees])
        self._moves = np.concatenate(moves)
        # Assignment j of tree i has the moves from `_bounds[i, j]` to `_bounds[i, j + 1]`.
        firsts = n_assignments * np.arange(len(trees))
        self._bounds = ends[firsts[:, None] + np.arange(n_assignments + 1)]
        self._logs = log_table(n)
        # In the mean tree, each element is visited once to set up, and once for each of its moves.
        self.element_visits = float(self._moves[:, 2].sum() / len(trees) + n_assignments * n)

    @property
    def seconds_per_pair(self) -> float:
        return SECONDS_PER_PAIR + SECONDS_PER_ELEMENT_VISIT * self.element_visits

    @property
    def arrays(self) -> list[Ints]:
        """All that the HMIs depend on, by which a checkpoint recognises its input."""
        return [self._orders, self._moves, self._bounds]

    def hmi(self, pairs: Ints, orders: Ints | None = None) -> Floats:
        """The HMI, in nats, of the two trees in each row of `pairs`.

        `orders`, with a row for each tree, puts other elements at the trees' leaves.
        """
        orders = self._orders if orders is None else orders
        return joint_splits.shared_information(orders, self._moves, self._bounds, pairs, self._logs)
