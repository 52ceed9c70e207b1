"""Gains along chains from one dense table a chain, whose axes are then summed out in turn."""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import kernel
from infolevels._kernels.lattice import sum_out
from infolevels._kernels.partition import CountTerms
from infolevels._kernels.tables import summed_entropy

u64 = np.uint64

ROWS_AT_ONCE = 2048
# A small table is filled in several copies, so that a row need not wait for the one before.
N_COPIES, MAX_COPIED_CELLS = 4, 512


@kernel
def chain_gains(
    codes: Ints, n_states: Ints, counts: Ints, terms: CountTerms, max_cells: int, chains: Ints
) -> tuple[Floats, Floats]:
    """As in `walks`, but there must be no gaps."""
    n_chains, length = chains.shape
    gains, support = np.empty((n_chains, length - 1)), np.zeros((4, length - 1))
    tables = np.empty((length + 1) * max_cells + N_COPIES * MAX_COPIED_CELLS, np.int64)
    cells, total = np.empty(ROWS_AT_ONCE, np.int32), 0
    for row in range(len(counts)):
        total += counts[row]
    for chain in range(n_chains):
        size = 1
        for column in chains[chain]:
            size *= n_states[column]
        n_copies = N_COPIES if size <= MAX_COPIED_CELLS else 1
        for cell in range(u64(size * n_copies)):
            tables[cell] = 0
        for first in range(u64(0), u64(len(counts)), u64(ROWS_AT_ONCE)):
            n_rows, stride = min(u64(ROWS_AT_ONCE), u64(len(counts)) - first), 1
            for row in range(n_rows):
                cells[row] = np.int32(size) * np.int32(row & u64(n_copies - 1))
            for column in chains[chain]:
                for row in range(n_rows):
                    cells[row] += np.int32(stride) * np.int32(codes[u64(column), first + row])
                stride *= n_states[column]
            for row in range(n_rows):
                tables[u64(cells[row])] += counts[first + row]
        start, stop = 0, size * n_copies
        if n_copies > 1:
            start, stop = stop, sum_out(tables, start, stop, n_copies, size)

        later = 0.0  # The focus's entropy given the chain up to the next step, times the rows.
        for step in range(length - 1, -1, -1):
            end = sum_out(tables, start, stop, n_states[chains[chain, 0]], 1)
            here = summed_entropy(tables, start, stop, total, terms)
            here -= summed_entropy(tables, stop, end, total, terms)
            if step < length - 1:
                gains[chain, step] = (here - later) / total
            if step:
                once, twice, thrice = 0, 0, 0
                for cell in range(u64(start), u64(stop)):
                    once += tables[cell] == 1
                    twice += tables[cell] == 2
                    thrice += tables[cell] == 3
                support[0, step - 1] += total
                support[1, step - 1] += once / total
                support[2, step - 1] += 2 * twice / total
                support[3, step - 1] += 3 * thrice / total
                radix = n_states[chains[chain, step]]
                end = sum_out(tables, start, stop, radix, (stop - start) // radix)
                start, stop, later = stop, end, here
    return gains, support
