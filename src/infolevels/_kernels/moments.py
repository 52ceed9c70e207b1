"""From counts of items to the contingency tables of subsets, and on to their entropies.

The *moment* of a set of items is the number of rows that have them all. A cell in which some
variables are in their commonest state, which has no item, follows from the moments by inclusion and
exclusion. `bitmaps` defines items, classes and slots, and `packed` the parts of a subset.
"""

from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper
from infolevels._kernels.stretches import COUNTS_AT_ONCE, add_counts, copy_counts
from infolevels._kernels.table_gains import GainTables

u64 = np.uint64

# In all the rows of a table of several runs, so that it stays in the first cache.
MAX_PAIRS = 4096


class Moments(NamedTuple):
    """The stored moments of all smaller sets of items, by class."""

    counts: Ints  # [class, first_of_size[size] + the set's rank among sets of items]
    first_of_size: Ints
    first_item: Ints  # variable v has items first_item[v] to first_item[v + 1]
    choose: Ints
    # The moments of all classes together, or empty. The first class's then follow by subtraction.
    pooled: Ints
    is_complete: bool = False  # Whether the largest sets are stored too, so none needs counting.


class Stem(NamedTuple):
    """The layout of a stem's table, which has a row for each class and cell of the stem.

    With a target, a row for each cell follows in which the classes are pooled. A row has the counts
    of pairs of items by rank, then those of single items, and last its own.
    """

    first: int  # The second variables are [first, end).
    end: int
    n_items: int  # single ones, which are all those of the variables before the end
    singles: int  # where they start in a row
    width: int
    n_apart: int  # rows before the pooled ones
    n_rows: int


@helper
def tabulate_stem(
    prefix: Ints, end: int, moments: Moments, counted: Ints, first_slot: int, first_row: int,
    band: int, n_lists: int, has_target: bool, tables: Ints, ranks: Ints,
) -> Stem:  # fmt: skip
    """Count lower items, and pairs of them, in each class and cell of the prefix's stem.

    The pairs are those of several second variables, from the prefix's own towards `end`. Their
    stored moments are consecutive, so short runs make one long stretch. The new moments are in
    `counted`, and are stored if `moments` has room for them.
    """
    stored, first_of_size, first_item, choose, pooled, is_complete = moments
    (n_classes, n_stored), depth = stored.shape, len(prefix) - 1

    # For each cell, `ranks` gets its number of items, and the rank of that set of items with none,
    # one and two of the lowest items added.
    n_cells = 1
    for position in range(1, depth + 1):
        cell, variable = n_cells, u64(prefix[u64(position)])
        for item in range(u64(first_item[variable]), u64(first_item[variable + u64(1)])):
            for earlier in range(u64(n_cells)):
                size = ranks[earlier, 0] + 1
                ranks[u64(cell), 0] = size
                for more in range(u64(3)):
                    added = choose[u64(size) + more, item]
                    ranks[u64(cell), more + u64(1)] = ranks[earlier, more + u64(1)] + added
                cell += 1
        n_cells = cell

    first_pair, stop = choose[2, u64(first_item[prefix[0]])], prefix[0] + 1
    n_rows = (n_classes + has_target) * n_cells
    n_subsets = prefix[0]  # These outnumber the pairs if some variables have no item.
    while stop < end:
        n_subsets, n_pairs = n_subsets + stop, choose[2, u64(first_item[stop + 1])] - first_pair
        if n_rows * n_pairs > MAX_PAIRS or n_subsets > MAX_PAIRS:
            break
        stop += 1
    n_items = first_item[stop]
    n_pairs = choose[2, u64(n_items)] - first_pair
    singles = (n_pairs + COUNTS_AT_ONCE - 1) & -COUNTS_AT_ONCE
    width = singles + ((n_items + COUNTS_AT_ONCE) & -COUNTS_AT_ONCE)

    # The rows start as moments.
    has_room, row = first_of_size[depth + 2] < n_stored, 0
    n_slots, n_counted, counted_width = counted.shape
    for label in range(n_classes):
        slot, head, of_class = first_slot + label * (n_slots // n_classes), 0, label * n_stored
        for cell in range(n_cells):
            size = ranks[u64(cell), 0]
            own = first_of_size[u64(size)] + ranks[u64(cell), 1]
            tables[u64(row + singles + n_items)] = stored[u64(label), u64(own)]
            first = first_of_size[u64(size + 1)] + ranks[u64(cell), 2]
            copy_counts(tables, row + singles, stored, of_class + first, n_items)
            first = first_of_size[u64(size + 2)] + ranks[u64(cell), 3] + first_pair
            if size < depth or is_complete:
                copy_counts(tables, row, stored, of_class + first, n_pairs)
            elif len(pooled) and not label:
                copy_counts(tables, row, pooled, first, n_pairs)
            else:
                # Two items of one variable get any number, which nothing reads.
                at, source = row, slot * n_counted + head * band + first_row
                for item in range(first_item[prefix[0]], n_items):
                    copy_counts(tables, at, counted, (source + item) * counted_width, item)
                    at += item
                if len(pooled):
                    add_counts(tables, cell * width, cell * width, -1, row, n_pairs)
                if has_room:
                    copy_counts(stored, of_class + first, tables, row, n_pairs)
                head += 1
                if head == n_lists:
                    slot, head = slot + 1, 0
            row += width

    # Along each variable of the stem, turn "any state" into "the commonest state".
    stride = width
    for position in range(1, depth + 1):
        variable, base = u64(prefix[u64(position)]), 0
        n_states = first_item[variable + u64(1)] - first_item[variable] + 1
        while base < row:
            for state in range(1, n_states):
                add_counts(tables, base, base, -1, base + state * stride, stride)
            base += stride * n_states
        stride *= n_states
    if has_target:
        copy_counts(tables, row, tables, 0, stride)
        for label in range(1, n_classes):
            add_counts(tables, row, row, 1, label * stride, stride)
    return Stem(prefix[0], stop, n_items, singles, width, n_classes * n_cells, n_rows)


@helper
def list_cells(
    tables: Ints, stem: Stem, first_row: int, end_row: int, second: int, first_item: Ints,
    cells: Ints,
) -> int:  # fmt: skip
    """Split some rows of `tabulate_stem` by one of its second variables.

    For each part, `cells` gets where its counts of the lower items are, and its own count. Returns
    the number of parts.
    """
    lowest, low, high = first_item[stem.first], first_item[second], first_item[second + 1]
    pairs = (low * (low - 1) - lowest * (lowest - 1)) >> 1
    n_parts, spare = 0, stem.n_rows * stem.width  # The commonest state's counts go past the rows.
    for row in range(first_row, end_row):
        singles, at = row * stem.width + stem.singles, row * stem.width + pairs
        commonest, source, rest = n_parts, singles, np.int64(tables[u64(singles + stem.n_items)])
        for item in range(low, high):
            n_parts, count = n_parts + 1, tables[u64(singles + item)]
            cells[u64(n_parts), 0], cells[u64(n_parts), 1] = at, count
            add_counts(tables, spare, source, -1, at, low)
            source, at, rest = spare, at + item, rest - count
        cells[u64(commonest), 0], cells[u64(commonest), 1] = source, rest
        n_parts, spare = n_parts + 1, spare + low
    return n_parts


@helper
def score_run(
    tables: Ints, cells: Ints, n_cells: int, first_item: Ints, n_last: int, sign: float,
    terms: Floats, scores: Floats, run: int,
) -> None:  # fmt: skip
    """From `list_cells`: add ± Σ `terms[count]` over each subset's cells to `scores[run:]`."""
    n_occupied = u64(0)
    for at in range(u64(n_cells)):
        start, own = cells[at, 0], cells[at, 1]
        cells[n_occupied, 0], cells[n_occupied, 1] = start, own
        n_occupied += u64(own != 0)

    # Split each occupied cell of the prefix by each last variable, and add the parts' terms.
    for last in range(u64(n_last)):
        first, end, score = u64(first_item[last]), u64(first_item[last + u64(1)]), 0.0
        if end - first == 1:
            for at in range(n_occupied):
                count = tables[u64(cells[at, 0]) + first]
                score += terms[u64(count)] + terms[u64(cells[at, 1] - count)]
        elif end - first == 2:
            for at in range(n_occupied):
                row = u64(cells[at, 0]) + first
                one, other = tables[row], tables[row + u64(1)]
                rest = cells[at, 1] - one - other
                score += terms[u64(one)] + terms[u64(other)] + terms[u64(rest)]
        else:
            for at in range(n_occupied):
                row, rest, in_cell = u64(cells[at, 0]), cells[at, 1], 0.0
                for item in range(row + first, row + end):
                    in_cell += terms[u64(tables[item])]
                    rest -= tables[item]
                score += in_cell + terms[u64(rest)]
        scores[u64(run) + last] += sign * score


@helper
def keep_complete(
    tables: Ints, cells: Ints, n_rows: int, prefix: Ints, first_item: Ints, run: GainTables
) -> int:
    """From `list_cells`, write the run's table without the cells that have a gap.

    Returns where that table ends.
    """
    first_state, complete, n_last = run.first_state, run.tables, prefix[0]
    end = 1
    for row in range(n_rows):
        rest, has_gap = u64(row), False
        for variable in prefix:
            n_codes = u64(first_item[variable + 1] - first_item[variable] + 1)
            has_gap |= rest % n_codes == u64(first_state[variable + 1] - first_state[variable])
            rest //= n_codes
        if has_gap:
            continue
        start, own = cells[u64(row), 0], cells[u64(row), 1]
        for last in range(u64(n_last)):
            commonest, cell = own, u64(end + first_state[last])
            for item in range(
                u64(start + first_item[last]), u64(start + first_item[last + u64(1)])
            ):
                cell += u64(1)
                complete[cell] = tables[item]  # The next variable overwrites a gap's count.
                commonest -= tables[item]
            complete[u64(end + first_state[last])] = commonest
        end += first_state[n_last]
    return end
