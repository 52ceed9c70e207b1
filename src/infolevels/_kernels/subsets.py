"""Numbering the subsets of one size, so that a range of numbers names a share of the work.

A subset's members are in ascending order, and the lowest changes fastest (colexicographic order):
01, 02, 12, 03, 13, 23. Its *rank* is its place in that order, from 0. A *run* is the consecutive
subsets that differ only in their lowest member, such as 03, 13, 23. `choose` is from `binomials`.
"""

import math

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._core.plain import plain_while_tiny

# Larger than any rank in use, and safe to add to itself.
_SATURATED = 2**61


def binomials(n: int, k: int) -> Ints:
    """`table[j, i]` is C(i, j) for i ≤ n and j ≤ k, or a huge number where that would overflow."""
    table = np.zeros((k + 1, n + 1), np.int64)
    table[0] = 1
    for j in range(1, k + 1):
        fits = np.cumsum(table[j - 1, :-1], dtype=np.float64) < _SATURATED
        table[j, 1:] = np.where(fits, np.cumsum(table[j - 1, :-1]), _SATURATED)
    return table


def some_subsets(n: int, size: int, n_subsets: int, rng: np.random.Generator) -> Ints:
    """All those of n variables or, if they are more, up to so many different ones at random."""
    if n_subsets >= math.comb(n, size):
        return subsets_at(np.arange(math.comb(n, size)), size, binomials(n, size))
    drawn = np.empty((n_subsets, size), np.int64)
    for at in range(size):  # Floyd's algorithm.
        pick = rng.integers(n - size + at + 1, size=n_subsets)
        is_taken = (drawn[:, :at] == pick[:, None]).any(axis=1)
        drawn[:, at] = np.where(is_taken, n - size + at, pick)
    return np.unique(np.sort(drawn), axis=0)


@kernel
def subset_at(rank: int, size: int, choose: Ints) -> Ints:
    members = np.empty(size, np.int64)
    set_subset(members, rank, choose)
    return members


@helper
def set_subset(members: Ints, rank: int, choose: Ints) -> None:
    """Fill `members` with the subset of this rank, which is Σ C(member, position + 1)."""
    for position in range(len(members) - 1, -1, -1):
        member, above = 0, choose.shape[1]
        while above - member > 1:  # Numba's own bisection takes far longer to compile.
            middle = (member + above) // 2
            member, above = (
                (middle, above) if choose[position + 1, middle] <= rank else (member, middle)
            )
        members[position] = member
        rank -= choose[position + 1, member]


@plain_while_tiny(lambda ranks, size, choose: len(ranks) * size * choose.shape[1].bit_length())
@kernel
def subsets_at(ranks: Ints, size: int, choose: Ints) -> Ints:
    subsets = np.empty((len(ranks), size), np.int64)
    for at in range(len(ranks)):
        set_subset(subsets[at], ranks[at], choose)
    return subsets


@helper
def advance(members: Ints) -> int:
    """Step to the next subset in place. Returns how many of the largest members stayed."""
    size = len(members)
    for position in range(size):
        if position == size - 1 or members[position] + 1 < members[position + 1]:
            members[position] += 1
            return size - 1 - position
        members[position] = position
    return 0


@helper
def run_length(members: Ints, n_variables: int) -> int:
    """The number of subsets in this one's run."""
    return int(members[1]) if len(members) > 1 else n_variables


@kernel
def place_runs(values: Floats, first_ranks: Ints, size: int, choose: Ints, by_rank: Floats) -> None:
    """Copy `values`, which lists whole runs from `first_ranks`, to their places in `by_rank`."""
    at, members = 0, np.empty(size, np.int64)
    for rank in first_ranks:
        set_subset(members, rank, choose)
        for offset in range(run_length(members, choose.shape[1] - 1)):
            by_rank[rank + offset] = values[at]
            at += 1
