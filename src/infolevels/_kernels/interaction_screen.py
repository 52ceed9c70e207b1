"""Bounds on the rough scores of `interactions`, for every group, from bitmaps.

The rows are sorted into *classes* of like residuals, so a cell's sum of residuals is its count in
each class times that class's mean. A *plane* is the bitmap of one rarer state, or of the gaps, and
the commonest state follows by subtraction. A *strip* is 64 variables, in `popcount`'s blocks of 8.

A group is a *head* of all but its two lowest variables, a *second* and a *last* one. What all its
cells explain, less what those of any one margin explain, is at least its interaction.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from infolevels._core.arrays import Flags, Ints, Words, aligned
from infolevels._core.jit import bare_kernel, helper
from infolevels._kernels.interactions import deviance_scale
from infolevels._kernels.popcount import LANES, count_tile

u64, f32 = np.uint64, np.float32
Singles = NDArray[np.float32]

STRIP = LANES * LANES


class Planes(NamedTuple):
    bits: Words  # by [strip, plane × LANES + block, word, lane]
    is_used: Flags  # by [strip, plane]: whether it has any row
    first_word: Ints  # of each class, and then the end
    moments: Singles  # by [moment, class]: a residual and its variance, for each statistic
    skews: Singles
    n_states: int  # A plane past the last state's holds the gaps.


class Scratch(NamedTuple):
    numbers: Ints  # 0, 1, 2, …
    masks: Words  # by [head's cell, plane, block, word, lane]. The last plane is the head alone.
    counted: Ints  # by [class, second, plane × STRIP + last]
    alone: Singles  # by [strip of seconds or of lasts, moment, head's cell, plane, variable]
    tables: Singles  # by [second, moment, head's cell, second's state, last's state, last]
    sums: Singles  # by [explained or freedom, margin, last], and two more lines of work space
    scores: Singles
    pairs: Ints


def new_scratch(planes: Planes, n_head_cells: int, size: int) -> Scratch:
    (n_strips, n_planes), n_words = planes.is_used.shape, planes.bits.shape[2]
    n_moments, n_classes = planes.moments.shape
    return Scratch(
        numbers=np.arange(max(n_words, n_classes + 1), dtype=np.int32),
        masks=aligned((n_head_cells, n_planes + 1, LANES, n_words, LANES), np.uint64),
        counted=aligned((n_classes, LANES, n_planes * STRIP), np.int32),
        alone=aligned((2, n_moments, n_head_cells, n_planes, STRIP), f32),
        tables=aligned((LANES, n_moments, n_head_cells * (n_planes + 1) ** 2, STRIP), f32),
        sums=aligned((2, size + 2, STRIP), f32),
        scores=np.empty(n_strips * STRIP**2, f32),
        pairs=np.empty((n_strips * STRIP**2, 2), np.int32),
    )


@bare_kernel
def screen_strip(
    planes: Planes, heads: Words, totals: Singles, shape: Ints, strip: int, n_variables: int,
    floor: float, scratch: Scratch,
) -> int:  # fmt: skip
    """List in `scratch` the last and second variables that may reach `floor`, and return how many.

    The seconds are this strip's, below `n_variables`. `heads` has a bitmap for each cell of the
    head, whose moments are `totals[moment, cell]`. `shape` is the whole group's, gaps included.
    """
    bits, n_planes, n_found = planes.bits, planes.is_used.shape[1], 0
    masks, alone, tables = scratch.masks, scratch.alone, scratch.tables
    n_seconds, side = min(STRIP, n_variables - STRIP * strip), n_planes + 1
    bounds = scratch.sums[0, len(shape) + 1]
    n_tiles = (n_seconds + LANES - 1) // LANES
    for head in range(len(heads)):
        for word in range(u64(heads.shape[1])):
            masks[head, n_planes, 0, word, 0] = heads[head, word]
        for plane in range(n_planes):
            for tile in range(n_tiles):
                own, out = bits[strip, plane * LANES + tile], masks[head, plane, tile]
                for word in range(u64(heads.shape[1])):
                    for lane in range(u64(LANES)):
                        out[word, lane] = heads[head, word] & own[word, lane]

    for lower in range(strip, -1, -1):
        role = int(lower < strip)
        for head in range(len(heads)):
            _count(planes, lower, LANES if role else n_tiles, masks[head, n_planes, 0], 1, scratch)
            for moment in range(len(totals)):
                _weigh(scratch.counted, 0, planes.moments[moment], alone[role, moment, head], 0)
        for tile in range(n_tiles):
            for head in range(len(heads)):
                for plane in range(n_planes):
                    n_blocks = (LANES if role else tile + 1) * planes.is_used[strip, plane]
                    _count(planes, lower, n_blocks, masks[head, plane, tile], LANES, scratch)
                    first = (head * side + plane + 1) * side + 1
                    for at in range(LANES):
                        for moment in range(len(totals)):
                            values = planes.moments[moment]
                            _weigh(scratch.counted, at, values, tables[at, moment], first)
            for second in range(tile * LANES, min((tile + 1) * LANES, n_seconds)):
                table = tables[second % LANES]
                for moment in range(len(totals)):
                    seconds, lasts = alone[0, moment], alone[role, moment]
                    _complete(
                        table[moment], totals[moment], seconds, second, lasts, planes.n_states
                    )
                _set_bounds(table, shape, planes.skews, scratch.sums, bounds)
                for last in range(u64(STRIP if role else second)):
                    if bounds[last] >= floor:
                        scratch.scores[n_found] = bounds[last]
                        scratch.pairs[n_found, 0] = STRIP * lower + np.int64(last)
                        scratch.pairs[n_found, 1] = STRIP * strip + second
                        n_found += 1
    return n_found


@helper
def _count(
    planes: Planes, strip: int, n_blocks: int, masks: Words, n_masks: int, scratch: Scratch
) -> None:
    """The rows of each class that each mask shares with each plane of a strip's first blocks."""
    counted, numbers, bits = scratch.counted, scratch.numbers, planes.bits[strip]
    for label in range(u64(len(counted))):
        for mask in range(u64(n_masks)):
            line = counted[label, mask]
            for column in range(u64(len(line))):
                line[column] = 0
    for plane in range(planes.is_used.shape[1]):
        for block in range(plane * LANES, plane * LANES + n_blocks * planes.is_used[strip, plane]):
            place = (block, 0, len(counted), 0, n_masks, 0, 0, 0)
            count_tile(bits, masks, numbers, planes.first_word, numbers, numbers, counted, place)


@helper
def _weigh(counted: Ints, mask: int, values: Singles, out: Singles, first: int) -> None:
    """Set `out[first + plane]` to the sum over the classes of their counts times their values."""
    for plane in range(u64(counted.shape[2] // STRIP)):
        line, start = out[u64(first) + plane], plane * u64(STRIP)
        for last in range(u64(STRIP)):
            line[last] = 0
        for label in range(u64(len(values))):
            counts, value = counted[label, u64(mask)], values[label]
            for last in range(u64(STRIP)):
                line[last] += value * f32(counts[start + last])


@helper
def _complete(
    table: Singles, totals: Singles, seconds: Singles, second: int, lasts: Singles, n_states: int
) -> None:
    """Fill in the cells of the commonest states from the margins, and empty those of the gaps."""
    side = u64(seconds.shape[1] + 1)
    for head in range(u64(len(totals))):
        corner = head * side * side
        origin, total = table[corner], totals[head]
        for last in range(u64(STRIP)):
            origin[last] = total
        for other in range(u64(1), side):
            edge, margin = table[corner + other], lasts[head, other - u64(1)]
            for last in range(u64(STRIP)):
                edge[last] = margin[last]
                origin[last] -= margin[last]
        for one in range(u64(1), side):
            edge, total = table[corner + one * side], seconds[head, one - u64(1), u64(second)]
            for last in range(u64(STRIP)):
                edge[last] = total
            for other in range(u64(1), side):
                inner, top = table[corner + one * side + other], table[corner + other]
                for last in range(u64(STRIP)):
                    edge[last] -= inner[last]
                    top[last] -= inner[last]
            for last in range(u64(STRIP)):
                origin[last] -= edge[last]
        for other in range(side if side > n_states else u64(0)):
            across = table[corner + other * side + u64(n_states)]
            down = table[corner + u64(n_states) * side + other]
            for last in range(u64(STRIP)):
                across[last] = down[last] = 0


@helper
def _set_bounds(table: Singles, shape: Ints, skews: Singles, sums: Singles, total: Singles) -> None:
    """For each last variable, the least over the margins of √explained - √freedom beyond it."""
    n_cells, n_axes = table.shape[1], len(shape)
    variance = sums[1, n_axes + 1]  # Until the end, `total` is work space too.
    stride = n_cells
    for axis in range(n_axes + 1):  # The last is the whole table, as a margin of length 1.
        length = shape[axis] if axis < n_axes else 1
        stride //= length
        explained, freedom = sums[0, axis], sums[1, axis]
        for last in range(u64(STRIP)):
            explained[last] = freedom[last] = 0
        for tested in range(len(skews)):
            for base in range(0, n_cells, length * stride):
                for start in range(base, base + stride):
                    totals, variances = table[2 * tested, start], table[2 * tested + 1, start]
                    for cell in range(start + stride, start + length * stride, stride):
                        more, wider = table[2 * tested, cell], table[2 * tested + 1, cell]
                        for last in range(u64(STRIP)):
                            total[last] = totals[last] + more[last]
                        for last in range(u64(STRIP)):
                            variance[last] = variances[last] + wider[last]
                        totals, variances = total, variance
                    skew = skews[tested]
                    for last in range(u64(STRIP)):
                        inverse = f32(1) / deviance_scale(totals[last], variances[last], skew)
                        explained[last] += totals[last] * totals[last] * inverse
                        freedom[last] += variances[last] * inverse
    for last in range(u64(STRIP)):
        total[last] = np.inf
    for axis in range(n_axes):
        for last in range(u64(STRIP)):
            gain = max(sums[0, n_axes, last] - sums[0, axis, last], f32(0))
            more_freedom = max(sums[1, n_axes, last] - sums[1, axis, last], f32(0))
            total[last] = min(total[last], f32(math.sqrt(gain)) - f32(math.sqrt(more_freedom)))
