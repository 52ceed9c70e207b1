"""The innermost loop: AND one list of row masks with eight bitmaps at once, and count the bits."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from infolevels._core.arrays import Ints, Words

# Eight 64-bit words are one cache line, and one AVX-512 register.
LANES = 8


def count_block(
    bits: Words, block: int, words: Ints, masks: Words, start: int, stop: int, out: Ints, at: int
) -> None:
    """Set `out[at + lane]` to Σ_t popcount(masks[t] & bits[block, words[t], lane]).

    This body runs only when compilation is off; kernels get the vector code below.
    """
    shared = bits[block, words[start:stop]] & masks[start:stop, None]
    out[at : at + LANES] = np.bitwise_count(shared).sum(axis=0)


def _emit_count_block(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Vector IR, because the auto-vectoriser will not keep the sums in registers."""
    bits, block, words, masks, start, stop, out, at = (
        context.make_array(kind)(context, builder, value)
        if isinstance(kind, types.Array)
        else context.cast(builder, value, kind, types.int64)
        for kind, value in zip(signature.args, args, strict=True)
    )
    i32, i64 = ir.IntType(32), ir.IntType(64)
    line, counts = ir.VectorType(i64, LANES), ir.VectorType(i32, LANES)
    popcount = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(line, [line]), f"llvm.ctpop.v{LANES}i64"
    )
    first_line = builder.mul(block, builder.extract_value(bits.shape, 1))
    lines = builder.gep(builder.bitcast(bits.data, line.as_pointer()), [first_line])
    sums = cgutils.alloca_once_value(builder, ir.Constant(line, None))
    with cgutils.for_range_slice(builder, start, stop, i64(1)) as (t, _):
        word = builder.zext(builder.load(builder.gep(words.data, [t])), i64)
        mask = builder.load(builder.gep(masks.data, [t]))
        in_first_lane = builder.insert_element(ir.Constant(line, None), mask, i32(0))
        in_all = builder.shuffle_vector(in_first_lane, in_first_lane, ir.Constant(counts, None))
        shared = builder.and_(in_all, builder.load(builder.gep(lines, [word]), align=8))
        builder.store(builder.add(builder.load(sums), builder.call(popcount, [shared])), sums)
    destination = builder.bitcast(builder.gep(out.data, [at]), counts.as_pointer())
    builder.store(builder.trunc(builder.load(sums), counts), destination, align=4)
    return context.get_dummy_value()


def _type_count_block(context, bits, block, words, masks, start, stop, out, at):  # type: ignore[no-untyped-def]
    arguments = (
        types.uint64[:, :, ::1], block, types.int32[::1], types.uint64[::1],
        start, stop, types.int32[::1], at,
    )  # fmt: skip
    return types.void(*arguments), _emit_count_block


_vector_count_block = intrinsic(_type_count_block)
overload(count_block, strict=False, inline="always")(
    lambda bits, block, words, masks, start, stop, out, at: (
        lambda bits, block, words, masks, start, stop, out, at: _vector_count_block(
            bits, block, words, masks, start, stop, out, at
        )
    )
)
