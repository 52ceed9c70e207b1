"""How many of some chosen rows have each two items. `bitmaps` defines items and their bitmaps."""

import numpy as np

from infolevels._core.arrays import Ints, Words, aligned
from infolevels._core.jit import bare_kernel
from infolevels._kernels.bitmaps import ROWS_AT_ONCE, SQUARES_AT_ONCE, pack_rows, transpose
from infolevels._kernels.popcount import LANES, count_tile


class ItemPairs:
    def __init__(self, codes: Ints, n_states: Ints) -> None:
        self._n_items, self._n_rows = int((n_states - 1).sum()), codes.shape[1]
        self._packed = np.zeros((self._n_items // 64 + 1, self._n_rows + 1), np.uint64)
        columns, octets = np.arange(len(codes)), np.zeros(ROWS_AT_ONCE, np.uint8)
        pack_rows(codes, columns, n_states, self._n_items, self._packed, octets, 0, self._n_rows)

    def among(self, rows: Ints) -> Ints:
        """By [item, item]. Below the diagonal, some are left at 0."""
        n_blocks, n_words = -(-self._n_items // LANES), -(-len(rows) // 64)
        order = np.full(64 * n_words, self._n_rows, np.int32)  # The last row is empty.
        order[: len(rows)] = rows
        bits = aligned((n_blocks, n_words, LANES), np.uint64)
        transpose(self._packed, order, bits, aligned((64, SQUARES_AT_ONCE), np.uint64))
        counts = np.zeros((1, n_blocks * LANES, n_blocks * LANES), np.int32)
        bounds, slots = np.array([[0, n_words], [0, 1]], np.int32)
        _count_pairs(bits, np.arange(n_words, dtype=np.int32), bounds, slots, counts)
        return counts[0, : self._n_items, : self._n_items]


@bare_kernel
def _count_pairs(bits: Words, words: Ints, bounds: Ints, slots: Ints, counts: Ints) -> None:
    """All the words are one segment, which adds to slot 0."""
    for first in range(len(bits)):
        for second in range(first, len(bits)):
            place = second, 0, 1, 0, LANES, 0, 0, first * LANES
            count_tile(bits, bits[first], words, bounds, slots, slots, counts, place)
