"""Entropies of every subset of a few variables, by summing axes out of their joint table.

After one pass over the rows, n variables of q states cost (q + 1)^n cell operations.
"""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import kernel

u64 = np.uint64


@kernel
def sum_lattice(
    codes: Ints, n_states: Ints, counts: Ints, terms: Floats, n_variables: int, top: int
) -> Floats:
    """By [size, variable], the summed entropy of the subsets of up to `top` that hold it.

    A column of `codes` past the variables is the target, and the entropies are its own given each
    subset. `terms[count]` is what a cell adds to an entropy. There must be no gaps.
    """
    n_classes = n_states[n_variables] if len(codes) > n_variables else 1
    n_cells = 1
    cells = np.zeros(len(counts), np.int32)
    for column in range(len(codes)):
        n_cells *= n_states[column]
        for row in range(len(counts)):
            cells[row] = cells[row] * n_states[column] + codes[column, row]
    # The tables on the path lie end to end. Each is at most half the last, constants aside.
    tables = np.zeros(2 * n_cells + n_cells * np.sum(n_states == 1), np.int32)
    for row in range(len(counts)):
        tables[u64(cells[row])] += counts[row]

    sums = np.zeros((top + 1, n_variables), np.float64)
    held = np.ones(n_variables, np.float64)
    removed = np.full(n_variables + 1, -1, np.int64)
    ends = np.zeros(n_variables + 2, np.int64)
    ends[1], depth = n_cells, 0
    while True:
        if n_variables - depth <= top:
            table = tables[ends[depth] : ends[depth + 1]]
            score = _score(table, terms, n_classes, len(codes) > n_variables)
            for variable in range(n_variables):
                sums[n_variables - depth, variable] += held[variable] * score
        # Variables leave in ascending order, so each subset is reached once.
        variable = removed[depth] + 1
        while variable == n_variables:
            if depth == 0:
                return sums
            held[removed[depth]] = 1
            variable = removed[depth] + 1
            depth -= 1
        stride = n_classes
        for later in range(variable + 1, n_variables):
            stride *= n_states[later]
        start, stop = ends[depth], ends[depth + 1]
        depth += 1
        removed[depth], held[variable] = variable, 0
        ends[depth + 1] = sum_out(tables, start, stop, n_states[variable], stride)


@kernel
def sum_out(tables: Ints, start: int, stop: int, length: int, stride: int) -> int:
    """Append the table in [start, stop) less one axis, and return where that ends."""
    end = stop
    for base in range(start, stop, length * stride):
        for offset in range(u64(stride)):
            total = 0
            for state in range(length):
                total += tables[u64(base + state * stride) + offset]
            tables[u64(end) + offset] = total
        end += stride
    return end


@kernel
def _score(table: Ints, terms: Floats, n_classes: int, directed: bool) -> float:
    score = 0.0
    for cell in range(u64(len(table))):
        score += terms[u64(table[cell])]
    if directed:
        for base in range(0, len(table), n_classes):
            pooled = 0
            for cell in range(u64(base), u64(base + n_classes)):
                pooled += table[cell]
            score -= terms[u64(pooled)]
    return score
