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
from infolevels._core.jit import bare_kernel, helper, kernel
from infolevels._kernels.popcount import LANES

u8, u64 = np.uint8, np.uint64

# The most words in a segment, so that the bitmaps being counted stay in the processor's
# cache.
STRIP_WORDS = 512
ROWS_AT_ONCE = 4096
SQUARES_AT_ONCE = 32
# With fewer rows taken than one in so many, it is not worth reading them all into the cache.
MAX_ROWS_PER_TAKEN = 3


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
    for first in range(start, stop, len(octets)):
        n_rows, item = u64(min(len(octets), stop - first)), 0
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
    for at in range(len(columns)):
        n_cells *= n_states[columns[at]]
        if at < n_pivots:
            n_patterns, n_items = n_cells, n_items + n_states[columns[at]] - 1

    # Only this pass sees every row, a cache's worth at a time. It lists those with a pivot's item.
    rows, cells = np.empty(n_rows, np.int32), np.empty(n_rows, np.int32)
    patterns, n_listed = np.zeros(ROWS_AT_ONCE, np.int32), u64(0)
    for first in range(0, n_rows, ROWS_AT_ONCE):
        size, stride = u64(min(ROWS_AT_ONCE, n_rows - first)), np.int32(1)
        for at in range(n_pivots):
            column = u64(columns[at])
            for row in range(size):
                state = _state(codes[column, u64(first) + row], n_states[column])
                patterns[row] += np.int32(stride * state)
            stride = np.int32(stride * n_states[column])
        for row in range(size):
            pattern, patterns[row] = patterns[row], 0
            rows[n_listed], cells[n_listed] = u64(first) + row, pattern
            n_listed += u64((pattern != 0) | (n_pivots == 0))
    places, total = np.zeros(n_cells, np.int64), 0
    for at in range(n_listed):
        if len(columns) > n_pivots:
            column = u64(columns[n_pivots])
            cells[at] += n_patterns * _state(codes[column, u64(rows[at])], n_states[column])
        places[u64(cells[at])] += counts[u64(rows[at])]
        total += counts[u64(rows[at])]

    max_segments = n_cells + total // (64 * STRIP_WORDS) + 2
    first_word, first_slot = np.zeros(max_segments, np.int32), np.zeros(max_segments, np.int32)
    slots = np.empty(max_segments * max(n_pivots, 1), np.int32)
    order = np.empty(total + 64 * n_cells, np.int32)
    n_segments, n_slots, first_discarded = 0, 0, len(order)
    for cell in range(n_cells):
        in_cell, (label, pattern) = places[cell], divmod(cell, n_patterns)
        if label < first_class:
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

    for listed in range(n_listed):
        row = u64(rows[listed])
        place = places[u64(cells[listed])]
        places[u64(cells[listed])] = place + counts[row]
        if counts[row] == 1:
            order[u64(place)] = row
        else:
            for at in range(u64(place), u64(place + counts[row])):
                order[at] = row
    n_kept = 64 * first_word[n_segments]
    return order[:n_kept], first_word[: n_segments + 1], first_slot[: n_segments + 1], slots


@helper
def _state(code: int, n_states: int) -> np.uint32:
    return min(np.uint32(code), np.uint32(n_states - 1))  # Unsigned, a gap is the largest.


@bare_kernel
def transpose(packed_rows: Words, order: Ints, bits: Words, squares: Words, cached: Words) -> None:
    """Turn the output of `pack_rows`, taken in this `order`, into one bitmap for each item.

    It transposes squares of 64 rows by 64 items. The last two arguments are scratch space:
    `squares` holds a few side by side, so that the loop vectorises, and `cached` a word a row.
    """
    n_blocks, n_words, _ = bits.shape
    for item_word in range(u64((n_blocks * LANES + 63) // 64)):
        source = packed_rows[item_word]
        if n_words * 64 * MAX_ROWS_PER_TAKEN >= len(source):
            for row in range(u64(len(source))):  # Memory is far quicker to read in order.
                cached[row] = source[row]
            source = cached
        for first in range(0, n_words, SQUARES_AT_ONCE):
            n_squares = u64(min(SQUARES_AT_ONCE, n_words - first))
            for square in range(n_squares):
                first_row = u64(64) * (u64(first) + square)
                for row in range(u64(64)):
                    squares[row, square] = source[u64(order[first_row + row])]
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
