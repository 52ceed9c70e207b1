"""One quick pass that measures how sparse and repetitive a table is.

That chooses kernels. It also sets the budgets' charges, so a change here can change seeded results.

A variable is *active* in a row if its code there is not 0.
"""

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.jit import MAX_UNCOMPILED_VALUES, bare_kernel

u32, u64 = np.uint32, np.uint64

ROWS_AT_ONCE = 2048
HASH_FACTOR = 2_654_435_761


def count_active(codes: Ints, n_variables: int) -> tuple[Ints, Ints, Ints]:
    """Each row's hash and its number of active variables, and each column's active rows."""
    if codes.size <= MAX_UNCOMPILED_VALUES:
        powers = np.cumprod([1, *[HASH_FACTOR] * (len(codes) - 1)], dtype=u32)[::-1]
        hashes, is_active = np.einsum("c,cr->r", powers, codes.astype(u32) + u32(1)), codes != 0
        return hashes, is_active[:n_variables].sum(axis=0, dtype=u32), is_active.sum(axis=1)
    (hashes, n_active), active_rows = np.zeros((2, codes.shape[1]), u32), np.zeros(len(codes), int)
    _count_active(codes, n_variables, hashes, n_active, active_rows)
    return hashes, n_active, active_rows


@bare_kernel
def _count_active(
    codes: Ints, n_variables: int, hashes: Ints, n_active: Ints, active_rows: Ints
) -> None:
    for first in range(0, len(hashes), ROWS_AT_ONCE):
        end = min(first + ROWS_AT_ONCE, len(hashes))
        for column in range(u64(len(codes))):
            in_column, is_variable = u32(0), u32(column < u64(n_variables))
            for row in range(u64(first), u64(end)):
                code = codes[column, row]
                mixed = u64(hashes[row]) * u64(HASH_FACTOR) + u64(np.int64(code) + 1)
                hashes[row] = u32(mixed & u64(2**32 - 1))
                n_active[row] += is_variable if code else u32(0)
                in_column = u32(in_column + u32(code != 0))
            active_rows[column] += in_column
