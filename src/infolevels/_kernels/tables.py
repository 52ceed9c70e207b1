"""Gains among gaps, from one dense table a subset: its complete rows serve all of its pairs."""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._kernels.lattice import sum_out
from infolevels._kernels.partition import CountTerms, cell_term, whole_term
from infolevels._kernels.subsets import advance, subset_at

u64 = np.uint64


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
    cells = np.zeros((n_axes + 1, len(counts)), np.int32)  # By level; -1 once a row has a gap.
    tables = np.empty(3 * max_cells + 1, np.int64)  # Index 0 collects the gaps.
    axes, strides = np.full(n_axes, n_variables, np.int64), np.ones(n_axes, np.int64)
    without, sums = np.empty(n_axes, np.float64), np.zeros(n_variables + 1, np.float64)
    members, n_kept = subset_at(start, order, choose), 0
    for _ in range(start, stop):
        for level in range(n_kept, n_axes):
            if level >= has_target:
                axes[level] = members[n_axes - 1 - level]
            column, above, below = codes[axes[level]], cells[level], cells[level + 1]
            radix = np.int32(n_states[axes[level]])
            for row in range(u64(len(counts))):
                cell, code = above[row], np.int32(column[row])
                below[row] = np.int32(cell * radix + code) if (cell | code) >= 0 else np.int32(-1)
        end = 1
        for level in range(n_axes - 1, -1, -1):
            strides[level], end = end, end * n_states[axes[level]]
        end += 1
        for cell in range(u64(end)):
            tables[cell] = 0
        last, n_complete = cells[n_axes], 0
        for row in range(u64(len(counts))):
            tables[u64(last[row] + 1)] += counts[row]
        for cell in range(u64(1), u64(end)):
            n_complete += tables[cell]

        joint = summed_entropy(tables, 1, end, n_complete, terms)
        for one in range(n_axes - 1, -1, -1):
            middle = sum_out(tables, 1, end, n_states[axes[one]], strides[one])
            without[one] = summed_entropy(tables, end, middle, n_complete, terms)
            for other in range(one + 1, n_axes if one == 0 or not has_target else 0):
                far = sum_out(tables, end, middle, n_states[axes[other]], strides[other])
                context = summed_entropy(tables, middle, far, n_complete, terms)
                gain = (without[one] - joint) + (without[other] - context)
                gain = gain / n_complete if n_complete else np.nan
                sums[axes[one]] += gain
                sums[axes[other]] += gain
        n_kept = has_target + advance(members)
    return sums[:n_variables]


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
