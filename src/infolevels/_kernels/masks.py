"""Finding the few places of an array that matter, a vector register at a time.

A *mask* has a bit for each of some consecutive places. The two comparisons are written in LLVM's
own language, since the auto-vectoriser will not gather them into bits. Their Python bodies run only
when compilation is off.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray

from infolevels._core.arrays import Ints
from infolevels._core.jit import helper

u64 = np.uint64

CODES_AT_ONCE, FLOATS_AT_ONCE = 64, 32


def nonzero_mask(codes: Ints, start: int) -> np.uint64:
    """Of `CODES_AT_ONCE` contiguous codes, all of which must exist."""
    return u64(sum(1 << at for at in range(CODES_AT_ONCE) if codes[start + at]))


def exceeding_mask(
    values: NDArray[np.float32], limits: NDArray[np.float32], margin: np.float32, start: int
) -> np.uint64:
    """Likewise for `FLOATS_AT_ONCE` values: which exceed their limits by more than the margin."""
    places = start + np.arange(FLOATS_AT_ONCE)
    return u64(sum(1 << int(at) for at in np.flatnonzero(values[places] - limits[places] > margin)))


def lowest_bit(mask: np.uint64) -> int:
    """The place of the first bit that is set. There must be one."""
    return (int(mask) & -int(mask)).bit_length() - 1


@helper
def list_nonzero(codes: Ints, places: Ints) -> int:
    """Write the places of the codes other than 0, and return how many there are."""
    n_listed, end = u64(0), len(codes) - len(codes) % CODES_AT_ONCE
    for start in range(0, end, CODES_AT_ONCE):
        mask = nonzero_mask(codes, start)
        while mask:
            places[n_listed] = start + lowest_bit(mask)
            n_listed, mask = n_listed + u64(1), mask & (mask - u64(1))
    for at in range(u64(end), u64(len(codes))):
        places[n_listed] = at  # So `places` needs room for one more.
        n_listed += u64(codes[at] != 0)
    return np.int64(n_listed)  # type: ignore[return-value]


def _vector(context: Any, builder: Any, kind: Any, array: Any, start: Any, size: int) -> Any:
    assert kind.layout == "C"
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    vector = ir.VectorType(context.get_data_type(kind.dtype), size)
    return builder.load(builder.bitcast(first, vector.as_pointer()), align=1)


type_callable(nonzero_mask)(lambda _: lambda codes, start: types.uint64)
type_callable(exceeding_mask)(lambda _: lambda values, limits, margin, start: types.uint64)
type_callable(lowest_bit)(lambda _: lambda mask: types.int64)


def _emit_nonzero_mask(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    vector = _vector(context, builder, signature.args[0], args[0], args[1], CODES_AT_ONCE)
    flags = builder.icmp_signed("!=", vector, vector.type(None))
    return builder.bitcast(flags, ir.IntType(CODES_AT_ONCE))


def _emit_exceeding_mask(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    values, limits = (
        _vector(context, builder, signature.args[at], args[at], args[3], FLOATS_AT_ONCE)
        for at in range(2)
    )
    firsts = ir.VectorType(ir.IntType(32), FLOATS_AT_ONCE)(None)
    margins = builder.insert_element(values.type(None), args[2], ir.IntType(32)(0))
    margins = builder.shuffle_vector(margins, margins, firsts)
    flags = builder.fcmp_ordered(">", builder.fsub(values, limits), margins)
    return builder.zext(builder.bitcast(flags, ir.IntType(FLOATS_AT_ONCE)), ir.IntType(64))


def _emit_lowest_bit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.cttz(args[0], ir.IntType(1)(1))


_SINGLES = types.float32[::1]
lower_builtin(nonzero_mask, types.Array, types.int64)(_emit_nonzero_mask)
lower_builtin(exceeding_mask, _SINGLES, _SINGLES, types.float32, types.int64)(_emit_exceeding_mask)
lower_builtin(lowest_bit, types.uint64)(_emit_lowest_bit)
