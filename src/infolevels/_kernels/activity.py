"""One quick pass that measures how sparse and repetitive a table is.

That chooses kernels. It also sets the budgets' charges, so a change here can change seeded results.

A variable is *active* in a row if its code there is not 0.
"""

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.jit import bare_kernel

u32, u64 = np.uint32, np.uint64

ROWS_AT_ONCE = 2048
HASH_FACTOR = 2_654_435_761


@bare_kernel
def count_active(
    codes: Ints, n_variables: int, hashes: Ints, n_active: Ints, active_rows: Ints
) -> None:
    """Fill in the last three arrays, which must start as zeros.

    They get each row's hash, how many of the first `n_variables` are active in each row, and in how
    many rows each column is active.
    """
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
