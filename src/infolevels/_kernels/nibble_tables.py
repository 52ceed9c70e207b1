"""The popcounts of `packed` in half the operations, on processors with AVX2 and no vector popcount.

A *nibble* is four rows of a bitmap. One instruction looks 32 nibbles up in a table of 16 bytes.
Here they are the same rows of 32 items, and the table is chosen by the nibbles of two masks: a
byte's halves say how many of those rows an item shares with the one mask and with the other. So a
look-up does the AND and the popcount for 64 pairs of bitmaps.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from infolevels._core.arrays import Ints, Words
from infolevels._kernels.bitmaps import STRIP_WORDS
from infolevels._kernels.popcount import (
    FEW_LISTS,
    LANES,
    TileEmitter,
    counts_by_nibbles,
    lane_numbers,
)

BAND_TILES = 4
# The blocks of items in one vector. With fewer than the least, `count_tile` is quicker.
N_BLOCKS, MIN_BLOCKS = 4, 3
# Half a byte can sum three look-ups, and a whole one those of three words.
NIBBLES_AT_ONCE, WORDS_AT_ONCE, WORD_NIBBLES = 3, 3, 16
# For each two masks, the places of their tables. Three nibbles can run past a strip's last word.
PLACES_SHAPE = BAND_TILES * LANES // 2, WORD_NIBBLES * (STRIP_WORDS + 1)
# Smaller bitmaps gain too little to repay the wait for this to compile.
MIN_BITS = 10**6

_I8, _I16, _I32, _I64 = map(ir.IntType, (8, 16, 32, 64))
_TABLE, _BYTES, _SHORTS = ir.VectorType(_I8, 16), ir.VectorType(_I8, 32), ir.VectorType(_I16, 16)
_TABLES = bytearray(
    (masks & rows).bit_count() + 16 * (masks >> 4 & rows).bit_count()
    for masks in range(256)
    for rows in range(16)
)


def new_places(n_items: int, n_rows: int) -> Ints | None:
    """Scratch space for `count_first_blocks`, or None if the processor or table does not suit."""
    is_large = n_items >= MIN_BLOCKS * LANES and n_items * n_rows >= MIN_BITS
    return np.empty(PLACES_SHAPE, np.uint16) if is_large and counts_by_nibbles() else None


def count_first_blocks(
    bits: Words, masks: Words, words: Ints, bounds: Ints, first_slot: Ints, slots: Ints, out: Ints,
    places: Ints, place: tuple[int, ...],
) -> int:  # fmt: skip
    """As `count_tile` for a band's tiles against the first blocks. Returns how many it took.

    `place` has the number of blocks, the range of segments, the band's range of items, its first
    tile, the segments' place in `bounds`, and the row of item 0. Each tile has `STRIP_WORDS` lines
    of `masks`. `out` needs a block to spare in each row, and `places` is from `new_places`.
    This body runs only when compilation is off, and leaves every block to `count_tile`.
    """
    return 0


class _Emitter(TileEmitter):
    """Writes the LLVM instructions of `count_first_blocks`."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any) -> None:
        super().__init__(context, builder, signature, args)
        self.places = context.make_array(signature.args[-2])(context, builder, args[-2]).data
        tables = context.insert_unique_const(
            builder.module, "nibble_tables", cgutils.make_bytearray(_TABLES)
        )
        tables.align = 64
        self.tables = builder.bitcast(tables, _I8.as_pointer())
        self.nibbles = cgutils.alloca_once(builder, _BYTES, WORD_NIBBLES * WORDS_AT_ONCE + 2)
        # By mask, its counts with the 32 items. A segment has too few rows to overflow them.
        self.totals = cgutils.alloca_once(builder, _SHORTS, 2 * BAND_TILES * LANES)

    def emit(self) -> Any:
        builder, (n_blocks, first, end, low, high, first_tile, bound, _) = self.builder, self.place
        n_vectors = builder.udiv(builder.add(n_blocks, _I64(N_BLOCKS - MIN_BLOCKS)), _I64(N_BLOCKS))
        is_many = builder.icmp_signed(">", builder.sub(high, low), _I64(FEW_LISTS))
        n_taken = builder.select(is_many, builder.mul(n_vectors, _I64(N_BLOCKS)), _I64(0))
        end_tile = builder.udiv(builder.add(high, _I64(LANES - 1)), _I64(LANES))
        n_tiles = builder.sub(end_tile, first_tile)
        first_word, end_word = (self.item(self.bounds, builder.add(bound, s)) for s in (first, end))
        with builder.if_then(builder.icmp_signed(">", n_taken, _I64(0))):
            self._choose_tables(n_tiles, builder.sub(end_word, first_word))
        with self.loop(_I64(0), n_taken, N_BLOCKS) as block, self.loop(first, end) as s:
            start, stop = self.span(self.bounds, builder.add(bound, s))
            with builder.if_then(builder.icmp_signed("<", start, stop)):
                size = builder.mul(n_tiles, _I64(2 * LANES * 32))
                cgutils.memset(builder, self.totals, size, 0)
                with self.loop(start, stop, WORDS_AT_ONCE) as t:
                    n_words = self.least(builder.sub(stop, t), _I64(WORDS_AT_ONCE))
                    n_nibbles = self._transpose(block, t, n_words)
                    with self.loop(_I64(0), n_tiles) as tile:
                        self._look_up(tile, builder.sub(t, first_word), n_nibbles)
                self._add_to_slots(s, block)
        return n_taken

    @contextmanager
    def loop(self, start: Any, stop: Any, step: int = 1) -> Iterator[Any]:
        """LLVM is told not to unroll it, which would only slow the compiling."""
        with super().loop(start, stop, step) as index:
            yield index
            last_block, module = self.builder.block, self.builder.module
        hint = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
        loop = ir.MDValue(module, [], name=str(len(module.metadata)))
        loop.operands = loop, hint  # A loop's hints must start with themselves.
        last_block.terminator.set_metadata("llvm.loop", loop)

    def _choose_tables(self, n_tiles: Any, n_words: Any) -> None:
        """A word's nibbles go in the order of its bytes' low halves, and then their high ones."""
        builder, low_halves = self.builder, _I64(0x0F0F0F0F0F0F0F0F)
        with self.loop(_I64(0), builder.mul(n_tiles, _I64(LANES // 2))) as pair:
            tile, lane = builder.udiv(pair, _I64(LANES // 2)), builder.urem(pair, _I64(LANES // 2))
            masks = self._at(self.masks.data, (tile, STRIP_WORDS * LANES), (lane, 2))
            places = self._at(self.places, (pair, PLACES_SHAPE[1]))
            places = builder.bitcast(places, _SHORTS.as_pointer())
            with self.loop(_I64(0), n_words) as t:
                one, other = (builder.load(self._at(masks, (t, LANES), (i, 1))) for i in (0, 1))
                # Swap the one's high halves with the other's low ones.
                differ = builder.and_(builder.xor(builder.lshr(one, _I64(4)), other), low_halves)
                halves = builder.xor(one, builder.shl(differ, _I64(4))), builder.xor(other, differ)
                both = ir.VectorType(_I64, 2)(None)
                for at, half in enumerate(halves):
                    both = builder.insert_element(both, half, _I32(at))
                numbers = builder.zext(builder.bitcast(both, _TABLE), _SHORTS)
                builder.store(builder.shl(numbers, _SHORTS([4] * 16)), self._at(places, (t, 1)), 2)
            builder.store(_SHORTS(None), self._at(places, (n_words, 1)), 2)

    def _transpose(self, first_block: Any, first: Any, n_words: Any) -> Any:
        """Fill `nibbles`, and count them. Even bytes are the first 16 items, odd ones the rest."""
        builder = self.builder
        n_blocks, n_lines, _ = cgutils.unpack_tuple(builder, self.bits.shape)
        last_block = builder.sub(n_blocks, _I64(1))
        blocks = [
            self.least(builder.add(first_block, _I64(i)), last_block) for i in range(N_BLOCKS)
        ]
        with self.loop(_I64(0), n_words) as t:
            word = self.item(self.words, builder.add(first, t))
            lines = [
                self._at(self.bits.data, (builder.mul(block, n_lines), LANES), (word, LANES))
                for block in blocks
            ]
            vectors = []
            for lane in range(0, LANES, 2):
                parts = [self._load(self._at(line, (lane, 1)), _TABLE) for line in lines]
                one, other = [
                    builder.shuffle_vector(*parts[i : i + 2], lane_numbers(range(32)))
                    for i in (0, 2)
                ]
                vectors += self._interleaved(one, other, 1)
            for _ in range(3):  # Three perfect shuffles transpose eight by eight.
                pairs = zip(vectors[:4], vectors[4:], strict=True)
                vectors = [half for pair in pairs for half in self._interleaved(*pair, 2)]
            for at, vector in enumerate(vectors + [self._shifted(vector) for vector in vectors]):
                nibbles = builder.and_(vector, _BYTES([15] * 32))
                builder.store(nibbles, self._at(self.nibbles, (t, WORD_NIBBLES), (at, 1)))
        n_nibbles = builder.mul(n_words, _I64(WORD_NIBBLES))
        for at in range(NIBBLES_AT_ONCE - 1):
            builder.store(_BYTES(None), self._at(self.nibbles, (n_nibbles, 1), (at, 1)))
        return n_nibbles

    def _look_up(self, tile: Any, first_word: Any, n_nibbles: Any) -> None:
        """Add to `totals` the counts of one tile's masks with `nibbles`."""
        builder, n_pairs, row = self.builder, LANES // 2, PLACES_SHAPE[1]
        look_up = self.intrinsic("llvm.x86.avx2.pshuf.b", _BYTES, _BYTES, _BYTES)
        places = self._at(self.places, (tile, n_pairs * row), (first_word, WORD_NIBBLES))
        sums = [
            [cgutils.alloca_once_value(builder, _BYTES(None)) for _ in range(2)]
            for _ in range(n_pairs)
        ]
        with self.loop(_I64(0), n_nibbles, NIBBLES_AT_ONCE) as first:
            nibbles = [
                builder.load(self._at(self.nibbles, (first, 1), (at, 1)))
                for at in range(NIBBLES_AT_ONCE)
            ]
            for pair, (plain, shifted) in enumerate(sums):
                found = _BYTES(None)
                for at, rows in enumerate(nibbles):
                    place = builder.load(self._at(places, (first, 1), (pair * row + at, 1)))
                    table = self._load(
                        builder.gep(self.tables, [builder.zext(place, _I64)]), _TABLE
                    )
                    twice = builder.shuffle_vector(table, table, lane_numbers([*range(16)] * 2))
                    found = builder.add(found, builder.call(look_up, [twice, rows]))
                self.add_to(plain, found)
                self.add_to(shifted, self._shifted(found))

        # Two bytes hold four counts. Each sum below is one of them plus 16 times the one before it,
        # modulo 256, so they come apart in turn.
        for pair, both in enumerate(sums):
            plain, shifted = (builder.bitcast(builder.load(total), _SHORTS) for total in both)
            upper = [builder.lshr(total, _SHORTS([8] * 16)) for total in (shifted, plain)]
            count = _SHORTS(None)
            for mixed, at in zip([*upper, shifted, plain], (3, 1, 2, 0), strict=True):
                count = builder.sub(mixed, builder.shl(count, _SHORTS([4] * 16)))
                count = builder.and_(count, _SHORTS([255] * 16))
                self.add_to(self._at(self.totals, (tile, 2 * LANES), (4 * pair + at, 1)), count)

    def _add_to_slots(self, segment: Any, block: Any) -> None:
        builder, (_, _, _, low, high, first_tile, _, first_row) = self.builder, self.place
        _, n_rows, n_columns = cgutils.unpack_tuple(builder, self.out.shape)
        shorts, counts = ir.VectorType(_I16, LANES), ir.VectorType(_I32, LANES)
        totals = builder.bitcast(self.totals, shorts.as_pointer())
        with self.loop(*self.span(self.first_slot, segment)) as at:
            of_slot = builder.add(builder.mul(self.item(self.slots, at), n_rows), first_row)
            with self.loop(low, high) as item:
                cell = builder.mul(builder.add(of_slot, item), n_columns)
                line = self._at(self.out.data, (cell, 1), (block, LANES))
                line = builder.bitcast(line, counts.as_pointer())
                own = self._at(totals, (item, N_BLOCKS), (first_tile, -LANES * N_BLOCKS))
                for i in range(N_BLOCKS):
                    found = builder.zext(builder.load(self._at(own, (i, 1))), counts)
                    self.add_to(self._at(line, (i, 1)), found, align=4)

    def _interleaved(self, one: Any, other: Any, size: int) -> list[Any]:
        """Pieces of `size` bytes from each in turn, within each half: first low ones, then high."""
        return [
            self.builder.shuffle_vector(one, other, lane_numbers([
                source + half + piece + byte
                for half in (0, 16)
                for piece in range(first, first + 8, size)
                for source in (0, 32)
                for byte in range(size)
            ]))
            for first in (0, 8)
        ]  # fmt: skip

    def _shifted(self, vector: Any) -> Any:
        """Down by a nibble, two bytes at a time, since AVX2 cannot shift single ones."""
        shorts = self.builder.bitcast(vector, _SHORTS)
        return self.builder.bitcast(self.builder.lshr(shorts, _SHORTS([4] * 16)), _BYTES)

    def _load(self, pointer: Any, kind: Any) -> Any:
        return self.builder.load(self.builder.bitcast(pointer, kind.as_pointer()), align=1)

    def _at(self, pointer: Any, *steps: tuple[Any, int]) -> Any:
        """Move on by each number of steps of each size."""
        for number, size in steps:
            count = _I64(number) if isinstance(number, int) else number
            pointer = self.builder.gep(pointer, [self.builder.mul(count, _I64(size))])
        return pointer


def _type_count(context, bits, masks, words, bounds, first_slot, slots, out, places, place):  # type: ignore[no-untyped-def]
    arguments = *TileEmitter.ARRAYS, types.uint16[:, ::1], types.UniTuple(types.int64, 8)
    return types.int64(*arguments), lambda *call: _Emitter(*call).emit()


_vector_count = intrinsic(_type_count)
overload(count_first_blocks, strict=False, inline="always")(
    lambda bits, masks, words, bounds, first_slot, slots, out, places, place: (
        lambda bits, masks, words, bounds, first_slot, slots, out, places, place: _vector_count(
            bits, masks, words, bounds, first_slot, slots, out, places, place
        )
    )
)
