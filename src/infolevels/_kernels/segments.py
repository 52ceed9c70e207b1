"""Moving whole stretches of a column, for the surrogates of series and trials."""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import bare_kernel, helper

u64 = np.uint64


@bare_kernel
def copy_segments(
    column: np.ndarray, out: np.ndarray, rows: Ints, bounds: Ints, donors: Ints, phases: Floats
) -> None:
    """Fill each stretch of `rows` from another stretch, its donor, shifted circularly.

    Stretch s is `rows[bounds[s] : bounds[s + 1]]`, in ascending order. Copying starts `phases[s]`
    of the way into the donor, and wraps around at its end.
    """
    for stretch in range(len(donors)):
        first, end = bounds[donors[stretch]], bounds[donors[stretch] + 1]
        source, at = first + int(phases[stretch] * (end - first)), bounds[stretch]
        while at < bounds[stretch + 1]:
            size = min(end - source, bounds[stretch + 1] - at)
            if _is_unbroken(rows, source, size) and _is_unbroken(rows, at, size):
                into, start = u64(rows[at]), u64(rows[source])
                for step in range(u64(size)):
                    out[into + step] = column[start + step]
            else:
                for step in range(u64(size)):
                    out[u64(rows[u64(at) + step])] = column[u64(rows[u64(source) + step])]
            source, at = first, at + size


@helper
def _is_unbroken(rows: Ints, start: int, size: int) -> bool:
    return bool(rows[start + size - 1] - rows[start] == size - 1)
