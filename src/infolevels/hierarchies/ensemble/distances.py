"""The HVI of every pair of hierarchies, by the quickest route that their kind allows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import Workers
from infolevels._core.workload import Workload
from infolevels._kernels import partitions
from infolevels._kernels.shared_elements import hvi_on_shared
from infolevels.hierarchies.ensemble.forest import Forest
from infolevels.hierarchies.measures import scores
from infolevels.hierarchies.measures.alignment import AlignedTree, assign_levels
from infolevels.hierarchies.measures.information import TreeBatch, log_table
from infolevels.hierarchies.measures.levels import Levels
from infolevels.hierarchies.measures.matching import Align, match
from infolevels.hierarchies.measures.pair import Pair
from infolevels.hierarchies.measures.paired import PairedTrees
from infolevels.hierarchies.measures.pairing import Pairing
from infolevels.hierarchies.measures.refinement import may_be_refined

# Comparing all the elements of a block repays its compilation from this many trees, and beats
# walking the trees up to this many elements.
MIN_TREES_SIDE_BY_SIDE, MAX_ELEMENTS_SIDE_BY_SIDE = 64, 2000
# So many trees' labels stay in the cache.
TREES_AT_ONCE = 1024
# Predicted times, which only size the chunks of parallel work.
SECONDS_PER_PAIR_OF_ELEMENTS = 1e-10
SECONDS_PER_CALL, SECONDS_PER_SHARED_ELEMENT = 50e-6, 0.3e-6
SECONDS_PER_ELEMENT_BY_SIZE = 0.1e-6


@dataclass(frozen=True)
class _Route:
    hmi: Callable[[int, int, int], Floats]  # of one hierarchy with those from a start to a stop
    seconds_per_pair: float


def distances(forest: Forest, align: Align, workers: Workers) -> Floats:
    """The matrix, in nats."""
    n, n_trees = len(forest.elements), len(forest)
    entropies = np.array([hierarchy.tree.leaf_entropy() for hierarchy in forest.hierarchies])
    if align == "levels" and all(hierarchy.depth <= 1 for hierarchy in forest.hierarchies):
        align = "depth"
    if align == "size" and not forest.is_complete:
        route = _on_shared_elements(forest, entropies)
    elif align == "levels" or not forest.is_complete:
        route = _pair_by_pair(forest, align, entropies)
    elif align == "size" and n_trees >= MIN_TREES_SIDE_BY_SIDE and n <= MAX_ELEMENTS_SIDE_BY_SIDE:
        route = _side_by_side(forest)
    else:
        route = _by_walking(forest, align)

    # Pairs are numbered row by row, above the diagonal.
    firsts = np.append(0, np.cumsum(np.arange(n_trees - 1, 0, -1)))

    def task(start: int, stop: int) -> Floats:
        return np.concatenate([route.hmi(*row) for row in _rows(firsts, start, stop)])

    work = Workload(int(firsts[-1]), firsts[-1] * route.seconds_per_pair)
    key = "paired levels " * (align == "levels") + "unrooted" * forest.is_unrooted
    with workers.running(work.seconds) as runner:
        values = runner.concatenate("Distances", task, work, key)
    # It becomes the matrix in place, from the last row up, since a copy can take a gigabyte.
    values.resize(n_trees**2, refcheck=False)
    matrix = values.reshape(n_trees, n_trees)
    for a in reversed(range(n_trees - 1)):
        hmi = values[firsts[a] : firsts[a + 1]]
        matrix[a, a + 1 :] = scores.hvi(hmi, entropies[a] + entropies[a + 1 :], n)
    for a in range(n_trees):
        matrix[a, :a], matrix[a, a] = matrix[:a, a], 0
    return matrix


def aligned_trees(forest: Forest, align: Align) -> list[AlignedTree]:
    return [
        AlignedTree(h.tree, numbers[h.tree.order], assign_levels(h.tree, align == "size"))
        for h, numbers in map(forest.as_compared, range(len(forest)))
    ]


def _rows(firsts: Ints, start: int, stop: int) -> Iterator[tuple[int, int, int]]:
    while start < stop:
        a = int(np.searchsorted(firsts, start, side="right")) - 1
        n_pairs = int(min(stop, firsts[a + 1], start + TREES_AT_ONCE)) - start
        b = a + 1 + start - int(firsts[a])
        yield a, b, b + n_pairs
        start += n_pairs


def _by_walking(forest: Forest, align: Align) -> _Route:
    batch = TreeBatch(aligned_trees(forest, align))

    def hmi(a: int, start: int, stop: int) -> Floats:
        return batch.hmi(np.column_stack([np.full(stop - start, a), np.arange(start, stop)]))

    return _Route(hmi, batch.seconds_per_pair)


def _side_by_side(forest: Forest) -> _Route:
    """With F(p, q) the sum of ln(cell size) when a's partition p meets b's q, and 0 for one block:

    n HMI = Σ over levels l of F(l + 1, l + 1) + F(l, l) - F(l + 1, l) - F(l, l + 1).
    """
    n, n_offsets = len(forest.elements), len(partitions.SIZE_OFFSETS)
    n_levels, logs = partitions.n_size_levels(n), log_table(n)
    labels = np.empty((n_offsets * n_levels, n, len(forest)), np.min_scalar_type(n))
    own = np.empty(len(forest))  # The terms with one block depend on the other tree alone.
    for at, (hierarchy, leaf_of) in enumerate(zip(forest.hierarchies, forest.leaves, strict=True)):
        found = partitions.by_size(hierarchy.tree.parent, leaf_of, forest.is_unrooted)
        labels[..., at] = found.reshape(-1, n)
        sizes = np.bincount((found[:, 0] + n * np.arange(n_offsets)[:, None]).ravel())
        own[at] = sizes @ logs[sizes] - n_offsets * n * logs[n] / 2

    # A partition into single elements adds nothing.
    adds = labels[:, -1].min(axis=1) < n - 1
    numbers = np.arange(len(labels)).reshape(n_offsets, n_levels)
    upper, lower, last = numbers[:, :-1].ravel(), numbers[:, 1:].ravel(), numbers[:, -1]
    terms = {2: [upper, upper], 1: [last, last], -1: [np.r_[upper, lower], np.r_[lower, upper]]}
    weighted = [
        (weight, np.column_stack([p, q])[adds[p] & adds[q]]) for weight, (p, q) in terms.items()
    ]

    def hmi(a: int, start: int, stop: int) -> Floats:
        total = -own[a] - own[start:stop]
        for weight, pairs in weighted:
            total += weight * partitions.cell_log_sums(labels, pairs, a, start, stop)
        return total / (n * n_offsets)

    return _Route(hmi, SECONDS_PER_PAIR_OF_ELEMENTS * n**2)


def _on_shared_elements(forest: Forest, entropies: Floats) -> _Route:
    """This route and the next give the HMI that stands for a pair's HVI, with these entropies."""
    parents = [hierarchy.tree.parent for hierarchy in forest.hierarchies]
    trees = np.concatenate(parents), np.cumsum([0, *map(len, parents)]), forest.leaves
    logs = log_table(n := len(forest.elements))

    def hmi(a: int, start: int, stop: int) -> Floats:
        hvi = hvi_on_shared(*trees, forest.is_unrooted, a, start, stop, logs)
        return (entropies[a] + entropies[start:stop] - hvi) / 2

    return _Route(hmi, SECONDS_PER_ELEMENT_BY_SIZE * n)


def _pair_by_pair(forest: Forest, align: Align, entropies: Floats) -> _Route:
    logs = log_table(n := len(forest.elements))

    def labels_of(index: int, leaf_of: Ints) -> Ints:
        hierarchy, is_unrooted = forest.hierarchies[index], forest.is_unrooted
        skips = is_unrooted or (hierarchy.alignment == "size" and len(leaf_of) < len(hierarchy))
        return partitions.by_depth(hierarchy.tree.parent, leaf_of, is_unrooted, skips)

    whole = [
        Levels.that_split(labels_of(index, forest.leaves[index]))
        for index in range(len(forest) * forest.is_complete)
    ]

    is_refined = [align == "levels" and may_be_refined(own) for own in forest.hierarchies]

    def by_levels(a: int, b: int, one: Levels, other: Levels) -> float:
        pairing = Pairing.of(one, other, logs[: one.labels.shape[1] + 1])
        if not ((is_refined[a] or is_refined[b]) and any(pairing.left_over)):
            return pairing.hvi()
        two = forest.hierarchies[a], forest.hierarchies[b]
        matched = match(two, align, common=True, rooted=not forest.is_unrooted, can_pair=True)
        return Pair(*PairedTrees.of(matched).trees, Workers.from_options(1, False)).hvi

    def hvi(a: int, b: int) -> float:
        if whole and whole[a] and whole[b]:
            return by_levels(a, b, whole[a], whole[b])
        one, other = map(labels_of, (a, b), forest.shared_leaves(a, b))
        if align == "levels" and one.any() and other.any():
            return by_levels(a, b, Levels.that_split(one), Levels.that_split(other))
        if one.shape != other.shape:  # A leaf stays one block at the depths below its own.
            depths = np.arange(max(len(one), len(other)))
            one, other = (labels.take(depths, axis=0, mode="clip") for labels in (one, other))
        return partitions.level_by_level_hvi(one, other, logs)

    def hmi(a: int, start: int, stop: int) -> Floats:
        return (entropies[a] + entropies[start:stop] - [hvi(a, b) for b in range(start, stop)]) / 2

    return _Route(hmi, SECONDS_PER_CALL + SECONDS_PER_SHARED_ELEMENT * n)
