"""A partition of the rows into occupied cells, refined one variable at a time.

Unlike a contingency table, it never has more cells than rows, whatever the number of variables or
states. Only rows outside a variable's commonest state are visited. Rows with a gap move to cell 0
and count no further. A cell's *mass* is the number of observations in it. Several partitions are
kept at once, each under its own number.
"""

import math
from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import bare_kernel, helper, kernel
from infolevels._kernels.histograms import histogram_entropy
from infolevels._kernels.masks import list_nonzero

u64 = np.uint64


class RowLists(NamedTuple):
    """Per variable: a list of the rows with a gap, then one list per state but the commonest."""

    first_list: Ints
    bounds: Ints
    rows: Ints
    counts: Ints  # how often each row occurs


class CountTerms(NamedTuple):
    """An estimator of the form N·H = whole(N) - Σ cell(count), tabulated for small counts.

    Beyond the tables, a count of n has the term n ln n - `offset`, or if `even` is set,
    Grassberger's term. An estimator that has no such form is a `method` of `histogram_entropy`.
    """

    cell: Floats
    whole: Floats
    even: bool
    offset: float
    method: int | None


class Partitions(NamedTuple):
    """Numbered partitions, and scratch space for refining them."""

    labels: Ints  # [partition, row]: the row's cell
    masses: Ints  # [partition, cell]
    n_cells: Ints
    log_alphabets: Floats  # how many cells could be occupied
    moved: Ints
    touched: Ints
    successor: Ints
    total: int


def row_lists(codes: Ints, n_states: Ints, counts: Ints) -> RowLists:
    """From `codes[variable, row]`, with -1 for a gap."""
    first_list = np.cumsum([0, *n_states[: len(codes)].tolist()])
    rows, bounds = (
        np.empty(np.count_nonzero(codes), np.int32),
        np.zeros(first_list[-1] + 1, np.int64),
    )
    lists = RowLists(first_list, bounds, rows, counts)
    _fill_lists(np.ascontiguousarray(codes), lists, np.empty(codes.shape[1] + 1, np.int32))
    return lists


@bare_kernel
def _fill_lists(codes: Ints, lists: RowLists, visited: Ints) -> None:
    first_list, bounds, rows, _ = lists
    for variable in range(len(codes)):
        column, first, end = codes[variable], first_list[variable], first_list[variable + 1]
        n_visited, start, seen = u64(list_nonzero(column, visited)), bounds[first], 0
        for at in range(n_visited):
            rows[u64(start) + at] = visited[at]
            seen |= column[u64(visited[at])]
        if seen == 1:  # They are all in one state, and need no sorting.
            bounds[first + 1] = start
            for row_list in range(first + 1, end):
                bounds[row_list + 1] = start + np.int64(n_visited)
            continue
        # Each list's end holds its size, then its start, and moves on as the list fills.
        for at in range(n_visited):
            bounds[u64(first + 1 + max(column[u64(visited[at])], 0))] += 1
        for row_list in range(first, end):
            start, bounds[row_list + 1] = start + bounds[row_list + 1], start
        for at in range(n_visited):
            bound = u64(first + 1 + max(column[u64(visited[at])], 0))
            rows[u64(bounds[bound])] = visited[at]
            bounds[bound] += 1


@kernel
def new_partitions(counts: Ints, n_partitions: int) -> Partitions:
    """Partition 0 starts with all rows in one cell."""
    n_rows, total = len(counts), 0
    labels = np.empty((n_partitions, n_rows), np.int32)
    for row in range(n_rows):
        labels[0, row] = 1
        total += counts[row]
    masses = np.empty((n_partitions, n_rows + 2), np.int64)
    masses[0, 0], masses[0, 1] = 0, total
    moved = np.zeros(n_rows + 2, np.int64)
    touched, successor = np.empty(n_rows + 2, np.int32), np.empty(n_rows + 2, np.int32)
    n_cells, log_alphabets = np.full(n_partitions, 2), np.zeros(n_partitions, np.float64)
    return Partitions(labels, masses, n_cells, log_alphabets, moved, touched, successor, total)


@helper
def copy_partition(parts: Partitions, source: int, into: int, with_rows: bool) -> None:
    labels, masses = parts.labels, parts.masses
    parts.n_cells[into] = parts.n_cells[source]
    parts.log_alphabets[into] = parts.log_alphabets[source]
    for cell in range(u64(parts.n_cells[source])):
        masses[into, cell] = masses[source, cell]
    if with_rows:
        for row in range(labels.shape[1]):
            labels[into, row] = labels[source, row]


@helper
def cell_term(count: int, table: Floats, even: bool, offset: float) -> float:
    if count < len(table):
        return table[u64(count)]
    # Past the table Grassberger's G(n) is the log of n rounded down to even, to within 1e-12.
    return count * math.log(count - count % 2) if even else count * math.log(count) - offset


@helper
def whole_term(count: int, table: Floats, offset: float) -> float:
    return table[count] if count < len(table) else count * math.log(count) - offset


@kernel
def refine(
    parts: Partitions, source: int, into: int, lists: RowLists, variable: int,
    terms: CountTerms, with_rows: bool, gaps_only: bool,
) -> float:  # fmt: skip
    """Split partition `source` by `variable`, and store it as `into`, which may be the same.

    Returns H(variable | partition) on the rows without gaps, or NaN if there are none. Without
    `with_rows` the result has only the masses, which is quicker but cannot be refined again.
    With `gaps_only`, the variable's gaps are removed and no cell is split.
    """
    if into != source:
        copy_partition(parts, source, into, with_rows)
    labels, masses, _, log_alphabets, moved, touched, successor, total = parts
    first_list, bounds, rows, counts = lists
    cell_terms, whole_terms, even, offset, method = terms
    n_cells, added, unsplit = parts.n_cells[into], 0.0, 0.0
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

        n_complete = total - masses[into, 0]
        for at in range(n_touched):
            cell = u64(touched[at])
            mass, part = masses[u64(into), cell], moved[cell]
            moved[cell], successor[cell] = 0, cell
            if cell == 0:
                continue
            if row_list == gap_list:
                successor[cell] = 0
                masses[into, 0] += part
                masses[into, cell] -= part
            elif part < mass:
                if mass == n_complete:
                    before = whole_term(mass, whole_terms, offset)
                else:
                    before = cell_term(mass, cell_terms, even, offset)
                added += (
                    before
                    - cell_term(part, cell_terms, even, offset)
                    - cell_term(mass - part, cell_terms, even, offset)
                )
                masses[u64(into), cell], masses[u64(into), u64(n_cells)] = mass - part, part
                successor[cell] = n_cells
                n_cells += 1

        if with_rows:
            for at in range(start, stop):
                row = u64(rows[at])
                labels[u64(into), row] = successor[u64(labels[u64(source), row])]
        if method is not None and row_list == gap_list:
            unsplit = histogram_entropy(method, masses[into, 1:n_cells], log_alphabets[into])
    parts.n_cells[into] = n_cells
    n_complete = total - masses[into, 0]
    if method is not None and not gaps_only:
        log_alphabets[into] += math.log(first_list[variable + 1] - gap_list)
        split = histogram_entropy(method, masses[into, 1:n_cells], log_alphabets[into])
        added = n_complete * (split - unsplit)
    return added / n_complete if n_complete else np.nan
