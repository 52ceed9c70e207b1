"""Gaussian entropies of all subsets: every principal minor of a covariance, thousands at a time.

The variables are split into the lowest few, the *tail*, and the *upper* ones. Subsets of the upper
ones are visited depth first, as in `schur`. For each, all subsets of the tail are handled side by
side. A *lane* holds one such subset's conditional covariance, and its number's bits name the
subset. Conditioning on one more variable doubles the lanes, and the same arithmetic on each
vectorises.
"""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._kernels.logs import MIN_VARIANCE, half_log, half_logs
from infolevels._kernels.schur import condition

u64 = np.uint64

# The lanes of a longer tail would not fit the processor's first-level cache.
MAX_TAIL = 11


@kernel
def sum_all_minors(covariance: Floats, first: int, n_tail: int, start: int, stop: int) -> Floats:
    """As `schur.sum_log_minors`. A step's bits say which upper variables are in the subsets."""
    width, n_lanes, end_tail = len(covariance), 1 << n_tail, first + n_tail
    n_upper = width - end_tail
    conditional = np.empty((n_upper + 1, width, width), np.float64)
    for i in range(width):
        for j in range(i + 1):
            conditional[0, i, j] = covariance[i, j]
    upper_scores, members = np.zeros(n_upper + 1, np.float64), np.zeros(n_upper + 1, np.int64)

    # Entry (i, j) has as many lanes as there are when variable i's turn comes.
    offsets, size = np.zeros((end_tail, end_tail), np.int64), 0
    for i in range(end_tail):
        for j in range(i + 1):
            offsets[i, j], size = size, size + (1 << (end_tail - 1 - i))
    entries, scratch = np.empty(size, np.float64), np.empty((3, n_lanes), np.float64)
    sizes = np.zeros(n_lanes, np.int64)
    for lane in range(1, n_lanes):
        sizes[lane] = sizes[lane >> 1] + (lane & 1)

    by_lane = np.zeros((n_upper + 1, n_lanes), np.float64)
    n_columns = min(n_lanes, 32)
    by_column = np.empty((n_tail + 1, n_columns), np.float64)
    by_size, sums = np.empty(n_tail + 1), np.zeros((width - first + 1, width - first), np.float64)
    depth, depths_seen = 0, 0
    for step in range(start, stop):
        for bit in range(n_upper - 1, -1, -1):
            if step >> bit & 1 and (step == start or not step & ((1 << bit) - 1)):
                depth -= bit * (step > start)
                index = end_tail + bit
                upper_scores[depth + 1] = upper_scores[depth] + half_log(
                    conditional[depth, index, index]
                )
                condition(conditional, depth, index, first, False)
                members[depth], depth = index - first, depth + 1
        for i in range(u64(end_tail)):
            for j in range(i + u64(1)):
                entries[u64(offsets[i, j])] = conditional[u64(depth), i, j]
        _expand_tail(entries, offsets, first, scratch)
        half_logs(scratch[0], 0.0 if first else upper_scores[depth])

        # Sum the lanes by subset size, as rows of `n_columns` so that the additions vectorise.
        for size in range(n_tail + 1):
            by_size[size] = 0.0
            for column in range(u64(n_columns)):
                by_column[size, column] = 0.0
        for row in range(u64(0), u64(n_lanes), u64(n_columns)):
            for column in range(u64(n_columns)):
                by_column[u64(sizes[row]), column] += scratch[0, row + column]
        for lane in range(u64(n_lanes)):
            by_lane[u64(depth), lane] += scratch[0, lane]
        for size in range(sizes[n_lanes - n_columns] + 1):
            for column in range(u64(n_columns)):
                by_size[u64(size + sizes[column])] += by_column[size, column]
        for member in range(depth):
            for size in range(n_tail + 1):
                sums[u64(depth + size), u64(members[member])] += by_size[size]
        depths_seen |= 1 << depth

    for depth in range(n_upper + 1):
        for bit in range(n_tail if depths_seen >> depth & 1 else 0):
            for lane in range(n_lanes):
                if lane >> bit & 1:
                    sums[u64(depth + sizes[lane]), u64(n_tail - 1 - bit)] += by_lane[depth, lane]
    return sums


@helper
def _expand_tail(entries: Floats, offsets: Ints, first: int, scratch: Floats) -> None:
    """From lane 0, put in `scratch[0]` each lane's determinant, or the target's variance."""
    scratch[0, 0], n_lanes = 1.0, u64(1)
    for index in range(len(offsets) - 1, first - 1, -1):
        diagonal = u64(offsets[index, index])
        for lane in range(n_lanes):
            variance = (
                entries[diagonal + lane] if entries[diagonal + lane] > MIN_VARIANCE else np.nan
            )
            scratch[0, n_lanes + lane] = scratch[0, lane] * variance
            entries[diagonal + lane] = variance
        for lane in range(n_lanes if index else u64(0)):
            scratch[1, lane] = 1 / entries[diagonal + lane]
        for i in range(u64(index)):
            along = u64(offsets[index, i])
            for lane in range(n_lanes):
                scratch[2, lane] = entries[along + lane] * scratch[1, lane]
            for j in range(i + u64(1)):
                entry, across = u64(offsets[i, j]), u64(offsets[index, j])
                for lane in range(n_lanes):
                    explained = scratch[2, lane] * entries[across + lane]
                    entries[entry + n_lanes + lane] = entries[entry + lane] - explained
        n_lanes += n_lanes
    for lane in range(n_lanes if first else u64(0)):
        scratch[0, lane] = entries[lane] if entries[lane] > MIN_VARIANCE else np.nan
