"""A tree's levels as flat partitions, and the information between those.

`labels[partition, element]` numbers the *blocks* of each partition from 0. `logs[k]` is ln k.
"""

import math

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._core.plain import plain_while_tiny
from infolevels._kernels.hypergeometric import expected_overlap_term, overlap_steps
from infolevels._kernels.rooting import rooted
from infolevels._kernels.trees import place_by_label

SIZE_BASE = 4
SIZE_OFFSETS = (0.25, 0.5, 0.75, 1.0)
LARGEST_LOG = 690.0  # of a double, with room for one more factor


@helper
def size_limit(n: int, level: int, offset: float) -> float:
    """The largest node that a level, counted from 0, leaves whole."""
    return n / SIZE_BASE ** (level + offset)


@helper
def n_size_levels(n: int) -> int:
    return math.ceil(math.log(n) / math.log(SIZE_BASE)) + 1


@helper
def _label(
    above: Ints, order: Ints, levels: Ints, leaf_of: Ints, scratch: Ints, labels: Ints
) -> None:
    """Partition p has the splits of the nodes whose level is at most p."""
    block, number = scratch[0], scratch[1]
    for p in range(len(labels)):
        for node in order:
            is_split_off = above[node] < 0 or levels[above[node]] <= p
            block[node], number[node] = node if is_split_off else block[above[node]], -1
        n_blocks = 0
        for element in range(len(leaf_of)):
            own = block[leaf_of[element]]
            if number[own] < 0:
                number[own] = n_blocks
                n_blocks += 1
            labels[p, element] = number[own]


@kernel
def by_size(parent: Ints, leaf_of: Ints, at_centroid: bool) -> Ints:
    """The labels for each offset."""
    above, size, order = rooted(parent, leaf_of, at_centroid)
    n = len(leaf_of)
    labels = np.empty((len(SIZE_OFFSETS), n_size_levels(n), n), np.int32)
    levels, scratch = np.empty(len(above), np.int32), np.empty((2, len(above)), np.int32)
    for at in range(len(SIZE_OFFSETS)):
        for node in order:
            levels[node] = 0
        for level in range(labels.shape[1]):
            limit = size_limit(n, level, SIZE_OFFSETS[at])
            for node in order:
                levels[node] += size[node] <= limit
        _label(above, order, levels, leaf_of, scratch, labels[at])
    return labels


# Only a ladder has as many levels as nodes, and even its wait is then less than a compile.
@plain_while_tiny(lambda parent, leaf_of, *_: len(parent) * (len(parent) + len(leaf_of)) / 64)
@kernel
def by_depth(parent: Ints, leaf_of: Ints, at_centroid: bool, skips_only_children: bool) -> Ints:
    above, size, order = rooted(parent, leaf_of, at_centroid)
    depth, deepest = np.zeros(len(above), np.int32), 1
    for node in order[1:]:
        is_only_child = size[node] == size[above[node]]
        depth[node] = depth[above[node]] + (0 if is_only_child and skips_only_children else 1)
        deepest = max(deepest, depth[node])
    labels = np.empty((deepest, len(leaf_of)), np.int32)
    _label(above, order, depth, leaf_of, np.empty((2, len(above)), np.int32), labels)
    return labels


@helper
def _sort_by_block(labels: Ints, members: Ints, ends: Ints) -> int:
    """Block b has the `members` up to `ends[b]`. Returns the number of blocks."""
    n_blocks = 0
    for label in labels:
        n_blocks = max(n_blocks, label + 1)
    for block in range(n_blocks + 1):
        ends[block] = 0
    for label in labels:
        ends[label + 1] += 1
    for block in range(n_blocks):
        ends[block + 1] += ends[block]
    place_by_label(labels, ends, members)
    return n_blocks


@plain_while_tiny(lambda a, b, *_: (len(a) + 1) * (len(b) + 1) * a.shape[1])
@kernel
def joint_entropies(a: Ints, b: Ints, logs: Floats, reach: int) -> Floats:
    """Of each partition of `a` with each of `b` that is at most `reach` places from it.

    Row and column 0 are for the partition into one block, so they hold the others' own entropies.
    """
    n = a.shape[1]
    members, ends = np.empty(n, np.int32), np.empty(n + 1, np.int32)
    counts, whole = np.zeros(n, np.int32), np.zeros(n, np.int32)
    entropies = np.zeros((len(a) + 1, len(b) + 1))
    for p in range(len(a) + 1):
        n_blocks = _sort_by_block(a[p - 1] if p else whole, members, ends)
        for q in range(max(0, p - reach), min(len(b), p + reach) + 1):
            other, total, start = b[q - 1] if q else whole, 0.0, 0
            # Single elements make every cell one element, which adds nothing.
            for block in range(n_blocks if max(n_blocks, other[n - 1] + 1) < n else 0):
                for at in range(start, ends[block]):
                    counts[other[members[at]]] += 1
                for at in range(start, ends[block]):
                    label = other[members[at]]
                    total += counts[label] * logs[counts[label]]
                    counts[label] = 0
                start = ends[block]
            entropies[p, q] = logs[n] - total / n
    return entropies


@kernel
def level_by_level_hvi(a: Ints, b: Ints, logs: Floats) -> float:
    """Of labels with the same shape."""
    h, last, hmi = joint_entropies(a, b, logs, 1), len(a), 0.0
    for p in range(last):
        hmi += h[p + 1, p] + h[p, p + 1] - h[p + 1, p + 1] - h[p, p]
    finest = joint_entropies(a[last - 1 :], b[last - 1 :], logs, 1)
    return finest[1, 0] + finest[0, 1] - 2 * hmi


@plain_while_tiny(overlap_steps)
@kernel
def expected_information(a: Ints, b: Ints, logs: Floats) -> Floats:
    """The mean over relabellings, for each two partitions.

    A row of `a` or `b` is (partition, size, number of blocks of that size), sorted by partition.
    """
    n = len(logs) - 1
    expected = np.zeros((a[-1, 0] + 1, b[-1, 0] + 1))
    for i in range(len(a)):
        for j in range(len(b)):
            term = expected_overlap_term(a[i, 1], b[j, 1], n, logs)
            expected[a[i, 0], b[j, 0]] += a[i, 2] * b[j, 2] * term / n
    return expected


@plain_while_tiny(lambda scores, k: k * scores.size * sum(scores.shape))
@kernel
def best_pairs(scores: Floats, k: int) -> Ints:
    """The `k` pairs (row, column) with the greatest sum, of those that keep both in order.

    They must leave no room for another pair, so between two of them only one side may skip.
    """
    n_rows, n_columns = scores.shape
    best = np.full((k, n_rows, n_columns), -np.inf)
    previous = np.zeros((k, n_rows, n_columns, 2), np.int64)
    greatest, row, column = -np.inf, 0, 0
    for at in range(k):
        for i in range(at, n_rows):
            for j in range(at, n_columns):
                before = 0.0 if at == 0 and min(i, j) == 0 else -np.inf
                for skip in range(i + j if at else 0):
                    p, q = (i - 1, skip) if skip < j else (skip - j, j - 1)
                    if best[at - 1, p, q] > before:
                        before = best[at - 1, p, q]
                        previous[at, i, j, 0], previous[at, i, j, 1] = p, q
                best[at, i, j] = before + scores[i, j]
                is_last = at == k - 1 and (i == n_rows - 1 or j == n_columns - 1)
                if is_last and best[at, i, j] > greatest:
                    greatest, row, column = best[at, i, j], i, j
    pairs = np.empty((k, 2), np.int64)
    for at in range(k - 1, -1, -1):
        pairs[at, 0], pairs[at, 1] = row, column
        row, column = previous[at, row, column, 0], previous[at, row, column, 1]
    return pairs


@helper
def _count_equal(
    labels: Ints, members: Ints, element: int, start: int, stop: int, counts: Ints
) -> None:
    """For each tree from `start` to `stop`, how many of `members` have `element`'s label."""
    own, size = labels[element, start:stop], len(members)
    for t in range(len(own)):
        counts[t] = 0
    for at in range(0, size - 3, 4):
        w, x = labels[members[at], start:stop], labels[members[at + 1], start:stop]
        y, z = labels[members[at + 2], start:stop], labels[members[at + 3], start:stop]
        for t in range(len(own)):
            mine = own[t]
            counts[t] += int(w[t] == mine) + (x[t] == mine) + (y[t] == mine) + (z[t] == mine)
    for at in range(size - size % 4, size):
        w = labels[members[at], start:stop]
        for t in range(len(own)):
            counts[t] += w[t] == own[t]


@kernel
def cell_log_sums(labels: Ints, terms: Ints, tree: int, start: int, stop: int) -> Floats:
    """Σ ln(the size of an element's cell), in `tree` jointly with each from `start` to `stop`.

    `labels` is by [partition, element, tree]. The sum also runs over `terms`, each of which pairs
    a partition of `tree` with one of the others'. Comparing all pairs within a block is quadratic,
    but takes dozens of trees an instruction, and a product needs no table of logarithms.
    """
    n, n_trees = labels.shape[1], stop - start
    members, ends = np.empty(n, np.int32), np.empty(n + 1, np.int32)
    own, counts = np.empty(n, np.int32), np.empty(n_trees, labels.dtype)
    sums, products, bound = np.zeros(n_trees), np.ones(n_trees), 0.0
    for term in range(len(terms)):
        for element in range(n):
            own[element] = labels[terms[term, 0], element, tree]
        first, others = 0, labels[terms[term, 1]]
        for block in range(_sort_by_block(own, members, ends)):
            inside, first = members[first : ends[block]], ends[block]
            for element in inside if len(inside) > 1 else inside[:0]:
                _count_equal(others, inside, element, start, stop, counts)
                for t in range(n_trees):
                    products[t] *= counts[t]
                bound += math.log(len(inside))
                if bound > LARGEST_LOG:
                    for t in range(n_trees):
                        sums[t] += math.log(products[t])
                        products[t] = 1.0
                    bound = 0.0
    for t in range(n_trees):
        sums[t] += math.log(products[t])
    return sums
