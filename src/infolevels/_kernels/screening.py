"""Upper bounds on the scores of subsets, from entropies already counted.

A search then needs the tables of only those that may reach its *floor*, the least score that it
still keeps. `scores` defines the kinds of score, and `subsets` defines runs.
"""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._kernels.scores import CONNECTED, GAIN, INFORMATION, SIZE_OF_SUM, SUM
from infolevels._kernels.subsets import run_length, set_subset

u64 = np.uint64


@helper
def _rank_without(members: Ints, one: int, other: int, choose: Ints) -> int:
    rank, place = 0, 0
    for position in range(len(members)):
        if position != one and position != other:
            place += 1
            rank += choose[u64(place), u64(members[position])]
    return rank


@kernel
def screen(
    entropies: Floats, first_ranks: Ints, size: int, smaller: Floats, first_of_size: Ints,
    choose: Ints, has_target: bool, kind: int, weights: Floats, floor: float,
) -> tuple[Ints, Floats]:  # fmt: skip
    """The ranks and upper bounds of the subsets whose scores may reach `floor`.

    `entropies` lists runs of subsets, from `first_ranks`. `smaller` has those of all smaller
    subsets, by size and rank. With a target, every entropy is the target's given the subset.
    """
    n_variables, n_kept, at = choose.shape[1] - 1, 0, u64(0)
    ranks, kept = np.empty(len(entropies), np.int64), np.empty(len(entropies), np.float64)
    bounds, is_sum = np.empty(n_variables, np.float64), kind in (SUM, SIZE_OF_SUM)
    one_less, two_less = first_of_size[size - 1], first_of_size[max(size - 2, 0)]
    members = np.empty(size, np.int64)
    for first_rank in first_ranks:
        set_subset(members, first_rank, choose)
        length = u64(run_length(members, n_variables))
        for last in range(length):
            joint = entropies[at + last]
            bounds[last] = weights[0] * joint if is_sum else np.inf
            if kind == INFORMATION:
                bounds[last] = smaller[0] - joint
        for one in range(0 if kind == INFORMATION else size):
            # Along a run, a smaller subset's rank rises too if it keeps the lowest member.
            without, rises = u64(one_less + _rank_without(members, one, one, choose)), u64(one > 0)
            if has_target:
                for last in range(length):
                    gain = smaller[without + rises * last] - entropies[at + last]
                    bounds[last] = min(bounds[last], gain)
            elif kind == CONNECTED:
                for other in range(one):
                    second = u64(one_less + _rank_without(members, other, other, choose))
                    context = u64(two_less + _rank_without(members, one, other, choose))
                    both_rise = u64(other > 0)
                    for last in range(length):
                        gain = smaller[without + last] + smaller[second + both_rise * last]
                        gain -= entropies[at + last] + smaller[context + both_rise * last]
                        bounds[last] = min(bounds[last], gain)
            else:
                for last in range(length):
                    rest = smaller[without + rises * last]
                    alone = smaller[u64(1) + (u64(members[one]) if one else last)]
                    if kind == GAIN:
                        bounds[last] = min(bounds[last], alone + rest - entropies[at + last])
                    else:
                        bounds[last] += weights[1] * rest + weights[2] * alone
        for last in range(length):
            bound = abs(bounds[last]) if kind == SIZE_OF_SUM else bounds[last]
            if bound >= floor:
                ranks[n_kept], kept[n_kept] = first_rank + np.int64(last), bound
                n_kept += 1
        at += length
    return ranks[:n_kept], kept[:n_kept]
