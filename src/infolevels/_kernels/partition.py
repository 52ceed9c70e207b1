"""A partition of the rows into cells, refined one variable at a time.

There are never more cells than rows, whatever the number of variables or states. Only rows outside
a variable's commonest state are visited. Rows with a gap move to cell 0 and count no further.
"""

import math
from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import kernel

u64 = np.uint64


class RowLists(NamedTuple):
    """Per variable: a list of the rows with a gap, then one list per state but the commonest."""

    first_list: Ints
    bounds: Ints
    rows: Ints
    counts: Ints  # how often each row occurs


class CountTerms(NamedTuple):
    """An estimator of the form N·H = whole(N) - Σ cell(count), tabulated for small counts."""

    cell: Floats
    whole: Floats
    corrected: bool


class Partitions(NamedTuple):
    """Numbered slots that each hold a partition, and scratch space for refining them."""

    labels: Ints  # [slot, row]
    masses: Ints  # [slot, cell]
    n_cells: Ints
    moved: Ints
    touched: Ints
    successor: Ints
    total: int


@kernel
def new_partitions(counts: Ints, n_slots: int) -> Partitions:
    """Slot 0 starts with all rows in one cell."""
    n_rows, total = len(counts), 0
    labels = np.empty((n_slots, n_rows), np.int32)
    for row in range(n_rows):
        labels[0, row] = 1
        total += counts[row]
    masses = np.empty((n_slots, n_rows + 2), np.int64)
    masses[0, 0], masses[0, 1] = 0, total
    moved = np.zeros(n_rows + 2, np.int64)
    touched, successor = np.empty(n_rows + 2, np.int32), np.empty(n_rows + 2, np.int32)
    return Partitions(labels, masses, np.full(n_slots, 2), moved, touched, successor, total)


@kernel
def copy_slot(parts: Partitions, source: int, slot: int, with_rows: bool) -> None:
    labels, masses = parts.labels, parts.masses
    parts.n_cells[slot] = parts.n_cells[source]
    for cell in range(u64(parts.n_cells[source])):
        masses[slot, cell] = masses[source, cell]
    if with_rows:
        for row in range(labels.shape[1]):
            labels[slot, row] = labels[source, row]


@kernel
def _cell_term(count: int, table: Floats, corrected: bool) -> float:
    if count < len(table):
        return table[u64(count)]
    # Past the table Grassberger's G(n) is the log of n rounded down to even, to within 1e-12.
    return count * math.log(count - count % 2 if corrected else count)


@kernel
def _whole_term(count: int, table: Floats, corrected: bool) -> float:
    if count < len(table):
        return table[count]
    return count * math.log(count) - (0.5 if corrected else 0.0)


@kernel
def refine(
    parts: Partitions, source: int, slot: int, lists: RowLists, variable: int,
    terms: CountTerms, with_rows: bool, gaps_only: bool,
) -> float:  # fmt: skip
    """Put into `slot` the partition of `source` split by `variable`; the two may be the same.

    Returns H(variable | partition) on the rows without gaps, or NaN if there are none. Without
    `with_rows` the result has masses only, which is quicker but cannot be refined again.
    """
    if slot != source:
        copy_slot(parts, source, slot, with_rows)
    labels, masses, _, moved, touched, successor, total = parts
    first_list, bounds, rows, counts = lists
    cell_terms, whole_terms, corrected = terms
    n_cells, gained = parts.n_cells[slot], 0.0
    gap_list = first_list[variable]
    for row_list in range(gap_list, gap_list + 1 if gaps_only else first_list[variable + 1]):
        start, stop = u64(bounds[row_list]), u64(bounds[row_list + 1])
        n_touched = u64(0)
        for at in range(start, stop):
            row = u64(rows[at])
            cell = u64(labels[u64(source), row])
            touched[n_touched] = cell
            n_touched += u64(moved[cell] == 0)
            moved[cell] += counts[row]

        n_complete = total - masses[slot, 0]
        for at in range(n_touched):
            cell = u64(touched[at])
            mass, part = masses[u64(slot), cell], moved[cell]
            moved[cell], successor[cell] = 0, cell
            if cell == 0:
                continue
            if row_list == gap_list:
                successor[cell] = 0
                masses[slot, 0] += part
                masses[slot, cell] -= part
            elif part < mass:
                if mass == n_complete:
                    before = _whole_term(mass, whole_terms, corrected)
                else:
                    before = _cell_term(mass, cell_terms, corrected)
                gained += (
                    before
                    - _cell_term(part, cell_terms, corrected)
                    - _cell_term(mass - part, cell_terms, corrected)
                )
                masses[u64(slot), cell], masses[u64(slot), u64(n_cells)] = mass - part, part
                successor[cell] = n_cells
                n_cells += 1

        if with_rows:
            for at in range(start, stop):
                row = u64(rows[at])
                labels[u64(slot), row] = successor[u64(labels[u64(source), row])]
    parts.n_cells[slot] = n_cells
    n_complete = total - masses[slot, 0]
    return gained / n_complete if n_complete else np.nan
