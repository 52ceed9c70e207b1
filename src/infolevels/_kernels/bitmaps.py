"""Bitmaps of the rows, which `packed` counts, sorted so that one count serves several variables.

An *item* is a variable in one of its states other than the commonest. Its bitmap has one bit for
each row, set if the row has the item, in 64-bit *words*. A row's *class* is its state of the
target; without a target there is one class. A gap counts as its column's last state, which
`n_states` must allow for.

The *pivots* are a few variables by whose states the rows are sorted. A *segment* is a stretch of
sorted rows that agree on the class and on every pivot. Counting a set of items segment by segment
thus also gives its count together with each item of each pivot, at no further cost. Each such count
is added up in its own *slot*: there is one for each class and item of a pivot, or if there are no
pivots, for each class. Rows with no item of any pivot are left out, as most rows of sparse
data are.
"""

import math
from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Ints, Words
from infolevels._core.jit import bare_kernel
from infolevels._kernels.popcount import LANES

u8, u64 = np.uint8, np.uint64

# The most words in a segment, so that the bitmaps being counted stay in the processor's
# cache.
STRIP_WORDS = 512
ROWS_AT_ONCE = 4096
SQUARES_AT_ONCE = 32
# Where a smaller share of the rows has any pivot's item, listing those first saves time.
MAX_LISTED_SHARE = 0.6


class Bitmaps(NamedTuple):
    """Every item's bitmap, and the segments that its words fall into."""

    bits: Words  # [item // LANES, word, item % LANES]
    first_word: Ints  # of each segment
    first_slot: Ints  # segment s adds to slots[first_slot[s] : first_slot[s + 1]]
    slots: Ints


def no_bitmaps() -> Bitmaps:
    """Of no rows."""
    return Bitmaps(np.empty((0, 0, LANES), np.uint64), *np.zeros((3, 1), np.int32))


@bare_kernel
def pack_rows(
    codes: Ints, columns: Ints, n_states: Ints, n_items: int, out: Words, octets: Ints, start: int,
    stop: int,
) -> None:  # fmt: skip
    """Set bit `item % 64` of `out[item // 64, row]` where the row has the item, for some rows.

    Eight items at a time are gathered in `octets`, zeroed bytes of scratch space, since a vector
    holds eight times as many rows of those as of words.
    """
    for first in range(start, stop, ROWS_AT_ONCE):
        n_rows, item = u64(min(ROWS_AT_ONCE, stop - first)), 0
        for column in columns:
            for state in range(1, n_states[column]):
                bit, wanted = u8(1 << (item & 7)), codes.dtype.type(state)
                gap_bit = bit if state == n_states[column] - 1 else u8(0)
                for row in range(n_rows):
                    code = codes[u64(column), u64(first) + row]
                    octets[row] |= bit if code == wanted else gap_bit if code < 0 else u8(0)
                if item & 7 == 7 or item == n_items - 1:
                    word, shift = u64(item >> 6), u64(item & 56)
                    for row in range(n_rows):
                        out[word, u64(first) + row] |= u64(octets[row]) << shift
                        octets[row] = 0
                item += 1


def sort_rows(
    codes: Ints, n_states: Ints, counts: Ints, total: int, columns: Ints, n_pivots: int,
    first_class: int,
) -> tuple[Ints, Ints, Ints, Ints]:  # fmt: skip
    """The sorted rows, and the last three fields of `Bitmaps`.

    A row is listed as often as its count says, and the counts sum to `total`. Segments are padded
    to whole words with the row number `len(counts)`. `columns` are the pivots, and then the target
    if there is one. Classes before `first_class` are left out.
    """
    pivot_states = n_states[columns[:n_pivots]]
    n_patterns, n_cells = math.prod(pivot_states.tolist()), math.prod(n_states[columns].tolist())
    cells: Ints = np.zeros(len(counts), np.uint16 if n_cells < 2**16 else np.uint32)
    _add_states(codes, n_states, columns[:n_pivots], 1, cells)
    is_kept = cells != 0
    _add_states(codes, n_states, columns[n_pivots:], n_patterns, cells)
    rows = np.empty(0, np.intp)
    if n_pivots and np.count_nonzero(is_kept) < MAX_LISTED_SHARE * len(cells):
        rows = np.flatnonzero(is_kept)
        cells = cells.take(rows)

    max_segments = n_cells + total // (64 * STRIP_WORDS) + 2
    first_word, first_slot = np.zeros((2, max_segments), np.int32)
    slots = np.empty(max_segments * max(n_pivots, 1), np.int32)
    order, places = np.empty(total + 64 * n_cells, np.int32), np.zeros(n_cells, np.int64)
    n_items = int(pivot_states.sum()) - n_pivots
    end = 1 + _place_rows(
        rows, cells, counts, pivot_states, n_patterns, n_items, first_class, places, order,
        first_word, first_slot, slots,
    )  # fmt: skip
    return order[: 64 * int(first_word[end - 1])], first_word[:end], first_slot[:end], slots


@bare_kernel
def _add_states(codes: Ints, n_states: Ints, columns: Ints, stride: int, cells: Ints) -> None:
    """Add the columns' states to each row's cell, as digits of which the first counts `stride`."""
    narrow = cells.dtype.type  # So that a vector holds more rows.
    for at in range(len(columns)):
        column = u64(columns[at])
        last_state = narrow(n_states[column] - 1)
        for row in range(u64(len(cells))):
            state = min(narrow(codes[column, row]), last_state)  # Unsigned, a gap is the largest.
            cells[row] += narrow(narrow(stride) * state)
        stride *= n_states[column]


@bare_kernel
def _place_rows(
    rows: Ints, cells: Ints, counts: Ints, n_states: Ints, n_patterns: int, n_items: int,
    first_class: int, places: Ints, order: Ints, first_word: Ints, first_slot: Ints, slots: Ints,
) -> int:  # fmt: skip
    """Sort the rows by their cells, of class and pattern. Returns the number of segments.

    `cells` are those of the listed `rows`, or if that is empty, of the first rows.
    """
    for at in range(u64(len(cells))):
        places[u64(cells[at])] += counts[u64(rows[at]) if len(rows) else at]

    n_segments, n_slots, first_discarded = u64(0), u64(0), len(order)
    for cell in range(u64(len(places))):
        in_cell, label = places[cell], np.int64(cell // u64(n_patterns))
        if label < first_class or (len(n_states) and not cell % u64(n_patterns)):
            # Rows that are left out go past the end, which is quicker than a test for each row.
            first_discarded -= in_cell
            places[cell] = first_discarded
            continue
        word = np.int64(first_word[n_segments])
        places[cell], end = 64 * word, word + ((in_cell + 63) >> 6)
        for at in range(u64(places[cell] + in_cell), u64(64 * end)):
            order[at] = len(counts)
        while word < end:
            rest, slot = u64(cell), label * n_items
            for at in range(u64(len(n_states))):
                rest, state = rest // u64(n_states[at]), np.int64(rest % u64(n_states[at]))
                slots[n_slots] = slot + state - 1
                n_slots, slot = n_slots + u64(state > 0), slot + n_states[at] - 1
            if not len(n_states):
                slots[n_slots], n_slots = label, n_slots + u64(1)
            n_segments, word = n_segments + u64(1), min(end, word + STRIP_WORDS)
            first_word[n_segments], first_slot[n_segments] = word, n_slots

    for at in range(u64(len(cells))):
        row = u64(rows[at]) if len(rows) else at
        place, count = places[u64(cells[at])], counts[row]
        places[u64(cells[at])] = place + count
        if count == 1:
            order[u64(place)] = row
        else:
            for copy in range(u64(place), u64(place + count)):
                order[copy] = row
    return np.int64(n_segments)  # type: ignore[return-value]


@bare_kernel
def transpose(packed_rows: Words, order: Ints, bits: Words, squares: Words) -> None:
    """Turn the output of `pack_rows`, taken in this `order`, into one bitmap for each item.

    It transposes squares of 64 rows by 64 items. `squares` is scratch space for a few side by
    side, so that the loop vectorises.
    """
    n_blocks, n_words, _ = bits.shape
    for item_word in range(u64((n_blocks * LANES + 63) // 64)):
        for first in range(0, n_words, SQUARES_AT_ONCE):
            n_squares = u64(min(SQUARES_AT_ONCE, n_words - first))
            for square in range(n_squares):
                first_row = u64(64) * (u64(first) + square)
                for row in range(u64(64)):
                    squares[row, square] = packed_rows[item_word, u64(order[first_row + row])]
            shift, low_bits = u64(32), u64(2**32 - 1)
            while shift:  # Swap the off-diagonal quarters of ever smaller squares.
                for pair in range(u64(32)):
                    # Were rows taken in order, LLVM would fear an overlap and not vectorise.
                    top = pair + pair - (pair & (shift - u64(1)))
                    for square in range(n_squares):
                        upper, lower = squares[top, square], squares[top + shift, square]
                        differ = ((upper >> shift) ^ lower) & low_bits
                        squares[top, square] = upper ^ (differ << shift)
                        squares[top + shift, square] = lower ^ differ
                shift >>= u64(1)
                low_bits ^= low_bits << shift
            first_block = item_word * u64(64 // LANES)
            for block in range(min(u64(64 // LANES), u64(n_blocks) - first_block)):
                for square in range(n_squares):
                    for lane in range(u64(LANES)):
                        word = squares[block * u64(LANES) + lane, square]
                        bits[first_block + block, u64(first) + square, lane] = word
