"""Entropies of subsets with too many cells for one table, from small tables over sorted rows.

A subset's lowest few variables are its *tail*, and the rest its *head*. Sorting by the head gathers
the rows into *groups* that agree on it, and no cell spans two groups. So a *block* of consecutive
groups can be counted by itself, in a table that fits the processor's cache, for one tail after
another. A row that is alone in its group is alone in its cell whatever the tail, and is set aside.
"""

from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import bare_kernel, helper
from infolevels._kernels.subsets import advance, set_subset

u64 = np.uint64

# A block takes more groups until it has this many rows, or its table is full.
BLOCK_ROWS = 256


class Sorts(NamedTuple):
    """The rows, sorted by each number of the head's variables from the highest down."""

    rows: Ints  # [level, place]
    groups: Ints  # [level, place]: numbered in order
    n_rows: Ints  # by level, without those set aside
    set_aside: Floats  # by level, the sum of those rows' terms
    # Scratch space.
    places: Ints
    moved_rows: Ints
    keys: Ints


class Scratch(NamedTuple):
    """Working arrays. They are made in Python, since allocation slows a kernel's compiling."""

    sorts: Sorts
    # In the order of the last sort.
    sorted_codes: Ints
    sorted_counts: Ints
    # For each row of a block: its cell without the lowest variable, and with it.
    upper_cells: Ints
    cells: Ints
    table: Ints
    members: Ints
    tail: Ints


def new_scratch(codes: Ints, n_states: Ints, order: int, n_tail: int, n_cells: int) -> Scratch:
    """With a table of `n_cells`."""
    n_rows, n_levels = codes.shape[1], order - n_tail + 2
    rows, groups = np.empty((2, n_levels, n_rows), np.int32)
    rows[0], groups[0] = np.arange(n_rows, dtype=np.int32), 0
    moved_rows, sorted_counts, upper_cells, cells = np.empty((4, n_rows), np.int32)
    sorts = Sorts(
        rows, groups, np.full(n_levels, n_rows), np.zeros(n_levels),
        np.empty(n_states.max() + 1, np.int64), moved_rows, np.empty(n_rows + 1, np.int64),
    )  # fmt: skip
    return Scratch(
        sorts, np.empty_like(codes), sorted_counts, upper_cells, cells, np.zeros(n_cells, np.int32),
        np.empty(order, np.int64), np.empty(n_tail, np.int64),
    )  # fmt: skip


@bare_kernel
def sum_sorted(
    codes: Ints, n_states: Ints, counts: Ints, terms: Floats, choose: Ints, max_groups: int,
    given: int, start: int, stop: int, scratch: Scratch, sums: Floats,
) -> None:  # fmt: skip
    """Add to each variable's sum the entropies of its subsets that rank in [start, stop).

    If `given` is not -1, the entropies are joint with that column. There must be no gaps.
    `terms[count]` is what a cell adds to an entropy, and the table has room for `max_groups`.
    """
    sorts, sorted_codes, sorted_counts, upper_cells, cells, table, members, tail = scratch
    order, n_tail, has_given = len(members), len(tail), int(given >= 0)
    depth = order - n_tail + has_given
    rows, groups = sorts.rows[depth], sorts.groups[depth]
    set_subset(members, start, choose)
    unchanged = 0
    while start < stop:
        for level in range(unchanged, depth):
            column = members[order - 1 - level + has_given] if level >= has_given else given
            _sort(sorts, level, codes[column], n_states[column], counts, terms)
        n_rows, n_lower = sorts.n_rows[depth], members[n_tail] if n_tail < order else len(sums)
        first_rank = 0
        for position in range(n_tail):
            first_rank += choose[position + 1, members[position]]
        n_tails = min(stop - start, choose[n_tail, n_lower] - first_rank)
        for variable in range(u64(n_lower)):
            if choose[n_tail, variable] < first_rank + n_tails:  # Or no tail reaches it.
                for at in range(u64(n_rows)):
                    sorted_codes[variable, at] = codes[variable, u64(rows[at])]
        for at in range(u64(n_rows)):
            sorted_counts[at] = counts[u64(rows[at])]

        first, of_head, set_aside = 0, 0.0, sorts.set_aside[depth]
        while True:  # With no rows left, one empty block adds what was set aside.
            end, n_groups = first, 0
            while end < n_rows and n_groups < max_groups and end - first < BLOCK_ROWS:
                while end < n_rows and groups[u64(end)] == groups[u64(first)] + n_groups:
                    end += 1
                n_groups += 1
            for position in range(n_tail):
                tail[position] = members[position]
            n_kept, n_upper_cells, n_in_block = 0, 0, u64(end - first)
            for _ in range(n_tails):
                if n_kept < n_tail - 1 or not n_upper_cells:
                    n_upper_cells = n_groups
                    for at in range(n_in_block):
                        upper_cells[at] = groups[u64(first) + at] - groups[u64(first)]
                    for position in range(1, n_tail):
                        member = u64(tail[position])
                        radix = np.int32(n_states[member])
                        n_upper_cells *= int(radix)
                        for at in range(n_in_block):
                            code = np.int32(sorted_codes[member, u64(first) + at])
                            upper_cells[at] = upper_cells[at] * radix + code
                member = u64(tail[0])
                radix = np.int32(n_states[member])
                for at in range(n_in_block):
                    code = np.int32(sorted_codes[member, u64(first) + at])
                    cells[at] = upper_cells[at] * radix + code
                entropy = set_aside + _sum_terms(
                    cells, sorted_counts, first, end, table, n_upper_cells * int(radix), terms
                )
                for position in range(n_tail):
                    sums[u64(tail[position])] += entropy
                of_head += entropy
                n_kept = advance(tail)
            first, set_aside = end, 0.0
            if end == n_rows:
                break

        for position in range(n_tail, order):
            sums[members[position]] += of_head
        for position in range(n_tail):
            members[position] = n_lower - n_tail + position
        start, unchanged = start + n_tails, has_given + advance(members)


@helper
def _sort(
    sorts: Sorts, level: int, codes: Ints, n_states: int, counts: Ints, terms: Floats
) -> None:
    """Make the next level, by a stable sort on one more column's `codes`."""
    rows, groups, n_rows, set_aside, places, moved_rows, keys = sorts
    here, below = u64(level), u64(level + 1)
    for state in range(n_states + 1):
        places[state] = 0
    for at in range(u64(n_rows[here])):
        places[u64(codes[u64(rows[here, at])]) + u64(1)] += 1
    for state in range(n_states):
        places[state + 1] += places[state]
    for at in range(u64(n_rows[here])):
        code = np.int64(codes[u64(rows[here, at])])
        place = u64(places[u64(code)])
        moved_rows[place], keys[place] = (
            rows[here, at],
            np.int64(groups[here, at]) * n_states + code,
        )
        places[u64(code)] += 1

    keys[n_rows[here]], before = -1, -1
    n_kept, group, summed = 0, -1, set_aside[here]
    for at in range(u64(n_rows[here])):
        is_new, before = keys[at] != before, keys[at]
        if is_new & (keys[at] != keys[at + u64(1)]):
            summed += terms[u64(counts[u64(moved_rows[at])])]
        else:
            group += is_new
            rows[below, u64(n_kept)], groups[below, u64(n_kept)] = moved_rows[at], group
            n_kept += 1
    n_rows[below], set_aside[below] = n_kept, summed


@helper
def _sum_terms(
    cells: Ints, counts: Ints, first: int, end: int, table: Ints, n_cells: int, terms: Floats
) -> float:
    """Count a block's rows into the table, sum its cells' terms, and leave it empty again."""
    for at in range(u64(end - first)):
        table[u64(cells[at])] += counts[u64(first) + at]
    one, other = 0.0, 0.0  # The sums take turns, so that additions overlap.
    if n_cells < 1.5 * (end - first):  # Cells are a little quicker to visit than rows.
        for cell in range(u64(n_cells)):
            one, other, table[cell] = other, one + terms[u64(table[cell])], 0
    else:
        for at in range(u64(end - first)):
            own = u64(cells[at])
            one, other, table[own] = other, one + terms[u64(table[own])], 0
    return one + other
