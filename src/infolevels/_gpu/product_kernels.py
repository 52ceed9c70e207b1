"""Triton kernels that gather each segment's rows as zeros and ones, and multiply them.

`planes` is by [block, item, row], so a tile of it is one run of memory. Segment s has the blocks
from `first_block[s]` to `first_block[s + 1]`. Items past the last variable's hold anything, and
reach only sums that are never read.
"""

import triton
import triton.language as tl

from infolevels._gpu import layout

BLOCK_ROWS, STRIP = tl.constexpr(layout.BLOCK_ROWS), tl.constexpr(layout.STRIP)


@triton.jit(do_not_specialize=["n_strips", "n_segments"])
def gather(
    codes: tl.tensor, rows: tl.tensor, first_row: tl.tensor, first_block: tl.tensor,
    segment_of_block: tl.tensor, planes: tl.tensor, margins: tl.tensor, n_strips: tl.tensor,
    n_segments: tl.tensor, codes_width: tl.tensor, n_items: tl.tensor, N_PLANES: tl.constexpr,
) -> None:  # fmt: skip
    """Fill one block of one strip from `codes[row, variable]`, and add to `margins[segment, 1]`."""
    block, strip = (tl.program_id(0) // n_strips).to(tl.int64), tl.program_id(0) % n_strips
    segment = tl.load(segment_of_block + block)
    if segment < n_segments:
        start = tl.load(first_row + segment) + (block - tl.load(first_block + segment)) * BLOCK_ROWS
        lanes, variables = tl.arange(0, BLOCK_ROWS), tl.arange(0, STRIP)
        is_row = start + lanes < tl.load(first_row + segment + 1)
        picked = tl.load(rows + start + lanes, mask=is_row, other=0)
        source = codes + picked[:, None] * codes_width + strip * STRIP + variables[None, :]
        states = tl.trans(tl.load(source, mask=is_row[:, None], other=0))
        for plane in tl.static_range(N_PLANES):
            items = (strip * N_PLANES + plane) * STRIP + variables
            has_item = states == plane + 1
            lines = planes + (block * n_items + items) * BLOCK_ROWS
            tl.store(lines[:, None] + lanes[None, :], has_item.to(tl.int8))
            counts = tl.sum(has_item.to(tl.int32), 1)
            tl.atomic_add(margins + (2 * segment + 1) * n_items + items, counts, sem="relaxed")


@triton.jit(do_not_specialize=["n_classes", "n_statistics"])
def multiply(
    planes: tl.tensor, first_block: tl.tensor, weights: tl.tensor, slabs: tl.tensor,
    first_item: tl.tensor, n_items: tl.tensor, slab_size: tl.tensor, n_classes: tl.tensor,
    n_statistics: tl.tensor, N_PLANES: tl.constexpr, IS_WEIGHTED: tl.constexpr,
    HEIGHT: tl.constexpr, WIDTH: tl.constexpr,
) -> None:  # fmt: skip
    """Fill one tile of a slab with a segment's counts of rows that have both of two items.

    Or fill it in the two slabs of one statistic, with the classes' counts times their
    `weights[layer, class]`. The counts of up to 64 classes then never reach memory.
    """
    left, top = tl.program_id(0) * WIDTH, first_item + tl.program_id(1) * HEIGHT
    part = tl.program_id(2).to(tl.int64)
    if left // (STRIP * N_PLANES) <= (top + HEIGHT - 1) // (STRIP * N_PLANES):
        seconds, lasts = top + tl.arange(0, HEIGHT), left + tl.arange(0, WIDTH)
        tile = slabs + (2 + seconds - first_item).to(tl.int64)[:, None] * n_items + lasts[None, :]
        if IS_WEIGHTED:
            bounds = first_block + part // n_statistics * n_classes
            own = weights + part % n_statistics * 2 * n_classes
            totals = tl.zeros((HEIGHT, WIDTH), tl.float32)
            variances = tl.zeros((HEIGHT, WIDTH), tl.float32)
            for label in range(n_classes):
                counts = _product(planes, bounds + label, seconds, lasts, n_items).to(tl.float32)
                totals += tl.load(own + label) * counts
                variances += tl.load(own + n_classes + label) * counts
            tl.store(tile + 2 * part * slab_size, totals)
            tl.store(tile + (2 * part + 1) * slab_size, variances)
        else:
            product = _product(planes, first_block + part, seconds, lasts, n_items)
            tl.store(tile + part * slab_size, product)


@triton.jit
def _product(
    planes: tl.tensor, bounds: tl.tensor, seconds: tl.tensor, lasts: tl.tensor, n_items: tl.tensor
) -> tl.tensor:
    start, stop, lanes = tl.load(bounds), tl.load(bounds + 1), tl.arange(0, BLOCK_ROWS)
    stride = n_items.to(tl.int64) * BLOCK_ROWS
    # An item's line starts within 2^31 bytes of its block, since there are under 2^24 items.
    by_second = seconds[:, None] * BLOCK_ROWS + lanes[None, :]
    by_last = lasts[None, :] * BLOCK_ROWS + lanes[:, None]
    block = planes + start * stride
    counts = tl.zeros((seconds.shape[0], lasts.shape[0]), tl.int32)
    for _ in range((stop - start).to(tl.int32)):
        one, other = tl.load(block + by_second), tl.load(block + by_last)
        counts = tl.dot(one, other, counts, out_dtype=tl.int32)
        block += stride
    return counts
