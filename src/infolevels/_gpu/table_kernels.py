"""Triton functions that turn slabs into the tables of some subsets, and those into entropies.

A table is by [head's state, second's state, last's state, subset], padded with empty cells to
powers of two. The subsets run across the threads, so each thread has whole tables in its registers.
"""

import triton
import triton.language as tl

from infolevels._gpu import layout

STRIP = tl.constexpr(layout.STRIP)
# The axes of a table, as bits.
HEAD, SECOND, LAST = tl.constexpr(1), tl.constexpr(2), tl.constexpr(4)
# A formula's excess over n ln n is listed for the counts below this, and then goes by their parity.
N_EXCESSES = tl.constexpr(4096)


@triton.jit
def subsets_of_program(
    first_rank: tl.tensor, n_subsets: tl.tensor, ORDER: tl.constexpr, AT_ONCE: tl.constexpr
) -> "tuple[tl.tensor, ...]":
    """Their ranks, which are real, and their members. The last repeats, to keep loads in bounds."""
    places = tl.program_id(0).to(tl.int64) * AT_ONCE + tl.arange(0, AT_ONCE)
    ranks = first_rank + tl.minimum(places, n_subsets - 1)
    # Each rounded root is the member or one less, with a half to spare for float32's error.
    heads = ranks * 0
    if ORDER == 3:
        heads = (tl.exp(tl.log(tl.maximum(6 * ranks, 1).to(tl.float32)) / 3) + 0.5).to(tl.int64)
        heads += ((heads + 1) * heads * (heads - 1) <= 6 * ranks).to(tl.int64)
    pairs = ranks - heads * (heads - 1) * (heads - 2) // 6
    seconds = tl.sqrt((2 * pairs).to(tl.float32)).to(tl.int64)
    seconds += ((seconds + 1) * seconds <= 2 * pairs).to(tl.int64)
    return ranks, places < n_subsets, heads, seconds, pairs - seconds * (seconds - 1) // 2


@triton.jit
def _states(DEPTH: tl.constexpr, SIDE: tl.constexpr) -> "tuple[tl.tensor, ...]":
    head, other = tl.arange(0, DEPTH), tl.arange(0, SIDE)
    return head[:, None, None, None], other[None, :, None, None], other[None, None, :, None]


@triton.jit
def locate(
    slabs: tl.tensor, heads: tl.tensor, seconds: tl.tensor, lasts: tl.tensor,
    first_item: tl.tensor, n_items: tl.tensor, slab_size: tl.tensor, n_layers: tl.tensor,
    N_PLANES: tl.constexpr, DEPTH: tl.constexpr, SIDE: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """Pointers to the first layer's sums, where state 0 means any. Heads count from the batch's."""
    head, second, last = _states(DEPTH, SIDE)
    line = (seconds // STRIP * N_PLANES * STRIP + seconds % STRIP)[None, None, None, :]
    column = (lasts // STRIP * N_PLANES * STRIP + lasts % STRIP)[None, None, None, :]
    line, column = line + (second - 1) * STRIP, column + (last - 1) * STRIP
    margin = tl.where(second > 0, n_items + line, tl.where(last > 0, n_items + column, 0))
    within = tl.where((second > 0) & (last > 0), (2 + line - first_item) * n_items + column, margin)
    slab = tl.where(head > 0, heads[None, None, None, :] * N_PLANES + head, 0) * n_layers
    return slabs + slab * slab_size + within


@triton.jit
def load_table(sums: tl.tensor, N_STATES: tl.constexpr, N_PLANES: tl.constexpr) -> tl.tensor:
    """Of the complete rows."""
    head, second, last = _states(sums.shape[0], sums.shape[1])
    highest = tl.maximum(tl.maximum(head, second), last)
    table = tl.load(sums, mask=highest <= N_PLANES, other=0)
    # Along each axis, turn "any state" into "the commonest state".
    table -= tl.where(last == 0, tl.sum(tl.where(last > 0, table, 0), 2, keep_dims=True), 0)
    table -= tl.where(second == 0, tl.sum(tl.where(second > 0, table, 0), 1, keep_dims=True), 0)
    table -= tl.where(head == 0, tl.sum(tl.where(head > 0, table, 0), 0, keep_dims=True), 0)
    return tl.where(highest < N_STATES, table, 0)


@triton.jit
def sum_out(table: tl.tensor, AXES: tl.constexpr) -> tl.tensor:
    for axis in tl.static_range(3):
        if (AXES >> axis) & 1 and table.shape[axis] > 1:
            table = tl.sum(table, axis, keep_dims=True)
    return table


@triton.jit
def sum_cells(table: tl.tensor) -> tl.tensor:
    return tl.reshape(sum_out(table, HEAD | SECOND | LAST), (table.shape[3],))


@triton.jit
def summed_entropy(
    table: tl.tensor, AXES: tl.constexpr, formula: "tuple[tl.tensor, ...]", IS_EXACT: tl.constexpr
) -> tl.tensor:
    """Of the margin without these axes, times the total. In float64 if exact, or else float32.

    `formula` has the total, whole(total), and cell(n) and n (cell(n) - ln n) for each count n.
    """
    total, whole, cell_logs, excesses = formula
    counts, whole = sum_out(table, AXES), whole[None, None, None, :]
    if IS_EXACT:
        terms = counts.to(tl.float64) * (whole - tl.load(cell_logs + counts))
    else:  # Scattered loads from the long list would cost more than the logarithms.
        floats = counts.to(tl.float32)
        terms = floats * (whole.to(tl.float32) - tl.log(tl.maximum(floats, 1.0)))
        terms -= tl.load(excesses + tl.minimum(counts, (counts & 1) + N_EXCESSES - 2))
    return sum_cells(tl.where((counts > 0) & (counts < total[None, None, None, :]), terms, 0.0))
