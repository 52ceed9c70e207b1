"""Gains in data with gaps, from the tables of the complete rows of a run of subsets.

Every pair in a subset has a gain given the rest of it. All of them use the rows that are complete
on the subset, so one table serves them all. With a target, only the pairs that hold it are wanted.

The subsets of a run share a *prefix*, and differ in their *last* variable. Their tables are one, as
in `contingency`. Its fastest axis has the states of every last variable side by side, and then come
the prefix's variables and any target. So each margin is taken once for the whole run.
"""

from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper
from infolevels._kernels.contingency import sum_out
from infolevels._kernels.partition import CountTerms, cell_term, whole_term

u64 = np.uint64


class GainTables(NamedTuple):
    """What `add_gains` works with."""

    first_state: Ints  # of each variable, and then of any target, if all were numbered in a row
    terms: CountTerms
    tables: Ints  # The run's table starts at 1, and its margins follow.
    entropies: Floats  # [table or margin, with the last variable or without, last variable]


def new_gain_tables(n_states: Ints, terms: CountTerms, order: int, max_cells: int) -> GainTables:
    """For runs whose table has at most `max_cells`."""
    return GainTables(
        np.append(0, n_states.cumsum()), terms, np.empty(3 * max_cells + 1, np.int64),
        np.empty((order + 2, 2, len(n_states))),
    )  # fmt: skip


@helper
def add_gains(run: GainTables, stop: int, prefix: Ints, low: int, high: int, sums: Floats) -> None:
    """Add each gain to the sums of its variables. The last ones are [low, high).

    The table ends at `stop`. A subset with no complete row gives NaN.
    """
    first_state, terms, tables, entropies = run
    has_target = len(first_state) > len(sums) + 1
    n_axes = len(prefix) + has_target
    whole, without_two = n_axes, n_axes + 1  # Places in `entropies`, after one for each axis.
    stride = width = first_state[high] - first_state[low]
    _set_entropies(tables, 1, stop, first_state, low, high, terms, entropies, whole)
    for one in range(n_axes):
        variable = prefix[one] if one < len(prefix) else len(sums)
        length = first_state[variable + 1] - first_state[variable]
        middle = sum_out(tables, 1, stop, length, stride)
        stride *= length
        _set_entropies(tables, stop, middle, first_state, low, high, terms, entropies, one)
        if has_target and one < len(prefix):
            continue
        summed, inner_stride = 0.0, width
        for last in range(u64(low), u64(high)):
            gain = entropies[one, 0, last] - entropies[whole, 0, last]
            gain += entropies[whole, 1, last] - entropies[one, 1, last]
            sums[last] += gain
            summed += gain
        for other in range(one):
            length = first_state[prefix[other] + 1] - first_state[prefix[other]]
            end = sum_out(tables, stop, middle, length, inner_stride)
            inner_stride *= length
            _set_entropies(
                tables, middle, end, first_state, low, high, terms, entropies, without_two
            )
            of_pair = 0.0
            for last in range(u64(low), u64(high)):
                gain = entropies[one, 0, last] - entropies[whole, 0, last]
                of_pair += gain + (entropies[other, 0, last] - entropies[without_two, 0, last])
            sums[prefix[other]] += of_pair
            summed += of_pair
        if not has_target:
            sums[variable] += summed


@helper
def _set_entropies(
    tables: Ints, start: int, stop: int, first_state: Ints, low: int, high: int, terms: CountTerms,
    entropies: Floats, place: int,
) -> None:  # fmt: skip
    """For each last variable, the entropy of its part of a table, and that with it summed out."""
    cell_terms, whole_terms, even, offset, _ = terms
    width = first_state[high] - first_state[low]
    for last in range(u64(low), u64(high)):
        length = first_state[last + u64(1)] - first_state[last]
        line = start + first_state[last] - first_state[low]
        apart, together, total, largest, largest_line = 0.0, 0.0, 0, 0, 0
        while line < stop:
            in_line, of_line = 0, 0.0
            for cell in range(u64(line), u64(line + length)):
                count = tables[cell]
                in_line, largest = in_line + count, max(largest, count)
                of_line += cell_term(count, cell_terms, even, offset)
            apart += of_line
            together += cell_term(in_line, cell_terms, even, offset)
            total, largest_line, line = total + in_line, max(largest_line, in_line), line + width
        # One occupied cell has no entropy, whatever the formula.
        whole, share = whole_term(total, whole_terms, offset), 1 / total if total else np.nan
        entropies[u64(place), 0, last] = share * (whole - apart if largest < total else 0.0)
        entropies[u64(place), 1, last] = share * (whole - together if largest_line < total else 0.0)
