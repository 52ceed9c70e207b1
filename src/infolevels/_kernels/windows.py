"""Entropies of every run of consecutive variables in a sequence, from one window that slides along.

The chains of a round overlap in all but one variable, so they can share one partition of the rows.
The window moves from the end of the sequence to its start. Each move visits only the rows that are
active in the variable that enters it, and in the one that leaves.

Its occupied cells are listed in the order of their patterns, each with how many leading variables
it *shares* with the cell before. The cells of a shorter run are then stretches of that list. That
is the order of Durbin, "Efficient Haplotype Matching and Storage Using the Positional
Burrows-Wheeler Transform", kept for cells in place of rows.
"""

from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import bare_kernel, helper
from infolevels._kernels.partition import CountTerms, RowLists, cell_term, whole_term

u64 = np.uint64

ALL_SHARED = 2**62


class Window(NamedTuple):
    """Working arrays. A cell has a number, which its rows know, and a place in the list."""

    labels: Ints  # by row: its cell's number
    moved: Ints  # by number
    successors: Ints
    unused: Ints  # The numbers, of which those from the count of cells on are free.
    numbers: Ints  # by place
    masses: Ints
    shared: Ints
    ends: Ints  # For a shorter run: the cumulative masses, and what each cell shares with the next.
    shared_next: Ints


def run_terms(
    lists: RowLists, terms: CountTerms, total: int, sequence: Ints, length: int
) -> Floats:
    """By [start, size up to `length`], the cells' summed terms for `sequence[start:][:size]`.

    The rows times an entropy is the term of the `total` less such a sum. There must be no gaps.
    Some rows' counts may be 0.
    """
    n_patterns = int(np.diff(lists.first_list)[sequence].max()) ** length
    # While a variable enters, every cell may have a child.
    size = 2 * min(len(lists.counts), n_patterns) + 2
    labels, successors, numbers = (np.zeros(n, np.int32) for n in (len(lists.counts), size, size))
    moved, masses, shared, ends, shared_next = (np.zeros(size, np.int64) for _ in range(5))
    unused, masses[0] = np.arange(size, dtype=np.int32), lists.counts.sum()
    window = Window(labels, moved, successors, unused, numbers, masses, shared, ends, shared_next)
    sums = np.empty((len(sequence), length + 1))
    _slide(window, lists, terms, total, sequence, sums)
    return sums


@bare_kernel
def _slide(
    window: Window, lists: RowLists, terms: CountTerms, total: int, sequence: Ints, sums: Floats
) -> None:
    length, n_cells = sums.shape[1] - 1, 1
    for start in range(len(sequence) - 1, -1, -1):
        if start + length < len(sequence):
            n_cells = _merge(window, n_cells, length - 1, lists, sequence[start + length])
        n_cells = _split(window, n_cells, lists, sequence[start])
        _sum_terms(window, n_cells, terms, total, sums[start])


@helper
def _relabel(window: Window, rows: Ints) -> None:
    for at in range(u64(len(rows))):
        row = u64(rows[at])
        window.labels[row] = window.successors[u64(window.labels[row])]


@helper
def _merge(window: Window, n_cells: int, n_kept: int, lists: RowLists, leaving: int) -> int:
    """Join the cells that share `n_kept` variables. The first of each, in state 0, stays."""
    _, _, successors, unused, numbers, masses, shared, _, _ = window
    end, n_used, mass, number, common, shared[0] = u64(0), u64(n_cells), 0, numbers[0], -1, -1
    for place in range(u64(n_cells)):
        own, is_first = numbers[place], shared[place] < n_kept
        number, common = (own, shared[place]) if is_first else (number, common)
        mass = masses[place] + (0 if is_first else mass)
        successors[u64(own)], unused[n_used - u64(1)] = number, own
        n_used, end = n_used - u64(not is_first), end + u64(is_first)
        numbers[end - u64(1)], masses[end - u64(1)], shared[end - u64(1)] = number, mass, common
    first_list, bounds, rows, _ = lists
    _relabel(window, rows[bounds[first_list[leaving]] : bounds[first_list[leaving + 1]]])
    return np.int64(end)  # type: ignore[return-value]


@helper
def _split(window: Window, n_cells: int, lists: RowLists, entering: int) -> int:
    """List the cells once for each state of the variable, which comes to lead their patterns."""
    labels, moved, successors, unused, numbers, masses, shared, _, _ = window
    first_list, bounds, all_rows, counts = lists
    end = u64(n_cells)
    for row_list in range(first_list[entering] + 1, first_list[entering + 1]):
        rows, common = all_rows[bounds[row_list] : bounds[row_list + 1]], -1
        for at in range(u64(len(rows))):
            moved[u64(labels[u64(rows[at])])] += counts[u64(rows[at])]
        for place in range(u64(n_cells)):
            number, common = u64(numbers[place]), min(common, shared[place])
            part, moved[number] = moved[number], 0
            successors[number] = numbers[end] = unused[end]
            masses[place], masses[end], shared[end] = masses[place] - part, part, common + 1
            end, common = end + u64(part > 0), ALL_SHARED if part > 0 else common
        _relabel(window, rows)

    # What is left of the cells is in state 0. Those that are empty go.
    n_left, n_used, common = u64(0), end, -1
    for place in range(u64(n_cells)):
        number, mass, common = numbers[place], masses[place], min(common, shared[place])
        numbers[n_left], masses[n_left], shared[n_left] = number, mass, common + 1
        unused[n_used - u64(1)], common = number, ALL_SHARED if mass > 0 else common
        n_left, n_used = n_left + u64(mass > 0), n_used - u64(mass == 0)
    for at in range(end - u64(n_cells) if n_used < end else u64(0)):
        source, to = u64(n_cells) + at, n_left + at
        numbers[to], masses[to], shared[to] = numbers[source], masses[source], shared[source]
    return np.int64(n_used)  # type: ignore[return-value]


@helper
def _sum_terms(window: Window, n_cells: int, terms: CountTerms, total: int, sums: Floats) -> None:
    """From the longest run to the empty one, dropping the bounds that each no longer has."""
    ends, shared_next, n_ends, mass = window.ends, window.shared_next, u64(n_cells), 0
    cell_terms, whole_terms, even, offset, _ = terms
    for place in range(n_ends):
        mass += window.masses[place]
        ends[place], shared_next[place] = mass, window.shared[place + u64(1)]
    shared_next[n_ends - u64(1)] = -2
    for size in range(len(sums) - 1, -1, -1):
        summed, start, n_kept = 0.0, 0, u64(0)
        for place in range(n_ends):
            end, common = ends[place], shared_next[place]
            summed += cell_term(end - start, cell_terms, even, offset)
            start, ends[n_kept], shared_next[n_kept] = end, end, common
            n_kept += u64(common < size - 1)
        is_whole = n_ends == 1 and mass == total
        sums[size], n_ends = whole_term(total, whole_terms, offset) if is_whole else summed, n_kept
