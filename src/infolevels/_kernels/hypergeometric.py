"""The information that two hierarchies share by chance, when their elements are matched at random.

A *block* is the set of elements under one node. The overlap of two random blocks is hypergeometric.
HMI is the hierarchical mutual information, and `logs[k]` is ln k.
"""

import math

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._core.plain import plain_while_tiny

# Overlaps this much less likely than the likeliest change no digit of the result.
NEGLIGIBLE = 1e-18


@helper
def expected_overlap_term(a: int, b: int, n: int, logs: Floats) -> float:
    """E[c ln(c / E[c])] for the overlap c of random subsets of `a` and `b` among `n` elements.

    Probabilities are built outward from the mode by their ratios, so no factorial is needed.
    """
    log_mean = math.log(a * b / n)
    mode = (a + 1) * (b + 1) // (n + 2)
    total_weight, total = 1.0, mode * (logs[mode] - log_mean)
    weight = 1.0
    for c in range(mode + 1, min(a, b) + 1):
        weight *= (a - c + 1) * (b - c + 1) / (c * (n - a - b + c))
        total_weight += weight
        total += weight * c * (logs[c] - log_mean)
        if weight < NEGLIGIBLE:
            break
    weight = 1.0
    for c in range(mode - 1, max(0, a + b - n) - 1, -1):
        weight *= (c + 1) * (n - a - b + c + 1) / ((a - c) * (b - c))
        total_weight += weight
        total += weight * c * (logs[c] - log_mean)
        if weight < NEGLIGIBLE:
            break
    return total / total_weight


def overlap_steps(a: Ints, b: Ints, logs: Floats) -> float:
    """Roughly, for a term between each two rows. It counts n too, so products fit in 32 bits."""
    return len(logs) + len(a) * len(b) * math.sqrt(len(logs))


@plain_while_tiny(lambda changes, other, _, logs: overlap_steps(changes, other, logs))
@kernel
def expected_terms(changes: Ints, other: Ints, other_bounds: Ints, logs: Floats) -> Floats:
    """For each change of one tree, n times its part of the expected HMI.

    A *change* is a row (level, size, number): that level makes so many blocks of that size, or if
    negative, splits them. The other tree's changes at level l start at `other_bounds[l]`.
    """
    n = len(logs) - 1
    terms = np.zeros(len(changes), np.float64)
    for row in range(len(changes)):
        level, size, number = changes[row, 0], changes[row, 1], changes[row, 2]
        for at in range(other_bounds[level], other_bounds[level + 1]):
            terms[row] += number * other[at, 2] * expected_overlap_term(size, other[at, 1], n, logs)
    return terms
