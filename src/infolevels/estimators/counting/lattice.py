"""Counting from the joint table: the quick way for few variables, whatever the rows or order."""

import math
from functools import lru_cache, partial

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._kernels import margins
from infolevels._kernels.lattice import joint_table, sum_lattice
from infolevels.estimators.counting.coded_table import CodedTable
from infolevels.estimators.counting.formulas import Formula

# Predicted on one core. They choose kernels and size chunks, and change no result.
SECONDS_PER_CELL = 0.7e-9
SECONDS_PER_SUBSET = 60e-9
SECONDS_PER_VALUE = 0.3e-9
SECONDS_PER_TERM = 10e-9
MAX_VARIABLES = 24
MAX_CELLS = 2**24
# With no more cells than this in all the margins, the kernel would save only about 50 µs.
MAX_MARGIN_CELLS = 2**13
# The cost of a step is predicted from which of this many variables it keeps.
PRICED_VARIABLES = 16


def lattice_seconds(table: CodedTable) -> float:
    """Infinite if the joint table is too large."""
    rows, states = table.rows, tuple(table.n_states.tolist())
    if len(states) > MAX_VARIABLES or math.prod(states) * (1 + states.count(1)) > MAX_CELLS:
        return math.inf
    set_up = SECONDS_PER_VALUE * rows.values.size + SECONDS_PER_TERM * rows.total
    return set_up + _workload(states, table.has_target).seconds


def lattice_sums(table: CodedTable, formula: Formula, top: int, runner: Runner) -> Floats:
    """For orders 1 to `top`: per variable, the summed entropy of its subsets, or the target's."""
    rows, n_states, terms = table.rows, table.n_states, formula.entropy_terms(table.rows.total)
    if margins.has_few_margins(n_states, MAX_MARGIN_CELLS):
        by_cell = terms.take(margins.every_margin(rows.values, n_states, rows.counts))
        entropies = margins.by_subset(by_cell, n_states)
        task = partial(margins.sum_subsets, entropies, table.n_variables, top)
    else:
        joint = joint_table(rows.values, n_states, rows.counts)
        task = partial(sum_lattice, joint, n_states, terms, table.n_variables, top)
    work = _workload(tuple(n_states.tolist()), table.has_target)
    return runner.sum("Every subset", task, work, key=top + 1)[1:]


@lru_cache(maxsize=4)
def _workload(states: tuple[int, ...], has_target: bool) -> Workload:
    n_priced = min(len(states) - has_target, PRICED_VARIABLES)
    n_cells = np.array([float(math.prod(size + 1 for size in states[n_priced:]))])
    for size in reversed(states[:n_priced]):
        n_cells = np.append(size * n_cells, n_cells)
    n_steps = np.full(len(n_cells), 2 ** (len(states) - has_target - n_priced))
    seconds = SECONDS_PER_CELL * n_cells + SECONDS_PER_SUBSET * n_steps
    set_up = SECONDS_PER_CELL * math.prod(states)
    return Workload(
        int(n_steps.sum()), seconds.sum(), chunk_set_up_seconds=set_up, stretches=(n_steps, seconds)
    )
