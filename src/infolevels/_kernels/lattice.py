"""Entropies of every subset of a few variables, by summing axes out of their joint table.

After one pass over the rows, n variables of q states cost (q + 1)^n cell operations. Tables have
the first column as their fastest axis.
"""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel

u64 = np.uint64


@kernel
def joint_table(codes: Ints, n_states: Ints, counts: Ints) -> Ints:
    """There must be no gaps."""
    n_cells, cells = 1, np.zeros(len(counts), np.int32)
    for column in range(len(codes)):
        for row in range(u64(len(counts))):
            cells[row] += np.int32(n_cells) * np.int32(codes[column, row])
        n_cells *= n_states[column]
    table = np.zeros(n_cells, np.int32)
    for row in range(u64(len(counts))):
        table[u64(cells[row])] += counts[row]
    return table


@kernel
def sum_lattice(
    joint: Ints, n_states: Ints, terms: Floats, n_variables: int, top: int, start: int, stop: int
) -> Floats:
    """By [size, variable], the summed entropy of the subsets of up to `top` that hold it.

    A step's bits say which variables are left out, the first variable by the highest. A column past
    the variables is the target, and the entropies are its own given each subset. `terms[count]` is
    what a cell adds to an entropy.
    """
    n_constants = 0
    for length in n_states:
        n_constants += length == 1
    # The tables on the path lie end to end. Each is at most half the last, constants aside.
    tables = np.empty((2 + n_constants) * len(joint), np.int32)
    for cell in range(u64(len(joint))):
        tables[cell] = joint[cell]
    sums = np.zeros((top + 1, n_variables), np.float64)
    ends = np.zeros(n_variables + 2, np.int64)
    ends[1], depth = len(joint), 0
    for step in range(start, stop):
        stride = 1
        for variable in range(n_variables):
            bit = n_variables - 1 - variable
            if not step >> bit & 1:
                stride *= n_states[variable]
            elif step == start or not step & ((1 << bit) - 1):
                depth += 1 - bit * (step > start)
                source = ends[depth - 1], ends[depth]
                ends[depth + 1] = sum_out(tables, *source, n_states[variable], stride)
        if n_variables - depth <= top:
            score = _score(tables, ends[depth], ends[depth + 1], terms)
            if len(n_states) > n_variables:
                end = sum_out(tables, ends[depth], ends[depth + 1], n_states[-1], stride)
                score -= _score(tables, ends[depth + 1], end, terms)
            for variable in range(n_variables):
                is_held = 1 - (step >> (n_variables - 1 - variable) & 1)
                sums[n_variables - depth, variable] += is_held * score
    return sums


@helper
def sum_out(tables: Ints, start: int, stop: int, length: int, stride: int) -> int:
    """Append the table in [start, stop) less one axis, and return where that ends."""
    end = stop
    while start < stop:
        if stride < 8:
            for offset in range(u64(stride)):
                total = 0
                for state in range(length):
                    total += tables[u64(start + state * stride) + offset]
                tables[u64(end) + offset] = total
        else:
            for offset in range(u64(stride)):
                tables[u64(end) + offset] = tables[u64(start) + offset]
            for state in range(1, length):
                for offset in range(u64(stride)):
                    tables[u64(end) + offset] += tables[u64(start + state * stride) + offset]
        start, end = start + length * stride, end + stride
    return end


@helper
def _score(tables: Ints, start: int, stop: int, terms: Floats) -> float:
    score, fours = 0.0, start + (stop - start) % 4
    for cell in range(u64(start), u64(fours)):
        score += terms[u64(tables[cell])]
    for cell in range(u64(fours), u64(stop), u64(4)):  # Fewer additions wait for the last.
        one = terms[u64(tables[cell])] + terms[u64(tables[cell + u64(1)])]
        score += one + (terms[u64(tables[cell + u64(2)])] + terms[u64(tables[cell + u64(3)])])
    return score
