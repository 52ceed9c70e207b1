"""The innermost loop of `packed`: AND eight bitmaps with eight others, and count the set bits.

That count is the *popcount*. The first eight come as `masks`, which leave out the empty words. A
*line* is the same word of eight bitmaps, one in each *lane* of a vector. The loop is written in
LLVM's own language, because the auto-vectoriser will not keep 64 sums in registers.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, overload

from infolevels._core.arrays import Ints, Words

# Eight 64-bit words are one cache line, and one AVX-512 register.
LANES = 8
# Up to this many lists are quicker one at a time than as a whole tile.
FEW_LISTS = 3
# A byte gains at most 8 from each word, so it can sum this many words without overflow.
MAX_BYTE_SUMS = 255 // 8

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_LINE, _COUNTS = ir.VectorType(_I64, LANES), ir.VectorType(_I32, LANES)
_HALF, _BYTES = ir.VectorType(_I64, 4), ir.VectorType(ir.IntType(8), 32)
# For a word of the lists: the line of bitmaps, and where each list's mask is.
Operands = Callable[[Any], tuple[Any, list[Any]]]


@cache
def counts_by_nibbles() -> bool:
    """Whether the processor that is compiled for has AVX2, but no popcount of whole vectors."""
    features = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    return "+avx2" in features and "+avx512vpopcntdq" not in features


def count_tile(
    bits: Words, masks: Words, words: Ints, bounds: Ints, first_slot: Ints, slots: Ints, out: Ints,
    place: tuple[int, ...],
) -> None:  # fmt: skip
    """Add Σ_t popcount(masks[t, i] & bits[block, words[t], j]) to `out[slot, row + i, column]`.

    Each segment, which is a range of t, adds to each of its slots, and the column is
    `block * LANES + j`. `place` has the block, the range of segments, that of i, the line of
    `masks` for t = 0, that segment's place in `bounds`, and the row. Other i may be counted too.
    This body runs only when compilation is off.
    """
    block, first, end, low, high, line, bound, row = place
    columns = slice(block * LANES, (block + 1) * LANES)
    for segment in range(first, end):
        t = np.arange(bounds[bound + segment], bounds[bound + segment + 1])
        shared = masks[line + t, low:high, None] & bits[block, words[t], None]
        counts = np.bitwise_count(shared).sum(axis=0, dtype=np.int32)
        for slot in slots[first_slot[segment] : first_slot[segment + 1]]:
            out[slot, row + low : row + high, columns] += counts


class TileEmitter:
    """Writes the LLVM instructions of `count_tile`."""

    ARRAYS = (
        types.uint64[:, :, ::1], types.uint64[:, ::1], *[types.int32[::1]] * 4,
        types.int32[:, :, ::1],
    )  # fmt: skip

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any) -> None:
        self.builder = builder
        self.bits, self.masks, self.words, self.bounds, self.first_slot, self.slots, self.out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(self.ARRAYS, args, strict=False)
        )
        self.place = cgutils.unpack_tuple(builder, args[-1])

    def emit(self) -> None:
        builder, (low, high) = self.builder, self.place[3:5]
        is_few = builder.icmp_signed("<=", builder.sub(high, low), _I64(FEW_LISTS))
        with builder.if_else(is_few) as (few, many):
            with few, self.loop(low, high) as one:
                self._count_lists([one])
            with many:
                self._count_lists([_I64(i) for i in range(LANES)])

    def _count_lists(self, lists: list[Any]) -> None:
        builder, (block, first, end, _, _, line, bound, row) = self.builder, self.place
        _, n_rows, n_columns = cgutils.unpack_tuple(builder, self.out.shape)
        first_line = builder.mul(block, builder.extract_value(self.bits.shape, 1))
        lines = builder.gep(builder.bitcast(self.bits.data, _LINE.as_pointer()), [first_line])

        def operands(t: Any) -> tuple[Any, list[Any]]:
            masks = builder.gep(self.masks.data, [builder.mul(builder.add(line, t), _I64(LANES))])
            bits = builder.load(builder.gep(lines, [self.item(self.words, t)]), align=8)
            return bits, [builder.gep(masks, [i]) for i in lists]

        with self.loop(first, end) as segment:
            start, stop = self.span(self.bounds, builder.add(bound, segment))
            with builder.if_then(builder.icmp_signed("<", start, stop)):
                count_words = self._nibble_counts if counts_by_nibbles() else self._counts
                counts = count_words(operands, len(lists), start, stop)
                with self.loop(*self.span(self.first_slot, segment)) as at:
                    first_row = builder.add(builder.mul(self.item(self.slots, at), n_rows), row)
                    for i, count in zip(lists, counts, strict=True):
                        cell = builder.mul(builder.add(first_row, i), n_columns)
                        cell = builder.add(cell, builder.mul(block, _I64(LANES)))
                        to = builder.gep(self.out.data, [cell])
                        self.add_to(builder.bitcast(to, _COUNTS.as_pointer()), count, align=4)

    def _counts(self, operands: Operands, n_lists: int, start: Any, stop: Any) -> list[Any]:
        builder = self.builder
        popcount = self.intrinsic(f"llvm.ctpop.v{LANES}i64", _LINE, _LINE)
        sums = [cgutils.alloca_once_value(builder, _LINE(None)) for _ in range(n_lists)]
        with self.loop(start, stop) as t:
            bits, masks = operands(t)
            for total, mask in zip(sums, masks, strict=True):
                shared = builder.and_(bits, self._in_every_lane(builder.load(mask)))
                self.add_to(total, builder.call(popcount, [shared]))
        return [builder.trunc(builder.load(total), _COUNTS) for total in sums]

    def _nibble_counts(self, operands: Operands, n_lists: int, start: Any, stop: Any) -> list[Any]:
        """AVX2 has no popcount, so half bytes are looked up. Sums stay in bytes while they fit."""
        builder = self.builder
        look_up = self.intrinsic("llvm.x86.avx2.pshuf.b", _BYTES, _BYTES, _BYTES)
        add_bytes = self.intrinsic("llvm.x86.avx2.psad.bw", _HALF, _BYTES, _BYTES)
        table = _BYTES([(nibble % 16).bit_count() for nibble in range(32)])
        four, low_nibbles = _HALF([4] * 4), _HALF([0x0F0F0F0F0F0F0F0F] * 4)
        totals = [cgutils.alloca_once_value(builder, _COUNTS(None)) for _ in range(n_lists)]
        with self.loop(start, stop, MAX_BYTE_SUMS) as first:
            end = self.least(builder.add(first, _I64(MAX_BYTE_SUMS)), stop)
            for lowest in range(0, n_lists, 4):  # More lists would not fit the registers.
                lists = range(lowest, min(lowest + 4, n_lists))
                sums = {
                    (i, half): cgutils.alloca_once_value(builder, _BYTES(None))
                    for i in lists
                    for half in range(2)
                }
                with self.loop(first, end) as t:
                    bits, masks = operands(t)
                    nibbles = []
                    for lanes in (range(4), range(4, 8)):
                        part = builder.shuffle_vector(bits, bits, lane_numbers(lanes))
                        shifted = part, builder.lshr(part, four)
                        nibbles.append([builder.and_(x, low_nibbles) for x in shifted])
                    for (i, half), total in sums.items():
                        mask = self._in_every_lane(builder.load(masks[i]), 4)
                        for x, y in zip(
                            nibbles[half], (mask, builder.lshr(mask, four)), strict=True
                        ):
                            shared = builder.bitcast(builder.and_(x, y), _BYTES)
                            self.add_to(total, builder.call(look_up, [table, shared]))
                for i in lists:
                    halves = [
                        builder.call(add_bytes, [builder.load(sums[i, half]), _BYTES(None)])
                        for half in range(2)
                    ]
                    line = builder.shuffle_vector(*halves, lane_numbers(range(LANES)))
                    self.add_to(totals[i], builder.trunc(line, _COUNTS))
        return [builder.load(total) for total in totals]

    def intrinsic(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, arguments)
        return cgutils.get_or_insert_function(self.builder.module, kind, name)

    def add_to(self, total: Any, amount: Any, align: int | None = None) -> None:
        before = self.builder.load(total, align=align)
        self.builder.store(self.builder.add(before, amount), total, align=align)

    def _in_every_lane(self, word: Any, n_lanes: int = LANES) -> Any:
        in_first = self.builder.insert_element(_LINE(None), word, _I32(0))
        return self.builder.shuffle_vector(in_first, in_first, lane_numbers([0] * n_lanes))

    @contextmanager
    def loop(self, start: Any, stop: Any, step: int = 1) -> Iterator[Any]:
        with cgutils.for_range_slice(self.builder, start, stop, _I64(step)) as (index, _):
            yield index

    def least(self, one: Any, other: Any) -> Any:
        return self.builder.select(self.builder.icmp_signed("<", one, other), one, other)

    def item(self, array: Any, at: Any) -> Any:
        return self.builder.zext(self.builder.load(self.builder.gep(array.data, [at])), _I64)

    def span(self, bounds: Any, at: Any) -> tuple[Any, Any]:
        return self.item(bounds, at), self.item(bounds, self.builder.add(at, _I64(1)))


def lane_numbers(lanes: Sequence[int]) -> Any:
    return ir.VectorType(_I32, len(lanes))(list(lanes))


def _type_count_tile(context, bits, masks, words, bounds, first_slot, slots, out, place):  # type: ignore[no-untyped-def]
    arguments = *TileEmitter.ARRAYS, types.UniTuple(types.int64, 8)
    return types.void(*arguments), lambda *call: TileEmitter(*call).emit()


_vector_count_tile = intrinsic(_type_count_tile)
overload(count_tile, strict=False, inline="always")(
    lambda bits, masks, words, bounds, first_slot, slots, out, place: (
        lambda bits, masks, words, bounds, first_slot, slots, out, place: _vector_count_tile(
            bits, masks, words, bounds, first_slot, slots, out, place
        )
    )
)
