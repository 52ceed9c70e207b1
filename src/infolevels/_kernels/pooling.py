"""Pooling over pairs of discrete variables in `neural.NID`, without building the tensor of pairs.

The hidden *units* for variables i and j are relu(own + other). `own[row]` holds the first part, and
`table[code]` the second, as a vector for every i, end to end. Here a code numbers the states of all
variables together: `codes[row, j]` is the table's row for variable j's state, or -1 for a gap.
"""

import numpy as np
from numpy.typing import NDArray

from infolevels._core.arrays import Ints
from infolevels._core.jit import helper, kernel

Floats32 = NDArray[np.float32]

# This much of each of the table's rows stays in the cache while all the batch's rows use it.
COLUMNS_AT_ONCE = 256


@kernel
def sum_of_units(own: Floats32, table: Floats32, codes: Ints) -> Floats32:
    """Σ_j relu(own + table[codes[j]]), for each row."""
    sums, zero = np.zeros_like(own), np.float32(0)
    for start in range(0, own.shape[1], COLUMNS_AT_ONCE):
        for row in range(len(own)):
            mine, total = (
                own[row, start : start + COLUMNS_AT_ONCE],
                sums[row, start : start + COLUMNS_AT_ONCE],
            )
            for code in codes[row]:
                if code >= 0:
                    other = table[code, start : start + COLUMNS_AT_ONCE]
                    for k in range(len(mine)):
                        unit = mine[k] + other[k]
                        total[k] += unit if unit > zero else zero
    return sums


@kernel
def gradients_of_sum(
    own: Floats32, table: Floats32, codes: Ints, upstream: Floats32
) -> tuple[Floats32, Floats32]:
    """The gradients of `sum_of_units` with respect to `own` and to `table`."""
    by_own, by_table, zero = np.zeros_like(own), np.zeros_like(table), np.float32(0)
    for start in range(0, own.shape[1], COLUMNS_AT_ONCE):
        for row in range(len(own)):
            mine, slope = (
                own[row, start : start + COLUMNS_AT_ONCE],
                upstream[row, start : start + COLUMNS_AT_ONCE],
            )
            to_own = by_own[row, start : start + COLUMNS_AT_ONCE]
            for code in codes[row]:
                if code >= 0:
                    other = table[code, start : start + COLUMNS_AT_ONCE]
                    to_table = by_table[code, start : start + COLUMNS_AT_ONCE]
                    for k in range(len(mine)):
                        passed = slope[k] * (np.float32(1) if mine[k] + other[k] > zero else zero)
                        to_own[k] += passed
                        to_table[k] += passed
    return by_own, by_table


@kernel
def codes_of_maxima(own: Floats32, table: Floats32, codes: Ints, weights: Floats32) -> Ints:
    """For each output and variable i, the code of the j ≠ i with the largest weights @ units.

    Here vectors are laid out [unit, variable]. A variable with no other gets -1.
    """
    width, n = len(weights), codes.shape[1]
    chosen = np.full(own.shape, -1, np.int32)
    units, outputs = np.empty((width, n), np.float32), np.empty((width, n), np.float32)
    for row in range(len(own)):
        best = np.full(width * n, -np.inf, np.float32)
        for j in range(n):
            code = codes[row, j]
            if code >= 0:
                _fill_units(own[row], table[code], units.reshape(width * n))
                np.dot(weights, units, outputs)
                outputs[:, j] = -np.inf
                _keep_larger(outputs.reshape(width * n), np.int32(code), best, chosen[row])
    return chosen


@helper
def _fill_units(mine: Floats32, other: Floats32, units: Floats32) -> None:
    for k in range(len(units)):
        units[k] = max(mine[k] + other[k], np.float32(0))


@helper
def _keep_larger(outputs: Floats32, code: np.int32, best: Floats32, winners: Ints) -> None:
    for k in range(len(best)):
        output, held, winner = outputs[k], best[k], winners[k]
        winners[k] = code if output > held else winner
        best[k] = output if output > held else held
