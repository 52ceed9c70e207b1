"""Gains in data with gaps, from one contingency table for each subset.

Every pair in a subset has a gain given the rest of it. All of them use the rows that are complete
on the subset, so one table serves them all.
"""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import kernel
from infolevels._kernels.contingency import entropy_without, fill_table, next_cell, summed_entropy
from infolevels._kernels.partition import CountTerms
from infolevels._kernels.subsets import advance, subset_at


@kernel
def sum_table_gains(
    codes: Ints, n_states: Ints, counts: Ints, terms: CountTerms, choose: Ints, n_variables: int,
    order: int, max_cells: int, start: int, stop: int,
) -> Floats:  # fmt: skip
    """For each variable, its summed gains within the subsets that rank in [start, stop).

    A column of `codes` past the variables is the target, which every gain is then about.
    """
    has_target = int(len(codes) > n_variables)
    n_axes = order + has_target
    # Each row's cell on the first 0, 1, ... axes. The next subset keeps most of these levels.
    cells = np.zeros((n_axes + 1, len(counts)), np.int32)
    tables = np.empty(3 * max_cells + 1, np.int64)  # Index 0 collects the gaps.
    axes, strides = np.full(n_axes, n_variables, np.int64), np.ones(n_axes, np.int64)
    without, sums = np.empty(n_axes, np.float64), np.zeros(n_variables + 1, np.float64)
    members, unchanged = subset_at(start, order, choose), 0
    for _ in range(start, stop):
        for level in range(unchanged, n_axes):
            if level >= has_target:
                axes[level] = members[n_axes - 1 - level]
            column, before, after = codes[axes[level]], cells[level], cells[level + 1]
            radix = np.int32(n_states[axes[level]])
            for row in range(np.uint64(len(counts))):
                after[row] = next_cell(before[row], np.int32(column[row]), radix)
        end = 1
        for level in range(n_axes - 1, -1, -1):
            strides[level], end = end, end * n_states[axes[level]]
        end += 1
        total = fill_table(cells[n_axes], counts, tables, end)

        joint = summed_entropy(tables, 1, end, total, terms)
        for one in range(n_axes - 1, -1, -1):
            length = n_states[axes[one]]
            without[one], middle = entropy_without(
                tables, 1, end, length, strides[one], total, terms
            )
            for other in range(one + 1, n_axes if one == 0 or not has_target else 0):
                length = n_states[axes[other]]
                context, _ = entropy_without(
                    tables, end, middle, length, strides[other], total, terms
                )
                gain = (without[one] - joint) + (without[other] - context)
                gain = gain / total if total else np.nan
                sums[axes[one]] += gain
                sums[axes[other]] += gain
        unchanged = has_target + advance(members)
    return sums[:n_variables]
