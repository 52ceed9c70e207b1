"""Coding many columns of one-byte values at once."""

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
def recode(values: Ints, may_miss: bool, states: Ints, masses: Ints, start: int, stop: int) -> None:
    """Code some of `values[column, row]` in place, by frequency and then by first appearance.

    Fills in each code's value and count. A column whose values span too much keeps no counts.
    """
    n_rows, before = u64(values.shape[1]), np.empty(values.shape[1], np.int8)
    counts, firsts = np.empty(MAX_SPAN, np.int64), np.empty(MAX_SPAN, np.int64)
    for column in range(u64(start), u64(stop)):
        low, high = np.int8(127), np.int8(-128)
        for row in range(n_rows):
            value = before[row] = values[column, row]
            low = min(low, np.int8(127) if may_miss and value == MISSING else value)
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
                values[column, row] = code if before[row] == state else values[column, row]
            if counts[offset]:
                states[column, code], masses[column, code] = state, counts[offset]
