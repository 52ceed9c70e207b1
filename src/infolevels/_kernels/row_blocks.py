"""A long, sparse matrix times one vector, a block of rows at a time.

Row by row, the loops are so short that the processor misjudges where each one ends. Column by
column they are long, and a block's part of the long vector stays in the first cache.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import bare_kernel

u64 = np.uint64

ROWS_IN_BLOCK = 4096


class RowBlocks(NamedTuple):
    """A *run* is one column's entries within one block."""

    first_rows: Ints  # by run: that of its block
    columns: Ints
    bounds: Ints
    rows: NDArray[np.uint16]  # by entry, from the block's first
    values: Floats | None  # None if all are 1


def row_blocks(matrix: sparse.csr_array | sparse.csc_array) -> RowBlocks:
    by_column = matrix.tocsc()
    blocks, rows = np.divmod(by_column.indices, ROWS_IN_BLOCK)
    is_first = np.zeros(len(rows) + 1, bool)
    is_first[1:-1] = blocks[1:] != blocks[:-1]
    is_first[by_column.indptr] = True
    bounds = np.flatnonzero(is_first)
    order = np.argsort(blocks[bounds[:-1]], kind="stable")
    starts, stops = bounds[:-1][order], bounds[1:][order]
    return RowBlocks(
        blocks[starts].astype(np.int64) * ROWS_IN_BLOCK,
        np.searchsorted(by_column.indptr, starts, side="right") - 1,
        np.column_stack([starts, stops]),
        rows.astype(np.uint16),
        None if (by_column.data == 1).all() else by_column.data,
    )


@bare_kernel
def add_product(
    first_rows: Ints, columns: Ints, bounds: Ints, rows: NDArray[np.uint16], values: Floats | None,
    by_column: Floats, out: Floats,
) -> None:  # fmt: skip
    for run in range(len(columns)):
        block, factor = out[first_rows[run] :], by_column[columns[run]]
        for at in range(u64(bounds[run, 0]), u64(bounds[run, 1] if factor else 0)):
            block[rows[at]] += factor if values is None else factor * values[at]


@bare_kernel
def add_transposed_product(
    first_rows: Ints, columns: Ints, bounds: Ints, rows: NDArray[np.uint16], values: Floats | None,
    by_row: Floats, out: Floats,
) -> None:  # fmt: skip
    """Sums take turns, so that no addition waits for the one before."""
    for run in range(len(columns)):
        block, one, two, three, four = by_row[first_rows[run] :], 0.0, 0.0, 0.0, 0.0
        for at in range(u64(bounds[run, 0]), u64(bounds[run, 1])):
            term = block[rows[at]] if values is None else block[rows[at]] * values[at]
            one, two, three, four = two, three, four, one + term
        out[columns[run]] += (one + two) + (three + four)
