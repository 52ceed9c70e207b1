"""The contingency tables of pairs of sources with a target, and what G averages in such tables."""

import math

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import bare_kernel, helper
from infolevels._kernels.hypergeometric import NEGLIGIBLE

# With a larger variance, the first term of a cell's series is within 1% of its whole sum.
LARGE_VARIANCE = 25


@bare_kernel
def count_pairs(codes: Ints, pairs: Ints, parts: Ints, counts: Ints, tables: Floats) -> None:
    """Add each pair's complete rows to `tables[pair, part, a, b, y]`. The target comes last."""
    target = codes[-1]
    for pair in range(len(pairs)):
        first, second = codes[pairs[pair, 0]], codes[pairs[pair, 1]]
        for row in range(len(counts)):
            if first[row] >= 0 and second[row] >= 0:
                tables[pair, parts[row], first[row], second[row], target[row]] += counts[row]


@bare_kernel
def mean_g(row_sums: Floats, column_sums: Floats, means: Floats) -> None:
    """Fill `means[table]` with the mean of G over all two-way tables with those margins."""
    for table in range(len(means)):
        total, means[table] = 0.0, 0.0
        for row in range(row_sums.shape[1]):
            total += row_sums[table, row]
        for row in range(row_sums.shape[1]):
            for column in range(column_sums.shape[1]):
                a, b = row_sums[table, row], column_sums[table, column]
                if 0 < a < total and 0 < b < total:
                    means[table] += 2 * _mean_term(a, b, total)


@helper
def _mean_term(a: float, b: float, n: float) -> float:
    """E[c ln(c / E[c])] for a hypergeometric count c, from the ratios of its probabilities."""
    mean = a * b / n
    variance = mean * (n - a) / n * (n - b) / (n - 1)
    if variance > LARGE_VARIANCE:
        return variance / (2 * mean)
    c, weight = float(math.floor(mean)), 1.0
    while c > max(0.0, a + b - n) and weight > NEGLIGIBLE:
        weight *= c * (n - a - b + c) / ((a - c + 1) * (b - c + 1))
        c -= 1
    total_weight, total = 0.0, 0.0
    while c <= min(a, b) and (c <= mean + 1 or weight > NEGLIGIBLE):
        total_weight += weight
        # The linear part has mean 0. Without it, large counts do not cancel.
        total += weight * ((c * math.log1p((c - mean) / mean) if c else 0.0) - (c - mean))
        c += 1
        weight *= (a - c + 1) * (b - c + 1) / (c * (n - a - b + c))
    return total / total_weight
