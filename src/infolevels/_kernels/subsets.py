"""Subsets in colexicographic order: ascending members, the first of which changes fastest."""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import kernel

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


@kernel
def subset_at(rank: int, size: int, choose: Ints) -> Ints:
    """The subset with this rank, which is Σ C(member, position + 1)."""
    members = np.empty(size, np.int64)
    for position in range(size - 1, -1, -1):
        member = np.searchsorted(choose[position + 1], rank, side="right") - 1
        members[position] = member
        rank -= choose[position + 1, member]
    return members


@kernel
def subsets_at(ranks: Ints, size: int, choose: Ints) -> Ints:
    subsets = np.empty((len(ranks), size), np.int64)
    for at in range(len(ranks)):
        for position, member in enumerate(subset_at(ranks[at], size, choose)):
            subsets[at, position] = member
    return subsets


@kernel
def advance(members: Ints) -> int:
    """Step to the next subset in place. Returns how many of the largest members stayed."""
    size = len(members)
    for position in range(size):
        if position == size - 1 or members[position] + 1 < members[position + 1]:
            members[position] += 1
            return size - 1 - position
        members[position] = position
    return 0


@kernel
def run_length(members: Ints, n_variables: int) -> int:
    """How many subsets differ from this one at most in their lowest member."""
    return int(members[1]) if len(members) > 1 else n_variables


@kernel
def place_runs(values: Floats, first_ranks: Ints, size: int, choose: Ints, by_rank: Floats) -> None:
    at = 0
    for rank in first_ranks:
        for offset in range(run_length(subset_at(rank, size, choose), choose.shape[1] - 1)):
            by_rank[rank + offset] = values[at]
            at += 1
