"""Entropies of every subset of a few variables (their *lattice*), from margins of one joint table.

After one pass over the rows, n variables of q states cost (q + 1)^n cell operations. Tables are
laid out as in `contingency`, with the first column as their fastest axis.
"""

import math

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import bare_kernel, helper
from infolevels._kernels.contingency import add_slowest_axis, sum_out

u64 = np.uint64


def joint_table(codes: Ints, n_states: Ints, counts: Ints) -> Ints:
    """The contingency table of all columns. There must be no gaps."""
    table = np.zeros(math.prod(n_states.tolist()), np.int32)
    _add_rows(codes, n_states, counts, np.zeros(len(counts), np.int32), table)
    return table


@bare_kernel
def _add_rows(codes: Ints, n_states: Ints, counts: Ints, cells: Ints, table: Ints) -> None:
    n_cells = 1
    for column in range(len(codes)):
        add_slowest_axis(cells, n_cells, codes, column, 0, len(counts))
        n_cells *= n_states[column]
    for row in range(u64(len(counts))):
        table[u64(cells[row])] += counts[row]


def sum_lattice(
    joint: Ints,
    n_states: Ints,
    terms: Floats,
    n_variables: int,
    max_order: int,
    start: int,
    stop: int,
) -> Floats:
    """By [size, variable], the summed entropy of the subsets that hold it, up to `max_order`.

    A step is a subset: its bits say which variables are left out, the first variable by the highest
    bit. A column past the variables is the target, and the entropies are then the target's given
    each subset. `terms[count]` is what a cell adds to an entropy.
    """
    # Each margin is at most half of the table before it, unless it sums out a constant.
    tables = np.empty((2 + n_states.tolist().count(1)) * len(joint), np.int32)
    tables[: len(joint)] = joint
    sums = np.zeros((max_order + 1, n_variables), np.float64)
    ends = np.zeros(n_variables + 2, np.int64)
    ends[1] = len(joint)
    _sum_lattice(tables, ends, n_states, terms, start, stop, sums)
    return sums


@bare_kernel
def _sum_lattice(
    tables: Ints, ends: Ints, n_states: Ints, terms: Floats, start: int, stop: int, sums: Floats
) -> None:
    """The table with d variables summed out lies in `tables` from `ends[d]` to `ends[d + 1]`."""
    depth, max_order, n_variables = 0, len(sums) - 1, sums.shape[1]
    for step in range(start, stop):
        stride = 1
        for variable in range(n_variables):
            bit = n_variables - 1 - variable
            if not step >> bit & 1:
                stride *= n_states[variable]
            elif step == start or not step & ((1 << bit) - 1):
                # Only the lowest set bit is new. The margins for higher bits are still there.
                depth += 1 - bit * (step > start)
                source = ends[depth - 1], ends[depth]
                ends[depth + 1] = sum_out(tables, *source, n_states[variable], stride)
        if n_variables - depth <= max_order:
            entropy = _entropy(tables, ends[depth], ends[depth + 1], terms)
            if len(n_states) > n_variables:
                end = sum_out(tables, ends[depth], ends[depth + 1], n_states[-1], stride)
                entropy -= _entropy(tables, ends[depth + 1], end, terms)
            for variable in range(n_variables):
                is_member = 1 - (step >> (n_variables - 1 - variable) & 1)
                sums[n_variables - depth, variable] += is_member * entropy


@helper
def _entropy(tables: Ints, start: int, stop: int, terms: Floats) -> float:
    entropy, first_of_fours = 0.0, start + (stop - start) % 4
    for cell in range(u64(start), u64(first_of_fours)):
        entropy += terms[u64(tables[cell])]
    for cell in range(u64(first_of_fours), u64(stop), u64(4)):  # Independent additions overlap.
        one = terms[u64(tables[cell])] + terms[u64(tables[cell + u64(1)])]
        entropy += one + (terms[u64(tables[cell + u64(2)])] + terms[u64(tables[cell + u64(3)])])
    return entropy
