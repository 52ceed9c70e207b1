"""Gaussian entropies and gains from a covariance matrix, by Schur complements.

Conditioning on one more variable is one rank-one update, and its pivot is that variable's variance
given the others so far. A pivot lost to rounding makes everything that depends on it NaN.
"""

import math

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel

u64 = np.uint64

# Variables have variance near 1. What is left of it below this is rounding.
MIN_PIVOT = 1e-11


@helper
def half_log(variance: float) -> float:
    return 0.5 * math.log(variance) if variance > MIN_PIVOT else np.nan


@kernel
def sum_log_minors(covariance: Floats, first: int, subtree: Ints, start: int, stop: int) -> Floats:
    """By [size, variable], half the log-determinants of its subsets that rank in [start, stop).

    If `first` is 1, index 0 is the target, and the score is half the log of its variance given the
    subset. Subsets are walked depth first, adding ever lower variables. `subtree[r, v]` counts a
    subset that ends in variable v together with its extensions by at most r more.
    """
    top, width = len(subtree), len(covariance)
    levels = np.empty((top, width, width), np.float64)  # Lower triangles only.
    for i in range(width):
        for j in range(i + 1):
            levels[0, i, j] = covariance[i, j]
    scores, members = np.zeros(top + 1, np.float64), np.zeros(top + 1, np.int64)
    # A variable's sum is what the totals gain between entering its subtree and leaving it.
    totals, sums = np.zeros(top + 1, np.float64), np.zeros((top + 1, width - first), np.float64)

    depth, member, to_skip, n_left = 0, 0, start, stop - start
    while True:
        while to_skip >= subtree[top - 1 - depth, member]:
            to_skip -= subtree[top - 1 - depth, member]
            member += 1
        index = u64(member + first)
        pivot = levels[depth, index, index]
        if first:
            explained = levels[depth, index, 0] ** 2 / pivot if pivot > MIN_PIVOT else np.nan
            score = half_log(levels[depth, 0, 0] - explained)
        else:
            score = scores[depth] + half_log(pivot)
        if to_skip:  # An ancestor of the first subset, which an earlier chunk has scored.
            to_skip -= 1
        else:
            totals[depth + 1] += score
            sums[depth + 1, member] += score
            n_left -= 1

        if member > 0 and depth + 1 < top and n_left:
            condition(levels, depth, member + first, first, depth + 2 == top)
            depth += 1
            scores[depth], members[depth] = score, member
            for size in range(depth + 1, min(depth + member, top) + 1):
                sums[size, member] -= totals[size]
            member = 0
            continue
        member += 1
        while depth > 0 and (member == members[depth] or not n_left):
            member = members[depth]
            for size in range(depth + 1, min(depth + member, top) + 1):
                sums[size, member] += totals[size]
            depth, member = depth - 1, member + 1
        if not n_left:
            return sums


@helper
def condition(levels: Floats, depth: int, index: int, first: int, for_leaves: bool) -> None:
    """Condition the variables below `index` on it. Leaves need the diagonal and the target only."""
    here, below = u64(depth), u64(depth + 1)
    inverse = 1 / levels[here, index, index] if levels[here, index, index] > MIN_PIVOT else np.nan
    for i in range(u64(index)):
        slope = levels[here, index, i] * inverse
        for j in range(u64(first) if for_leaves else i):
            levels[below, i, j] = levels[here, i, j] - slope * levels[here, index, j]
        levels[below, i, i] = levels[here, i, i] - slope * levels[here, index, i]


@helper
def _eliminate(matrix: Floats, n_steps: int, gains: Floats) -> None:
    """Condition index 0 on indices 1 to `n_steps` in turn, in place, and record each gain."""
    for step in range(1, n_steps + 1):
        pivot, before = matrix[step, step], matrix[0, 0]
        inverse = 1 / pivot if pivot > MIN_PIVOT else np.nan
        matrix[0, 0] -= matrix[step, 0] ** 2 * inverse
        for i in range(u64(step + 1), u64(n_steps + 1)):
            slope = matrix[i, step] * inverse
            matrix[i, 0] -= slope * matrix[step, 0]
            for j in range(u64(step + 1), i + u64(1)):
                matrix[i, j] -= slope * matrix[j, step]
        gains[step - 1] = half_log(before) - half_log(matrix[0, 0])


@kernel
def chain_gains(covariance: Floats, chains: Ints) -> Floats:
    """Along each chain, the gain of each variable about the first, given those between them."""
    length = chains.shape[1]
    gains, matrix = np.empty((len(chains), length - 1), np.float64), np.empty((length, length))
    for chain in range(len(chains)):
        for i in range(length):
            for j in range(i + 1):
                matrix[i, j] = covariance[chains[chain, i], chains[chain, j]]
        _eliminate(matrix, length - 1, gains[chain])
    return gains


@kernel
def chain_gains_with_gaps(values: Floats, counts: Ints, chains: Ints) -> tuple[Floats, Floats]:
    """The same from `values[row, variable]`, each step on its own complete rows, and how many."""
    length = chains.shape[1]
    gains = np.empty((len(chains), length - 1), np.float64)
    n_rows = np.empty((len(chains), length - 1), np.float64)
    matrix, scratch, point = np.empty((length, length)), np.empty(length), np.ones(length + 1)
    for chain in range(len(chains)):
        # By how far along the chain a row is complete: moments of (1, values), lower triangle.
        moments = np.zeros((length + 1, length + 1, length + 1), np.float64)
        for row in range(len(values)):
            reach = 0
            while reach < length and not math.isnan(values[row, chains[chain, reach]]):
                point[reach + 1] = values[row, chains[chain, reach]]
                reach += 1
            for i in range(u64(reach + 1)):
                weighted = counts[row] * point[i]
                for j in range(i + u64(1)):
                    moments[u64(reach), i, j] += weighted * point[j]
        summed = moments[length]
        for step in range(length - 1, 0, -1):
            total = summed[0, 0]
            for i in range(step + 1):
                for j in range(i + 1):
                    centring = summed[i + 1, 0] * summed[j + 1, 0] / total
                    matrix[i, j] = (summed[i + 1, j + 1] - centring) / total
            _eliminate(matrix, step, scratch)
            gains[chain, step - 1], n_rows[chain, step - 1] = scratch[step - 1], total
            for i in range(step + 1):
                for j in range(i + 1):
                    summed[i, j] += moments[step, i, j]
    return gains, n_rows
