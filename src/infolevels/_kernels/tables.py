"""Gains in data with gaps, from one pass over the rows for each subset's contingency table."""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import bare_kernel
from infolevels._kernels.contingency import fill_table, next_cell
from infolevels._kernels.subsets import advance, set_subset
from infolevels._kernels.table_gains import GainTables, add_gains

u64 = np.uint64


@bare_kernel
def sum_table_gains(
    codes: Ints, counts: Ints, choose: Ints, start: int, stop: int, run: GainTables, members: Ints,
    cells: Ints, sums: Floats,
) -> None:  # fmt: skip
    """Add to each variable's sum its gains within the subsets that rank in [start, stop).

    A column of `codes` past the variables is the target, which every gain is then about. `members`
    is room for a subset. `cells`, which must start as zeros, gets each row's cell on the first 0,
    1, ... axes. The next subset keeps most of these levels.
    """
    first_state, has_target, n_axes = run.first_state, len(codes) - len(sums), len(cells) - 1
    set_subset(members, start, choose)
    unchanged = 0
    for _ in range(start, stop):
        for level in range(unchanged, n_axes):
            column = members[n_axes - 1 - level] if level >= has_target else len(sums)
            radix = np.int32(first_state[column + 1] - first_state[column])
            states, before, after = codes[column], cells[level], cells[level + 1]
            for row in range(u64(len(counts))):
                after[row] = next_cell(before[row], np.int32(states[row]), radix)
        size = first_state[-1] - first_state[-2] if has_target else 1
        for column in members:
            size *= first_state[column + 1] - first_state[column]
        fill_table(cells[n_axes], counts, run.tables, size + 1)
        add_gains(run, size + 1, members[1:], members[0], members[0] + 1, sums)
        unchanged = has_target + advance(members)
