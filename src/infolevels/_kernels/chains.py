"""Gains along chains, from one contingency table for each chain.

Summing out the chain's variables from the last to the first gives the table of every shorter chain.
"""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import kernel
from infolevels._kernels.contingency import (
    add_rare_shares,
    add_slowest_axis,
    sum_out,
    summed_entropy,
)
from infolevels._kernels.partition import CountTerms

u64 = np.uint64

ROWS_AT_ONCE = 2048
# Rows take turns among copies of a small table, since repeated additions to one cell are slow.
N_COPIES, MAX_COPIED_CELLS = 4, 512


@kernel
def chain_gains(
    codes: Ints, n_states: Ints, counts: Ints, terms: CountTerms, max_cells: int, chains: Ints
) -> tuple[Floats, Floats]:
    """As `walks.chain_gains`, but there must be no gaps."""
    n_chains, length = chains.shape
    gains, support = (
        np.empty((n_chains, length - 1), np.float64),
        np.zeros((4, length - 1), np.float64),
    )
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
                add_slowest_axis(cells, stride, codes, column, first, int(n_rows))
                stride *= n_states[column]
            for row in range(n_rows):
                tables[u64(cells[row])] += counts[first + row]
        start, stop = 0, size * n_copies
        if n_copies > 1:
            start, stop = stop, sum_out(tables, start, stop, n_copies, size)

        # `here` is the rows times H(focus | the chain up to this step), and `later` the next
        # step's.
        later, n_focus_states = 0.0, n_states[chains[chain, 0]]
        for step in range(length - 1, -1, -1):
            # Not by `entropy_without`, which would add a tenth to a first run's compiling.
            end = sum_out(tables, start, stop, n_focus_states, 1)
            here = summed_entropy(tables, start, stop, total, terms)
            here -= summed_entropy(tables, stop, end, total, terms)
            if step < length - 1:
                gains[chain, step] = (here - later) / total
            if step:
                add_rare_shares(tables, start, stop, total, support, step - 1)
                radix = n_states[chains[chain, step]]
                end = sum_out(tables, start, stop, radix, (stop - start) // radix)
                start, stop, later = stop, end, here
    return gains, support
