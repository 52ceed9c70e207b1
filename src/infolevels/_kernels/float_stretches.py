"""Adding short stretches of floats, in LLVM's own language for the reasons given in `stretches`.

Arrays must be contiguous and of one type, and places in them are flat. Whole vectors are taken
first and what is left goes singly, so a stretch is quickest if its size is `padded`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

VECTOR_BYTES = 32


def padded(size: int, dtype: type[np.floating]) -> int:
    """Rounded up to whole vectors, unless it is under half of one."""
    n_lanes = VECTOR_BYTES // np.dtype(dtype).itemsize
    return size if 2 * size <= n_lanes else size + -size % n_lanes


def add_scaled(
    out: np.ndarray, to: int, values: np.ndarray, start: int, scale: float, size: int
) -> None:
    added = values.dtype.type(scale) * values.reshape(-1)[int(start) :][: int(size)]
    out.reshape(-1)[int(to) :][: int(size)] += added


def add_powers(out: np.ndarray, to: int, values: np.ndarray, start: int, size: int) -> None:
    """Add the values to one stretch, and their squares to the next."""
    added = values.reshape(-1)[int(start) :][: int(size)]
    out.reshape(-1)[int(to) :][: 2 * int(size)] += np.concatenate([added, added * added])


def clear(out: np.ndarray, size: int) -> None:
    """Set its first places to 0, whatever its type."""
    out.reshape(-1)[:size] = 0


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    assert kind.layout == "C"
    return builder.gep(context.make_array(kind)(context, builder, array).data, [at])


def _emit_additions(
    context: Any, builder: Any, signature: Any, args: Any, terms: Callable[[Any], list[Any]]
) -> Any:
    """Each of the `terms` of a vector of values is added to a stretch of its own."""
    out, values = (_pointer(context, builder, signature.args[i], *args[i : i + 2]) for i in (0, 2))
    dtype, size = signature.args[0].dtype, args[-1]
    assert signature.args[2].dtype == dtype
    n_bytes, scalar = dtype.bitwidth // 8, context.get_value_type(dtype)
    most_lanes = VECTOR_BYTES // n_bytes
    whole = builder.and_(size, size.type(-most_lanes))
    for n_lanes, first, stop in ((most_lanes, size.type(0), whole), (1, whole, size)):
        vector = ir.VectorType(scalar, n_lanes).as_pointer()
        with cgutils.for_range_slice(builder, first, stop, size.type(n_lanes)) as (at, _):
            given = builder.load(builder.bitcast(builder.gep(values, [at]), vector), align=n_bytes)
            for term in terms(given):
                total = builder.bitcast(builder.gep(out, [at]), vector)
                added = builder.fadd(builder.load(total, align=n_bytes), term)
                builder.store(added, total, align=n_bytes)
                at = builder.add(at, size)
    return context.get_dummy_value()


def _emit_scaled(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    def terms(given: Any) -> list[Any]:
        in_first = builder.insert_element(given.type(None), args[4], ir.IntType(32)(0))
        firsts = ir.VectorType(ir.IntType(32), given.type.count)(None)
        return [builder.fmul(given, builder.shuffle_vector(in_first, in_first, firsts))]

    return _emit_additions(context, builder, signature, args, terms)


def _emit_powers(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _emit_additions(context, builder, signature, args, lambda v: [v, builder.fmul(v, v)])


def _emit_clear(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    (kind, _), (out, size) = signature.args, args
    n_bytes = builder.mul(size, size.type(kind.dtype.bitwidth // 8))
    cgutils.memset(builder, _pointer(context, builder, kind, out, size.type(0)), n_bytes, 0)
    return context.get_dummy_value()


_PLACE = types.int64
type_callable(clear)(lambda _: lambda out, size: types.void(out, _PLACE))
type_callable(add_scaled)(
    lambda _: (
        lambda out, to, values, start, scale, size: types.void(
            out, _PLACE, values, _PLACE, values.dtype, _PLACE
        )
    )
)
type_callable(add_powers)(
    lambda _: lambda out, to, values, start, size: types.void(out, _PLACE, values, _PLACE, _PLACE)
)
lower_builtin(clear, types.Array, _PLACE)(_emit_clear)
_STRETCHES = types.Array, _PLACE, types.Array, _PLACE
lower_builtin(add_scaled, *_STRETCHES, types.Float, _PLACE)(_emit_scaled)
lower_builtin(add_powers, *_STRETCHES, _PLACE)(_emit_powers)
