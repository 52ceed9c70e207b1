"""Copying and adding short stretches of counts, with none of a vectorised loop's set-up.

That set-up costs more than the work on a dozen counts, and each such loop is slow to compile. So
these are written in LLVM's own language. Their Python bodies run only when compilation is off.
Arrays must be contiguous, and places in them are flat.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from infolevels._core.arrays import Ints

COUNTS_AT_ONCE = 8

_I32 = ir.IntType(32)
_VECTOR = ir.VectorType(_I32, COUNTS_AT_ONCE)


def copy_counts(out: Ints, to: int, counts: Ints, start: int, size: int) -> None:
    """The two stretches must not overlap."""
    out.reshape(-1)[to : to + size] = counts.reshape(-1)[start : start + size]


def add_counts(counts: Ints, to: int, one: int, sign: int, other: int, size: int) -> None:
    """Write one stretch plus or minus another. The size is rounded up to `COUNTS_AT_ONCE`."""
    size += -size % COUNTS_AT_ONCE
    counts[to : to + size] = counts[one : one + size] + int(sign) * counts[other : other + size]


def shift_counts(counts: Ints, to: int, start: int, amount: int, size: int) -> None:
    """Write a stretch plus one amount. The size is rounded up likewise."""
    size += -size % COUNTS_AT_ONCE
    counts[to : to + size] = counts[start : start + size] + int(amount)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    assert kind.layout == "C" and kind.dtype == types.int32
    return builder.gep(context.make_array(kind)(context, builder, array).data, [at])


def _emit_copy(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    to, start = (
        _pointer(context, builder, signature.args[at], *args[at : at + 2]) for at in (0, 2)
    )
    cgutils.raw_memcpy(builder, to, start, args[4], 4)
    return context.get_dummy_value()


def _emit_vectors(builder: Any, starts: list[Any], size: Any, combine: Callable[..., Any]) -> None:
    """The first stretch gets what `combine` makes of the others."""
    with cgutils.for_range_slice(builder, size.type(0), size, size.type(COUNTS_AT_ONCE)) as (at, _):
        out, *given = (builder.bitcast(builder.gep(s, [at]), _VECTOR.as_pointer()) for s in starts)
        builder.store(combine(*(builder.load(pointer, align=4) for pointer in given)), out, align=4)


def _emit_add(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    counts, to, one, sign, other, size = args
    starts = [_pointer(context, builder, signature.args[0], counts, at) for at in (to, one, other)]
    is_added = builder.icmp_signed(">", sign, sign.type(0))

    def combine(*both: Any) -> Any:
        return builder.select(is_added, builder.add(*both), builder.sub(*both))

    _emit_vectors(builder, starts, size, combine)
    return context.get_dummy_value()


def _emit_shift(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    counts, to, start, amount, size = args
    starts = [_pointer(context, builder, signature.args[0], counts, at) for at in (to, start)]
    in_first = builder.insert_element(_VECTOR(None), builder.trunc(amount, _I32), _I32(0))
    amounts = builder.shuffle_vector(in_first, in_first, _VECTOR(None))
    _emit_vectors(builder, starts, size, partial(builder.add, amounts))
    return context.get_dummy_value()


_PLACE = types.int64
type_callable(copy_counts)(
    lambda _: lambda out, to, counts, start, size: types.void(out, _PLACE, counts, _PLACE, _PLACE)
)
type_callable(add_counts)(
    lambda _: lambda counts, to, one, sign, other, size: types.void(counts, *[_PLACE] * 5)
)
type_callable(shift_counts)(
    lambda _: lambda counts, to, start, amount, size: types.void(counts, *[_PLACE] * 4)
)
lower_builtin(copy_counts, types.Array, _PLACE, types.Array, _PLACE, _PLACE)(_emit_copy)
lower_builtin(add_counts, types.Array, *[_PLACE] * 5)(_emit_add)
lower_builtin(shift_counts, types.Array, *[_PLACE] * 4)(_emit_shift)
