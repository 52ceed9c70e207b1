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

from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Ints, Words
from infolevels._core.jit import bare_kernel, kernel
from infolevels._kernels.popcount import LANES

u64 = np.uint64

# The most words in a segment, so that the bitmaps being counted stay in the processor's
# cache.
STRIP_WORDS = 512
ROWS_AT_ONCE = 2048
SQUARES_AT_ONCE = 32


class Bitmaps(NamedTuple):
    """Every item's bitmap, and the segments that its words fall into."""

    bits: Words  # [item // LANES, word, item % LANES]
    first_word: Ints  # of each segment
    first_slot: Ints  # segment s adds to slots[first_slot[s] : first_slot[s + 1]]
    slots: Ints


@bare_kernel
def pack_rows(
    codes: Ints, columns: Ints, n_states: Ints, out: Words, start: int, stop: int
) -> None:
    """Set bit `item % 64` of `out[item // 64, row]` where the row has the item, for some rows."""
    for first in range(start, stop, ROWS_AT_ONCE):
        end, item = min(first + ROWS_AT_ONCE, stop), 0
        for column in columns:
            for state in range(1, n_states[column]):
                bit, word = u64(1) << u64(item % 64), u64(item // 64)
                gap_bit = bit if state == n_states[column] - 1 else u64(0)
                for row in range(u64(first), u64(end)):
                    code = codes[u64(column), row]
                    out[word, row] |= bit if code == state else gap_bit if code < 0 else u64(0)
                item += 1


@kernel
def sort_rows(
    codes: Ints, n_states: Ints, counts: Ints, columns: Ints, n_pivots: int, first_class: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """The sorted rows, and the last three fields of `Bitmaps`.

    A row is listed as often as its count says. Segments are padded to whole words with the row
    number `len(counts)`. `columns` are the pivots, and then the target if there is one. Classes
    before `first_class` are left out.
    """
    n_rows, n_cells, n_patterns, n_items = len(counts), 1, 1, 0
    cells = np.zeros(n_rows, np.int32)
    for at in range(len(columns)):
        column, stride = u64(columns[at]), np.int32(n_cells)
        last_state = np.uint32(n_states[column] - 1)
        for row in range(u64(n_rows)):
            code = min(np.uint32(codes[column, row]), last_state)  # Unsigned, a gap is the largest.
            cells[row] += np.int32(stride * code)
        n_cells *= n_states[column]
        if at < n_pivots:
            n_patterns, n_items = n_cells, n_items + n_states[column] - 1
    places, total = np.zeros(n_cells, np.int64), 0
    for row in range(u64(n_rows)):
        places[u64(cells[row])] += counts[row]
        total += counts[row]

    max_segments = n_cells + total // (64 * STRIP_WORDS) + 2
    first_word, first_slot = np.zeros(max_segments, np.int32), np.zeros(max_segments, np.int32)
    slots = np.empty(max_segments * max(n_pivots, 1), np.int32)
    order = np.empty(total + 64 * n_cells, np.int32)
    n_segments, n_slots, first_discarded = 0, 0, len(order)
    for cell in range(n_cells):
        in_cell, (label, pattern) = places[cell], divmod(cell, n_patterns)
        if label < first_class or (n_pivots and not pattern):
            # Rows that are left out go past the end, which is quicker than a test for each row.
            first_discarded -= in_cell
            places[cell] = first_discarded
            continue
        places[cell] = 64 * first_word[n_segments]
        end = first_word[n_segments] + (in_cell + 63) // 64
        for at in range(places[cell] + in_cell, 64 * end):
            order[at] = n_rows
        while first_word[n_segments] < end:
            rest, slot = pattern, label * n_items
            for at in range(n_pivots):
                rest, state = divmod(rest, n_states[columns[at]])
                slots[n_slots] = slot + state - 1
                n_slots, slot = n_slots + (state > 0), slot + n_states[columns[at]] - 1
            if not n_pivots:
                slots[n_slots], n_slots = label, n_slots + 1
            n_segments += 1
            first_word[n_segments] = min(end, first_word[n_segments - 1] + STRIP_WORDS)
            first_slot[n_segments] = n_slots

    for row in range(u64(n_rows)):
        place = places[u64(cells[row])]
        places[u64(cells[row])] = place + counts[row]
        if counts[row] == 1:
            order[u64(place)] = row
        else:
            for at in range(u64(place), u64(place + counts[row])):
                order[at] = row
    n_kept = 64 * first_word[n_segments]
    return order[:n_kept], first_word[: n_segments + 1], first_slot[: n_segments + 1], slots


@bare_kernel
def transpose(packed_rows: Words, order: Ints, bits: Words, squares: Words, cached: Words) -> None:
    """Turn the output of `pack_rows`, taken in this `order`, into one bitmap for each item.

    It transposes squares of 64 rows by 64 items. The last two arguments are scratch space:
    `squares` holds a few side by side, so that the loop vectorises, and `cached` a word a row.
    """
    n_blocks, n_words, _ = bits.shape
    for item_word in range(u64((n_blocks * LANES + 63) // 64)):
        for row in range(u64(len(cached))):  # Memory is far quicker to read in order.
            cached[row] = packed_rows[item_word, row]
        for first in range(0, n_words, SQUARES_AT_ONCE):
            n_squares = u64(min(SQUARES_AT_ONCE, n_words - first))
            for square in range(n_squares):
                first_row = u64(64) * (u64(first) + square)
                for row in range(u64(64)):
                    squares[row, square] = cached[u64(order[first_row + row])]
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
