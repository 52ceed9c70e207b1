"""NID's pooling over pairs of discrete variables, without building the tensor of pairs.

`own[row]` and `table[code]` hold a vector for every variable, end to end. `codes[row, j]` is the
table's row for variable j's state, or -1 for a gap.
"""

import numpy as np
from numpy.typing import NDArray

from infolevels._core.arrays import Ints
from infolevels._core.jit import helper, kernel

Singles = NDArray[np.float32]

# This much of each of the table's rows stays in the cache while all the batch's rows use it.
TILE = 256


@kernel
def sum_of_units(own: Singles, table: Singles, codes: Ints) -> Singles:
    """Σ_j relu(own + table[codes[j]]), for each row."""
    sums, zero = np.zeros_like(own), np.float32(0)
    for start in range(0, own.shape[1], TILE):
        for row in range(len(own)):
            mine, total = own[row, start : start + TILE], sums[row, start : start + TILE]
            for code in codes[row]:
                if code >= 0:
                    other = table[code, start : start + TILE]
                    for k in range(len(mine)):
                        unit = mine[k] + other[k]
                        total[k] += unit if unit > zero else zero
    return sums


@kernel
def gradients_of_sum(
    own: Singles, table: Singles, codes: Ints, upstream: Singles
) -> tuple[Singles, Singles]:
    """With respect to `own` and to `table`."""
    by_own, by_table, zero = np.zeros_like(own), np.zeros_like(table), np.float32(0)
    for start in range(0, own.shape[1], TILE):
        for row in range(len(own)):
            mine, slope = own[row, start : start + TILE], upstream[row, start : start + TILE]
            to_own = by_own[row, start : start + TILE]
            for code in codes[row]:
                if code >= 0:
                    other = table[code, start : start + TILE]
                    to_table = by_table[code, start : start + TILE]
                    for k in range(len(mine)):
                        passed = slope[k] * (np.float32(1) if mine[k] + other[k] > zero else zero)
                        to_own[k] += passed
                        to_table[k] += passed
    return by_own, by_table


@kernel
def codes_of_maxima(own: Singles, table: Singles, codes: Ints, weights: Singles) -> Ints:
    """For each output and variable i, the code of the j ≠ i with the largest weights @ units.

    Here vectors run [unit, variable]. A variable with no other gets -1.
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
def _fill_units(mine: Singles, other: Singles, units: Singles) -> None:
    for k in range(len(units)):
        units[k] = max(mine[k] + other[k], np.float32(0))


@helper
def _keep_larger(outputs: Singles, code: np.int32, best: Singles, winners: Ints) -> None:
    for k in range(len(best)):
        output, held, winner = outputs[k], best[k], winners[k]
        winners[k] = code if output > held else winner
        best[k] = output if output > held else held
