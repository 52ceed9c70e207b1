"""Gains along chains, from one contingency table for each chain.

Summing out the chain's variables from the last to the first gives the table of every shorter chain.
Where there are gaps, each axis has one more place for them, before its states.
"""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import bare_kernel, helper
from infolevels._kernels.contingency import add_rare_shares, add_slowest_axis, sum_out
from infolevels._kernels.partition import CountTerms, cell_term, whole_term

u64 = np.uint64

ROWS_AT_ONCE = 2048
# Rows take turns among copies of a small table, since repeated additions to one cell are slow.
N_COPIES, MAX_COPIED_CELLS, MIN_ROWS_IN_COPIED_CELL = 4, 512, 16


def chain_gains(
    codes: Ints, lengths: Ints, has_gaps: bool, counts: Ints, terms: CountTerms, max_cells: int,
    has_support: bool, chains: Ints,
) -> tuple[Floats, Floats]:  # fmt: skip
    """As `walks.chain_gains`. `lengths` are those of the columns' axes.

    The second part is left at 0 unless it `has_support`.
    """
    n_chains, length = chains.shape
    gains, support = np.empty((n_chains, length - 1)), np.zeros((4, length - 1))
    tables = np.empty((length + 4) * max_cells + N_COPIES * MAX_COPIED_CELLS, np.int64)
    _chain_gains(
        codes, lengths, True if has_gaps else None, counts, int(counts.sum()), terms, chains,
        np.empty(ROWS_AT_ONCE, np.int32), tables, gains, support[: 4 * has_support],
    )  # fmt: skip
    return gains, support


@bare_kernel
def _chain_gains(
    codes: Ints, lengths: Ints, has_gaps: bool | None, counts: Ints, total: int, terms: CountTerms,
    chains: Ints, cells: Ints, tables: Ints, gains: Floats, support: Floats,
) -> None:  # fmt: skip
    """With None for False, Numba compiles only the branches that the table needs."""
    n_chains, length = chains.shape
    for chain in range(n_chains):
        size, origin = 1, 0
        for at in range(length):
            origin += 0 if has_gaps is None else size
            size *= lengths[chains[chain, at]]
        n_copies = (
            N_COPIES
            if size <= MAX_COPIED_CELLS and size * MIN_ROWS_IN_COPIED_CELL < len(counts)
            else 1
        )
        for cell in range(u64(size * n_copies)):
            tables[cell] = 0
        for first in range(0, len(counts), ROWS_AT_ONCE):
            n_rows, stride = min(ROWS_AT_ONCE, len(counts) - first), 1
            for row in range(u64(n_rows)):
                cells[row] = np.int32(origin) + np.int32(size) * np.int32(row & u64(n_copies - 1))
            for at in range(length):
                add_slowest_axis(cells, stride, codes, chains[chain, at], first, n_rows)
                stride *= lengths[chains[chain, at]]
            for row in range(u64(n_rows)):
                tables[u64(cells[row])] += counts[u64(first) + row]
        start, stop = 0, size * n_copies
        if n_copies > 1:
            start, stop = stop, sum_out(tables, start, stop, n_copies, size)

        n_focus_states, n_complete = lengths[chains[chain, 0]], total
        after = _focus_entropy(tables, start, stop, n_focus_states, total, terms)
        for step in range(length - 1, 0, -1):
            radix, low, high = lengths[chains[chain, step]], start, stop
            if has_gaps is not None:
                low, high = stop, 2 * stop - start
                n_complete = _copy_complete(tables, start, stop, lengths, chains[chain])
                after = _focus_entropy(tables, low, high, n_focus_states, n_complete, terms)
            if len(support):
                add_rare_shares(tables, low, high, n_complete, support, step - 1)
            end = sum_out(tables, low, high, radix, (high - low) // radix)
            before = _focus_entropy(tables, high, end, n_focus_states, n_complete, terms)
            gains[chain, step - 1] = (before - after) / n_complete if n_complete else np.nan
            if has_gaps is not None:
                end = sum_out(tables, start, stop, radix, (stop - start) // radix)
            start, stop, after = stop, end, before


@helper
def _focus_entropy(
    tables: Ints, start: int, stop: int, n_states: int, total: int, terms: CountTerms
) -> float:
    """The total times the entropy of the fastest axis, given the others."""
    cell_terms, whole_terms, even, offset, _ = terms
    whole, entropy, cell = whole_term(total, whole_terms, offset), 0.0, u64(start)
    while cell < u64(stop):
        mass, joint = 0, 0.0
        for _ in range(n_states):
            count, cell = tables[cell], cell + u64(1)
            mass += count
            joint += whole if count == total else cell_term(count, cell_terms, even, offset)
        entropy += (whole if mass == total else cell_term(mass, cell_terms, even, offset)) - joint
    return entropy


@helper
def _copy_complete(tables: Ints, start: int, stop: int, lengths: Ints, chain: Ints) -> int:
    """Write the table again with 0 in the cells that have a gap. Returns the total that is left."""
    size, stride, total = stop - start, 1, 0
    for cell in range(u64(size)):
        tables[u64(stop) + cell] = tables[u64(start) + cell]
    for column in chain:
        if stride == size:
            break
        for first in range(stop, stop + size, stride * lengths[column]):
            for cell in range(u64(first), u64(first + stride)):
                tables[cell] = 0
        stride *= lengths[column]
    for cell in range(u64(stop), u64(stop + size)):
        total += tables[cell]
    return total
