"""From counts of items to the contingency tables of subsets, and on to their entropies.

The *moment* of a set of items is the number of rows that have them all. A cell in which some
variables are in their commonest state, which has no item, follows from the moments by inclusion and
exclusion. `bitmaps` defines items, classes and slots, and `packed` the parts of a subset.
"""

from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper
from infolevels._kernels.table_gains import GainTables

u64 = np.uint64


class Moments(NamedTuple):
    """The stored moments of all smaller sets of items, by class."""

    counts: Ints  # [class, first_of_size[size] + the set's rank among sets of items]
    first_of_size: Ints
    first_item: Ints  # variable v has items first_item[v] to first_item[v + 1]
    choose: Ints
    # The moments of all classes together, or empty. The first class's then follow by subtraction.
    pooled: Ints


@helper
def tabulate_prefix(
    prefix: Ints, moments: Moments, counted: Ints, first_slot: int, first_row: int, band: int,
    n_lists: int, tables: Ints, ranks: Ints,
) -> int:  # fmt: skip
    """Count each lower item in each class and cell of the prefix. Returns the number of cells.

    `tables` gets a row for each class and cell: those counts, and last its own. The new moments are
    in `counted`, and are stored if `moments` has room for them.
    """
    stored, first_of_size, first_item, choose, pooled = moments
    depth, n_classes, n_last = len(prefix), len(stored), prefix[0]
    n_items, n_seconds = first_item[n_last], first_item[n_last + 1] - first_item[n_last]
    width = n_items + 1

    # For each cell of the prefix, `ranks` gets its number of items, the rank of that set of items,
    # and the rank of the set with item 0 added.
    n_cells = 1
    for variable in prefix:
        cell = n_cells
        for item in range(first_item[variable], first_item[variable + 1]):
            for earlier in range(u64(n_cells)):
                size = u64(ranks[earlier, 0] + 1)
                ranks[u64(cell), 0] = size
                ranks[u64(cell), 1] = ranks[earlier, 1] + choose[size, u64(item)]
                ranks[u64(cell), 2] = ranks[earlier, 2] + choose[size + u64(1), u64(item)]
                cell += 1
        n_cells = cell

    # The rows start as moments.
    has_room, row = first_of_size[depth + 1] < stored.shape[1], u64(0)
    for label in range(u64(n_classes)):
        slot, head, second = first_slot + np.int64(label) * (len(counted) // n_classes), 0, 0
        for cell in range(n_cells):
            size = u64(ranks[u64(cell), 0])
            first = u64(first_of_size[size + u64(1)] + ranks[u64(cell), 2])
            if size < u64(depth):
                for at in range(u64(n_items)):
                    tables[row + at] = stored[label, first + at]
            else:
                source = u64(head * band + first_row + second)
                if len(pooled) and not label:
                    for at in range(u64(n_items)):
                        tables[row + at] = pooled[first + at]
                else:
                    for at in range(u64(n_items)):
                        tables[row + at] = counted[u64(slot), source, at]
                    for at in range(u64(n_items if len(pooled) else 0)):
                        tables[u64(cell * width) + at] -= tables[row + at]
                for at in range(u64(n_items if has_room else 0)):
                    stored[label, first + at] = tables[row + at]
                second += 1
                if second == n_seconds:
                    head, second = head + 1, 0
                    if head == n_lists:
                        slot, head = slot + 1, 0
            own = u64(first_of_size[size] + ranks[u64(cell), 1])
            tables[row + u64(n_items)] = stored[label, own]
            row += u64(width)

    # Along each variable of the prefix, turn "any state" into "the commonest state".
    stride, n_counts = width, n_cells * width
    for variable in prefix:
        n_states = first_item[variable + 1] - first_item[variable] + 1
        base = 0
        while base < n_classes * n_counts:
            for state in range(1, n_states):
                commonest, other = u64(base), u64(base + state * stride)
                for at in range(u64(stride)):
                    tables[commonest + at] -= tables[other + at]
            base += stride * n_states
        stride *= n_states
    return n_cells


@helper
def score_run(
    tables: Ints, n_classes: int, n_cells: int, first_item: Ints, n_last: int, terms: Floats,
    has_target: bool, occupied: Ints, scores: Floats,
) -> None:  # fmt: skip
    """From `tabulate_prefix`: for each last variable, Σ `terms[count]` over the subset's cells.

    That is its entropy. With a target it is the target's given the subset, which is the entropy
    with the classes apart less that when they are pooled.
    """
    own = first_item[n_last]
    width = own + 1
    n_counts = n_cells * width
    for last in range(u64(n_last)):
        scores[last] = 0.0
    start, n_rows = 0, n_classes * n_cells
    for is_pooled in range(1 + has_target):
        if is_pooled:
            start, n_rows = n_classes * n_counts, n_cells
            for at in range(u64(n_counts)):
                tables[u64(start) + at] = tables[at]
            for label in range(1, n_classes):
                for at in range(u64(n_counts)):
                    tables[u64(start) + at] += tables[u64(label * n_counts) + at]
        n_occupied = u64(0)
        for cell in range(n_rows):
            occupied[n_occupied] = start + cell * width
            n_occupied += u64(tables[u64(start + cell * width + own)] != 0)

        # Split each occupied cell of the prefix by each last variable, and add the parts' terms.
        for last in range(u64(n_last)):
            first, end, score = u64(first_item[last]), u64(first_item[last + u64(1)]), 0.0
            if end - first == 1:
                for at in range(n_occupied):
                    row = u64(occupied[at])
                    count = tables[row + first]
                    score += terms[u64(count)] + terms[u64(tables[row + u64(own)] - count)]
            elif end - first == 2:
                for at in range(n_occupied):
                    row = u64(occupied[at])
                    one, other = tables[row + first], tables[row + first + u64(1)]
                    rest = tables[row + u64(own)] - one - other
                    score += terms[u64(one)] + terms[u64(other)] + terms[u64(rest)]
            else:
                for at in range(n_occupied):
                    row, in_cell = u64(occupied[at]), 0.0
                    rest = np.int64(tables[row + u64(own)])
                    for item in range(row + first, row + end):
                        in_cell += terms[u64(tables[item])]
                        rest -= tables[item]
                    score += in_cell + terms[u64(rest)]
            scores[last] += -score if is_pooled else score


@helper
def keep_complete(
    tables: Ints, n_rows: int, prefix: Ints, first_item: Ints, run: GainTables
) -> int:
    """From the rows of `tabulate_prefix`, write the run's table without the cells that have a gap.

    Returns where that table ends.
    """
    first_state, complete, n_last = run.first_state, run.tables, prefix[0]
    own, end = first_item[n_last], 1
    for row in range(n_rows):
        rest, has_gap = u64(row), False
        for variable in prefix:
            n_codes = u64(first_item[variable + 1] - first_item[variable] + 1)
            has_gap |= rest % n_codes == u64(first_state[variable + 1] - first_state[variable])
            rest //= n_codes
        if has_gap:
            continue
        start = row * (own + 1)
        for last in range(u64(n_last)):
            commonest, cell = np.int64(tables[u64(start + own)]), u64(end + first_state[last])
            for item in range(
                u64(start + first_item[last]), u64(start + first_item[last + u64(1)])
            ):
                cell += u64(1)
                complete[cell] = tables[item]  # The next variable overwrites a gap's count.
                commonest -= tables[item]
            complete[u64(end + first_state[last])] = commonest
        end += first_state[n_last]
    return end
