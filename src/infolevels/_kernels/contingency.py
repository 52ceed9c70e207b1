"""Building a subset's contingency table from the rows, and taking its margins and entropies.

A table is flat, with one *axis* for each variable. An axis's *stride* is the distance between two
cells that differ by one state of that variable. Tables lie end to end in one buffer, `tables`, and
each is known by its range [start, stop). A margin is written just after the table that it sums.
"""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper
from infolevels._kernels.partition import CountTerms, cell_term, whole_term

u64 = np.uint64


@helper
def next_cell(cell: np.int32, code: np.int32, n_states: np.int32) -> np.int32:
    """A row's cell once one more variable is added as the fastest axis, or -1 after any gap."""
    return np.int32(cell * n_states + code) if (cell | code) >= 0 else np.int32(-1)


@helper
def add_slowest_axis(
    cells: Ints, stride: int, codes: Ints, column: int, first: int, n_rows: int
) -> None:
    """Add a column with no gaps to the cells of `n_rows` rows from `first`, as the slowest axis."""
    for row in range(u64(n_rows)):
        cells[row] += np.int32(stride) * np.int32(codes[u64(column), u64(first) + row])


@helper
def fill_table(cells: Ints, counts: Ints, tables: Ints, stop: int) -> int:
    """Count the rows into `tables[1:stop]`, and return the total. Index 0 collects the gaps."""
    for cell in range(u64(stop)):
        tables[cell] = 0
    for row in range(u64(len(counts))):
        tables[u64(cells[row] + 1)] += counts[row]
    total = 0
    for cell in range(u64(1), u64(stop)):
        total += tables[cell]
    return total


@helper
def sum_out(tables: Ints, start: int, stop: int, length: int, stride: int) -> int:
    """Write a table's margin over one axis of `length` states, and return where that ends."""
    end = stop
    while start < stop:
        if stride < 8:
            for offset in range(u64(stride)):
                total = 0
                for state in range(length):
                    total += tables[u64(start + state * stride) + offset]
                tables[u64(end) + offset] = total
        else:
            for offset in range(u64(stride)):
                tables[u64(end) + offset] = tables[u64(start) + offset]
            for state in range(1, length):
                for offset in range(u64(stride)):
                    tables[u64(end) + offset] += tables[u64(start + state * stride) + offset]
        start, end = start + length * stride, end + stride
    return end


@helper
def summed_entropy(tables: Ints, start: int, stop: int, total: int, terms: CountTerms) -> float:
    """The table's entropy times its total."""
    cell_terms, whole_terms, even, offset, _ = terms
    summed = whole_term(total, whole_terms, offset)
    for cell in range(u64(start), u64(stop)):
        if tables[cell] == total:
            return 0.0
        summed -= cell_term(tables[cell], cell_terms, even, offset)
    return summed


@helper
def entropy_without(
    tables: Ints, start: int, stop: int, length: int, stride: int, total: int, terms: CountTerms
) -> tuple[float, int]:
    """Sum one axis out. Returns the margin's entropy times its total, and where the margin ends."""
    end = sum_out(tables, start, stop, length, stride)
    return summed_entropy(tables, stop, end, total, terms), end


@helper
def add_rare_shares(
    tables: Ints, start: int, stop: int, total: int, support: Floats, step: int
) -> None:
    """Add to `support[:, step]` the total, and the shares of it in cells of 1, 2 and 3 rows."""
    once, twice, thrice = 0, 0, 0
    for cell in range(u64(start), u64(stop)):
        once += tables[cell] == 1
        twice += tables[cell] == 2
        thrice += tables[cell] == 3
    support[0, step] += total
    support[1, step] += once / max(total, 1)
    support[2, step] += 2 * twice / max(total, 1)
    support[3, step] += 3 * thrice / max(total, 1)
