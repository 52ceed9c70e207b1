"""Gaussian entropies and gains from a covariance matrix, by Schur complements.

Conditioning on one more variable is one rank-one update, which divides by that variable's variance
given the earlier ones. A variance that is lost to rounding makes all that depends on it NaN.
"""

import math

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._kernels.logs import MIN_VARIANCE, half_log
from infolevels._kernels.pair_minors import PADDING, add_pairs

u64 = np.uint64

# The pairs of fewer variables are quicker to walk through than to take at once.
MIN_PAIRED = 4


@kernel
def sum_log_minors(
    covariance: Floats, first: int, subtree: Ints, pairs: Floats | None, start: int, stop: int
) -> Floats:
    """By [size, variable], half the log-determinants of its subsets that rank in [start, stop).

    If `first` is 1, index 0 is the target, and the score is half the log of its variance given the
    subset. Subsets are walked depth first, adding ever lower variables. `subtree[r, v]` counts a
    subset that ends in variable v together with its extensions by at most r more.

    Given scratch space for `pairs`, and an order above 2, `pair_minors` takes the last two levels.
    """
    max_order, width = len(subtree), len(covariance)
    # By depth. They are lower triangles, but for those that `add_pairs` reads.
    conditional = np.empty((max_order, width, width + PADDING), np.float64)
    if pairs is not None:
        conditional[max_order - 3] = 0.0
    for i in range(u64(width)):
        for j in range(i + u64(1) if pairs is None else u64(width)):
            conditional[0, i, j] = covariance[i, j]
    scores, members = np.zeros(max_order + 1, np.float64), np.zeros(max_order + 1, np.int64)
    # A variable's sum is what the totals gain between entering its subtree and leaving it.
    totals, sums = (
        np.zeros(max_order + 1, np.float64),
        np.zeros((max_order + 1, width - first), np.float64),
    )

    depth, member, to_skip, n_left = 0, 0, start, stop - start
    while True:
        while to_skip >= subtree[max_order - 1 - depth, member]:
            to_skip -= subtree[max_order - 1 - depth, member]
            member += 1
        end = member
        can_pair = depth + 2 == max_order and members[depth] >= MIN_PAIRED and not to_skip
        if pairs is not None and can_pair:
            # As many members as the chunk holds with all their pairs, less those done before.
            end, n_left = members[depth], n_left + member * (member + 1) // 2
            while end * (end + 1) // 2 > n_left:
                end -= 1
            n_left -= end * (end + 1) // 2
            for n_members, sign in ((end, 1.0), (member, -1.0)):
                if n_members and end > member:
                    singles, doubles = add_pairs(
                        conditional[depth - 1], members[depth] + first, first, n_members,
                        scores[depth], sign, pairs, sums, depth,
                    )  # fmt: skip
                    totals[depth + 1] += singles
                    totals[depth + 2] += doubles
        if end == member:
            index = u64(member + first)
            variance = conditional[depth, index, index]
            if first:
                explained = (
                    conditional[depth, index, 0] ** 2 / variance
                    if variance > MIN_VARIANCE
                    else np.nan
                )
                score = half_log(conditional[depth, 0, 0] - explained)
            else:
                score = scores[depth] + half_log(variance)
            if to_skip:  # An ancestor of the first subset, which an earlier chunk has scored.
                to_skip -= 1
            else:
                totals[depth + 1] += score
                sums[depth + 1, member] += score
                n_left -= 1

            if member > 0 and depth + 1 < max_order and n_left:
                is_paired = pairs is not None and depth + 3 == max_order and member >= MIN_PAIRED
                if not is_paired or to_skip or n_left < member * (member + 1) // 2:
                    condition(conditional, depth, member + first, first, depth + 2 == max_order)
                if pairs is not None:
                    for i in range(u64(member + first if depth + 4 == max_order else 0)):
                        for j in range(i):
                            conditional[u64(depth + 1), j, i] = conditional[u64(depth + 1), i, j]
                depth += 1
                scores[depth], members[depth] = score, member
                for size in range(depth + 1, min(depth + member, max_order) + 1):
                    sums[size, member] -= totals[size]
                member = 0
                continue
        member = max(end, member + 1)
        while depth > 0 and (member == members[depth] or not n_left):
            member = members[depth]
            for size in range(depth + 1, min(depth + member, max_order) + 1):
                sums[size, member] += totals[size]
            depth, member = depth - 1, member + 1
        if not n_left:
            return sums


@helper
def condition(conditional: Floats, depth: int, index: int, first: int, is_last: bool) -> None:
    """Put at the next depth the covariance of the variables below `index`, given it too.

    If that depth `is_last`, only the variances and the covariances with the target are needed.
    """
    here, below = u64(depth), u64(depth + 1)
    inverse = (
        1 / conditional[here, index, index]
        if conditional[here, index, index] > MIN_VARIANCE
        else np.nan
    )
    for i in range(u64(index)):
        slope = conditional[here, index, i] * inverse
        for j in range(u64(first) if is_last else i):
            conditional[below, i, j] = conditional[here, i, j] - slope * conditional[here, index, j]
        conditional[below, i, i] = conditional[here, i, i] - slope * conditional[here, index, i]


@helper
def _eliminate(matrix: Floats, n_steps: int, gains: Floats) -> None:
    """Condition index 0 on indices 1 to `n_steps` in turn, in place, and record each gain."""
    for step in range(1, n_steps + 1):
        variance, before = matrix[step, step], matrix[0, 0]
        inverse = 1 / variance if variance > MIN_VARIANCE else np.nan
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
    """As `chain_gains`, from `values[row, variable]`. Each gain uses its own complete rows.

    Also returns how many those are.
    """
    length = chains.shape[1]
    gains = np.empty((len(chains), length - 1), np.float64)
    n_rows = np.empty((len(chains), length - 1), np.float64)
    matrix, scratch, point = np.empty((length, length)), np.empty(length), np.ones(length + 1)
    for chain in range(len(chains)):
        # By how far along the chain a row is complete: sums of products of (1, values).
        products = np.zeros((length + 1, length + 1, length + 1), np.float64)
        for row in range(len(values)):
            reach = 0
            while reach < length and not math.isnan(values[row, chains[chain, reach]]):
                point[reach + 1] = values[row, chains[chain, reach]]
                reach += 1
            for i in range(u64(reach + 1)):
                weighted = counts[row] * point[i]
                for j in range(i + u64(1)):
                    products[u64(reach), i, j] += weighted * point[j]
        summed = products[length]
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
                    summed[i, j] += products[step, i, j]
    return gains, n_rows
