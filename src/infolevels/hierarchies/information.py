"""The hierarchical mutual information of two matched hierarchies, and where it lies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._kernels import joint_splits
from infolevels.data.trees.tree import Tree
from infolevels.hierarchies.alignment import Variant, variants
from infolevels.hierarchies.matching import Matched

# Predicted seconds per element that a walk moves or sets up.
SECONDS_PER_ELEMENT = 10e-9


@dataclass(frozen=True)
class Aligned:
    """A tree ready for the kernels."""

    tree: Tree
    order: Ints
    variants: list[Variant]

    @property
    def entropy(self) -> float:
        return leaf_entropy(self.tree)


@dataclass(frozen=True)
class Agreement:
    """Four ways to split one HMI."""

    by_level: Floats
    by_node: tuple[Floats, Floats]
    by_element: Floats


def aligned(matched: Matched) -> list[Aligned]:
    return [
        Aligned(hierarchy.tree, order, variants(hierarchy.tree, matched.align))
        for hierarchy, order in zip(matched.hierarchies, matched.orders, strict=True)
    ]


def leaf_entropy(tree: Tree) -> float:
    sizes = tree.size[tree.is_leaf]
    return float(np.sum(sizes * np.log(len(tree.order) / sizes)) / len(tree.order))


def log_table(n: int) -> Floats:
    """ln k for k up to n, with 0 for k = 0, where it is only ever multiplied by 0."""
    return np.log(np.maximum(np.arange(n + 1), 1))


def n_levels(a: Aligned, b: Aligned) -> int:
    return max(1, *(variant.n_levels for variant in a.variants + b.variants))


def agreement(a: Aligned, b: Aligned) -> Agreement:
    n = len(a.order)
    logs, weight = log_table(n), 1 / (n * len(a.variants))
    by_level, by_element = np.zeros(n_levels(a, b)), np.zeros(n)
    by_node = np.zeros(len(a.tree.parent)), np.zeros(len(b.tree.parent))
    for x, y in zip(a.variants, b.variants, strict=True):
        x_leading, y_following, x_ahead = joint_splits.walk(
            a.order, x.moves, b.order, y.moves, logs
        )
        y_leading, x_following, y_ahead = joint_splits.walk(
            b.order, y.moves, a.order, x.moves, logs
        )
        x_shared, y_shared = weight * (x_leading - x_following), weight * (y_leading - y_following)
        by_level += np.bincount(x.moves[:, 0], x_shared, len(by_level))
        for sums, variant, shared in zip(by_node, (x, y), (x_shared, y_shared), strict=True):
            sums += np.bincount(variant.tree.parent[variant.movers], shared, len(sums))
        by_element += weight / 2 * (x_ahead + y_ahead)
    return Agreement(
        _cleaned(by_level, n), (_cleaned(by_node[0], n), _cleaned(by_node[1], n)), by_element
    )


def _cleaned(information: Floats, n: int) -> Floats:
    """Splits that share nothing get 0, rather than the rounding error of a difference."""
    return np.where(information < 1e-13 / n, 0.0, information)


class Stack:
    """Many trees' moves in one array, for when only the HMI of each pair is wanted."""

    def __init__(self, trees: Sequence[Aligned]) -> None:
        moves = [variant.moves for tree in trees for variant in tree.variants]
        n_variants = len(trees[0].variants)
        ends = np.cumsum([0, *map(len, moves)])
        self.orders = np.array([tree.order for tree in trees])
        self._moves = np.concatenate(moves)
        self._bounds = ends[n_variants * np.arange(len(trees))[:, None] + np.arange(n_variants + 1)]
        self._logs = log_table(self.orders.shape[1])
        n_moved = self._moves[:, 2].sum() / len(trees) + n_variants * self.orders.shape[1]
        self.seconds_per_pair = 1e-6 + 4 * SECONDS_PER_ELEMENT * n_moved

    @property
    def arrays(self) -> list[Ints]:
        """All that the HMIs depend on."""
        return [self.orders, self._moves, self._bounds]

    def hmi(self, pairs: Ints, orders: Ints | None = None) -> Floats:
        """The HMI of each pair of trees, perhaps with their elements in other `orders`."""
        orders = self.orders if orders is None else orders
        return joint_splits.shared_information(orders, self._moves, self._bounds, pairs, self._logs)
