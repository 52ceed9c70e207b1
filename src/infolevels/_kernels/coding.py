"""Turning many columns of one-byte values into codes at once, as for a table of genotypes."""

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.jit import kernel

u64 = np.uint64

MISSING = -128
MAX_SPAN = 16
WORDS_AT_ONCE = 64


@kernel
def transpose_bytes(block: Ints, out: Ints, at: int) -> None:
    """Set `out[:, at : at + len(block)]` to the transpose, eight rows to a word."""
    n_rows, n_columns = block.shape
    line, words = (
        np.empty(n_columns, np.uint64),
        np.empty((n_columns, WORDS_AT_ONCE + 1), np.uint64),
    )
    as_bytes = words.view(np.int8)
    for first in range(0, n_rows, 8 * WORDS_AT_ONCE):
        n_taken = min(8 * WORDS_AT_ONCE, n_rows - first)
        for word in range(n_taken // 8):
            top = u64(first + 8 * word)
            for column in range(u64(n_columns)):
                joined = u64(0)
                for byte in range(u64(8)):  # Numba runs on little-endian machines only.
                    joined |= u64(np.uint8(block[top + byte, column])) << (u64(8) * byte)
                line[column] = joined
            for column in range(u64(n_columns)):
                words[column, u64(word)] = line[column]
        for column in range(u64(n_columns)):
            for row in range(u64(n_taken // 8 * 8), u64(n_taken)):
                as_bytes[column, row] = block[u64(first) + row, column]
            for row in range(u64(n_taken)):
                out[column, u64(at + first) + row] = as_bytes[column, row]


@kernel
def recode(
    values: Ints, has_gaps: bool, states: Ints, frequencies: Ints, start: int, stop: int
) -> None:
    """Replace the values in columns [start, stop) of `values[column, row]` by their codes.

    States are numbered by falling frequency, and ties by first appearance. If `has_gaps`, `MISSING`
    marks a gap. Fills in `states` and `frequencies`, both [column, code]. A column whose values
    span `MAX_SPAN` or more is left as it is.
    """
    n_rows, before = u64(values.shape[1]), np.empty(values.shape[1], np.int8)
    counts, firsts = np.empty(MAX_SPAN, np.int64), np.empty(MAX_SPAN, np.int64)
    for column in range(u64(start), u64(stop)):
        low, high = np.int8(127), np.int8(-128)
        for row in range(n_rows):
            value = before[row] = values[column, row]
            low = min(low, np.int8(127) if has_gaps and value == MISSING else value)
            high = max(high, value)
        if not 0 <= high - low < MAX_SPAN:
            continue
        for offset in range(high - low + 1):
            state, count, first = np.int8(low + offset), np.uint32(0), 0
            for row in range(n_rows):
                count = np.uint32(count + np.uint32(before[row] == state))
            while count and before[first] != state:
                first += 1
            counts[offset], firsts[offset] = count, first
        for row in range(n_rows):
            values[column, row] = -1
        for offset in range(high - low + 1):
            state, code = np.int8(low + offset), np.int8(0)
            for other in range(high - low + 1):
                is_earlier = counts[other] == counts[offset] and firsts[other] < firsts[offset]
                code = np.int8(code + (counts[other] > counts[offset] or is_earlier))
            for row in range(n_rows if counts[offset] else u64(0)):
                # A sum, since AVX2 cannot store only some of a vector's bytes.
                values[column, row] += np.int8((code + 1) * (before[row] == state))
            if counts[offset]:
                states[column, code], frequencies[column, code] = state, counts[offset]
