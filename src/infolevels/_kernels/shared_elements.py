"""The HVI by size of two trees, on the elements that both have.

Each pair has its own roots and size limits. The limits of all the offsets are taken together, from
the largest down. Partition p has the splits of the nodes above the p-th limit, so partition 0 is
one block. A tree's elements are put in a *row* in which every block is a stretch, and then the
partitions are just cuts in that row.
"""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._kernels.partitions import SIZE_OFFSETS, n_size_levels, size_limit
from infolevels._kernels.rooting import node_ranges, rooted

u32, u64 = np.uint32, np.uint64

N_OFFSETS = len(SIZE_OFFSETS)
NEVER = 2**30


@kernel
def hvi_on_shared(
    parents: Ints, bounds: Ints, leaves: Ints, at_centroid: bool, a: int, start: int, stop: int,
    logs: Floats,
) -> Floats:  # fmt: skip
    """Of tree `a` and each from `start` to `stop`. `logs[k]` is ln k.

    The trees' `parents` lie end to end, and `leaves[tree, element]` is -1 where a tree lacks one.
    """
    width = leaves.shape[1]
    hvi, shared = np.empty(stop - start), np.empty((2, width), np.int32)
    first_split, places = np.empty(width + 1, np.int32), np.empty(width, np.int32)
    blocks = np.empty((N_OFFSETS * n_size_levels(width) + 1, width), np.uint32)
    ends, rises = np.empty(width, np.uint32), np.empty(width)
    for k in range(width):
        rises[k] = (k + 1) * logs[k + 1] - k * logs[k]
    for b in range(start, stop):
        n = 0
        for element in range(width):
            shared[0, n], shared[1, n] = leaves[a, element], leaves[b, element]
            n += min(leaves[a, element], leaves[b, element]) >= 0
        _fill_first_splits(n, first_split)
        finest = first_split[2]
        row, cuts = _row(
            parents[bounds[a] : bounds[a + 1]], shared[0, :n], at_centroid, first_split
        )
        other_row, other_cuts = _row(
            parents[bounds[b] : bounds[b + 1]], shared[1, :n], at_centroid, first_split
        )
        for place in range(n):
            places[row[place]] = place
        for place in range(n):
            other_row[place] = places[other_row[place]]
        for q in range(finest + 1):
            block = -1
            for place in range(u64(n)):
                block += other_cuts[place] <= q
                blocks[q, u32(other_row[place])] = block
        hvi[b - start] = _hvi(cuts, blocks[: finest + 1], rises, ends)
    return hvi


@helper
def _fill_first_splits(n: int, first_split: Ints) -> None:
    """By a node's size, the first partition that splits it."""
    for size in range(n + 1):
        first_split[size] = size == n
    for level in range(n_size_levels(n)):
        for offset in SIZE_OFFSETS:
            first_split[int(size_limit(n, level, offset))] += 1
    for size in range(n, 0, -1):
        first_split[size - 1] += first_split[size]


@kernel
def _row(parent: Ints, leaf_of: Ints, at_centroid: bool, first_split: Ints) -> tuple[Ints, Ints]:
    """The elements in a row, and by place, the first partition in which a block starts there."""
    above, size, order = rooted(parent, leaf_of, at_centroid)
    start, row = node_ranges(leaf_of, above, size, order)
    cuts = np.full(len(row), NEVER, np.int32)
    cuts[0] = 0
    for node in order[1:]:
        place = u32(start[u32(node)])
        cuts[place] = min(cuts[place], first_split[u32(size[u32(above[u32(node)])])])
    return row, cuts


@helper
def _hvi(cuts: Ints, blocks: Ints, rises: Floats, ends: Ints) -> float:
    """`blocks[partition, place]` are the other tree's, along this tree's row.

    With F(p, q) the `_cell_sum` of two partitions, and r the next after p at the same offset,
    n HMI is the mean over offsets of Σ F(r, r) + F(p, p) - F(r, p) - F(p, r).
    """
    n, finest = len(cuts), len(blocks) - 1
    own, other = (
        _cell_sum(cuts, finest, blocks[0], rises, ends),
        _cell_sum(cuts, 0, blocks[finest], rises, ends),
    )
    whole = _cell_sum(cuts, 0, blocks[0], rises, ends)
    total = N_OFFSETS * (whole + _cell_sum(cuts, finest, blocks[finest], rises, ends))
    for p in range(1, finest):
        total += 2 * _cell_sum(cuts, p, blocks[p], rises, ends)
    for step in range(1, finest + N_OFFSETS):
        p, r = max(step - N_OFFSETS, 0), min(step, finest)
        # A partition into single elements adds nothing.
        if r < finest or own:
            total -= _cell_sum(cuts, r, blocks[p], rises, ends)
        if r < finest or other:
            total -= _cell_sum(cuts, p, blocks[r], rises, ends)
    return (2 * whole - own - other - 2 * total / N_OFFSETS) / n


@helper
def _cell_sum(cuts: Ints, partition: int, blocks: Ints, rises: Floats, ends: Ints) -> float:
    """Σ size × ln(size), over the cells where this partition's stretches meet the `blocks`.

    A cell's size is counted on from its stretch's first place, so no count is cleared between them.
    """
    for place in range(u64(len(cuts))):
        ends[place] = 0
    total, first = 0.0, u64(0)
    for place in range(u64(len(cuts))):
        first = u64(place) if cuts[place] <= partition else first
        end = max(u64(ends[blocks[place]]), first)
        total += rises[end - first]
        ends[blocks[place]] = end + u64(1)
    return total
