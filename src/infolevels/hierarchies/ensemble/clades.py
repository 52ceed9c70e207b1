"""How many hierarchies hold each clade or, if they are unrooted, each split; and their consensus.

A clade goes by the sum of a random 64-bit number for each of its elements. Among a million clades,
two have the same sum with a chance of 3 in 100 million.
"""

from dataclasses import replace

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._kernels.overlaps import compatible_groups
from infolevels.data.trees.centroid import sorted_by_first_element
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.data.trees.names import is_name
from infolevels.data.trees.tree import Tree, build
from infolevels.hierarchies.ensemble.forest import Forest


class Clades:
    """Of a forest in which every hierarchy has every element."""

    def __init__(self, forest: Forest) -> None:
        self._forest, n = forest, len(forest.elements)
        self._hashes = np.random.default_rng(0).integers(2**64, size=n, dtype=np.uint64)
        trees = [hierarchy.tree for hierarchy in forest.hierarchies]
        self._orders = np.array(
            [ids[t.order] for ids, t in zip(forest.numbers, trees, strict=True)]
        )
        owner = np.repeat(np.arange(len(trees)), [len(tree.parent) for tree in trees])
        start, size = (
            np.concatenate([getattr(t, name) for t in trees]) for name in ("start", "size")
        )
        nodes = np.flatnonzero(size < n)
        owner, start, size = owner[nodes], start[nodes], size[nodes]

        keys, is_turned = self._keys(self._orders, owner, start, size)
        self._keys_found, first, which = np.unique(keys, return_index=True, return_inverse=True)
        # A node with one child, or a root with two, has a clade twice.
        held = np.unique(which * len(trees) + owner) // len(trees)
        self.counts = np.bincount(held, minlength=len(first))
        start, size = np.where(is_turned, [start + size, n - size], [start, size])
        self._groups = np.column_stack([owner, start, size])[first]
        self._labels = _marks(trees, "label", None)[nodes[first]]
        self._labels[is_turned[first]] = None
        lengths = _marks(trees, "length", np.nan)[nodes]
        self._mean_lengths = np.bincount(which, lengths, len(first)) / self.counts

    def supports(self, tree: Tree, numbers: Ints) -> Floats:
        """By node of a tree whose clades are all among these. `numbers` are of its elements."""
        keys, _ = self._keys(numbers[tree.order][None], 0, tree.start, tree.size)
        counts = np.append(self.counts, 0)[np.searchsorted(self._keys_found, keys)]
        return np.where(tree.size < len(numbers), counts / len(self._forest), 1)

    def consensus(self, threshold: float) -> Hierarchy:
        """From the commonest down, each clade that conflicts with none before it."""
        forest, shares = self._forest, self.counts / len(self._forest)
        wanted = np.flatnonzero((shares > threshold) | (shares == 1))
        wanted = wanted[np.lexsort([-self._groups[wanted, 2], -self.counts[wanted]])]
        parent, source, node_of = compatible_groups(self._groups[wanted], self._orders)
        chosen = wanted[source[1:]]
        marks = {
            "support": np.append(1, shares[chosen]),
            "label": np.append(np.array([None]), self._labels[chosen]),
        }
        if not np.isnan(lengths := self._mean_lengths[chosen]).all():
            marks["length"] = np.append(np.nan, lengths)
        has_levels = not forest.is_unrooted and all(
            h.alignment == "depth" for h in forest.hierarchies
        )
        tree = sorted_by_first_element(build(parent, node_of, marks))
        tree = labelled_by_support(tree, keeps_names=has_levels)
        return Hierarchy(
            tree, forest.elements, "depth" if has_levels else "size", forest.is_unrooted
        )

    def _keys(
        self, orders: Ints, owner: Ints | int, start: Ints, size: Ints
    ) -> tuple[np.ndarray, np.ndarray]:
        """A split goes by its smaller side. Also returns where that is not the node's own."""
        sums = np.zeros((len(orders), orders.shape[1] + 1), np.uint64)
        np.cumsum(self._hashes[orders], axis=1, out=sums[:, 1:])
        keys = sums[owner, start + size] - sums[owner, start]
        others, excess = sums[0, -1] - keys, 2 * size - orders.shape[1]
        is_turned = self._forest.is_unrooted & ((excess > 0) | ((excess == 0) & (others < keys)))
        return np.where(is_turned, others, keys), is_turned


def collapsed(tree: Tree, support: Floats, threshold: float, *, keeps_names: bool) -> Tree:
    """Without the inner nodes that have no more support than the threshold."""
    marks = {name: v for name, v in tree.marks.items() if name == "label"} | {"support": support}
    is_weak = (support <= threshold) & (support < 1) & ~tree.is_leaf
    return labelled_by_support(
        replace(tree, marks=marks).without_nodes(is_weak), keeps_names=keeps_names
    )


def labelled_by_support(tree: Tree, *, keeps_names: bool) -> Tree:
    """As other programs' Newick has it."""
    marks = {name: v if name == "label" else v.astype(float) for name, v in tree.marks.items()}
    labels = marks["label"] = marks.get("label", np.full(len(tree.parent), None)).copy()
    for node in np.flatnonzero((tree.size > 1) & (tree.depth > 0)).tolist():
        if not (keeps_names and is_name(labels[node])):
            support = marks["support"][node]
            labels[node] = None if np.isnan(support) else f"{support:.4g}"
    return replace(tree, marks=marks)


def _marks(trees: list[Tree], name: str, otherwise: float | None) -> np.ndarray:
    return np.concatenate(
        [t.marks[name] if name in t.marks else np.full(len(t.parent), otherwise) for t in trees]
    )
