"""The identities between mean entropies, gains and local differences.

A *gain* of order k is the mutual information between two variables given k - 2 others or, with a
target, between one variable and the target given k - 1 others. Every summary of a profile is a
weighted sum of the mean gains. Orders run along the last axis, from 2, or from 1 with a target.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from infolevels._core.arrays import Floats


def first_order(has_target: bool) -> int:
    return 1 if has_target else 2


def local_differences(gains: Floats, n_variables: int, has_target: bool) -> Floats:
    """D_k = n / (k (k-1)) · Σ_(j≤k) (j-1) u_j. With a target the gains are the differences."""
    if has_target:
        return gains
    k = np.arange(2, gains.shape[-1] + 2)
    return n_variables / (k * (k - 1)) * np.cumsum((k - 1) * gains, axis=-1)


def gains_of_differences(differences: Floats, n_variables: int, has_target: bool) -> Floats:
    """The inverse of `local_differences`."""
    if has_target:
        return differences
    k = np.arange(2, differences.shape[-1] + 2)
    return np.diff(k * (k - 1) / n_variables * differences, axis=-1, prepend=0) / (k - 1)


def mean_entropies(gains: Floats, base: float, has_target: bool) -> Floats:
    """Mean entropies of subsets of size 0, 1, ..., or with a target, of the target given them.

    `base` is the mean entropy of a variable, or the entropy of the target.
    """
    zero = np.zeros((*gains.shape[:-1], 1))
    conditional = base - np.cumsum(np.concatenate([zero, gains], axis=-1), axis=-1)
    return conditional if has_target else np.cumsum(np.concatenate([zero, conditional], -1), -1)


def gains_of_entropies(entropies: Floats, has_target: bool) -> Floats:
    """The inverse of `mean_entropies`."""
    return -np.diff(entropies, 1 if has_target else 2, axis=-1)


def o_informations(gains: Floats, has_target: bool) -> Floats:
    """The mean O-information of the subsets of each size: Σ_(j≤k) (k - 2j + 2) u_j.

    With a target, it is what the target adds to theirs: k I_(k-1) - (k - 1) I_k, where I_k is the
    mean information in k sources.
    """
    first, summed = first_order(has_target), np.cumsum(gains, axis=-1)
    k = np.arange(first, gains.shape[-1] + first)
    if has_target:
        return summed - k * gains
    return (k + 2) * summed - 2 * np.cumsum(k * gains, axis=-1)


def gains_from_sums(sums: Sequence[Floats], of_empty_subset: float, has_target: bool) -> Floats:
    """Mean gains by [variable, order], from the summed entropy of each variable's subsets.

    `sums` are for sizes 1, 2 and so on. With a target, they are of its entropy given the subsets.
    """
    totals = np.array(sums)
    sizes, n_with_it = _subset_counts(totals.shape[1], len(totals))
    added = totals / n_with_it
    added[0] -= of_empty_subset
    added[1:] -= (totals[:-1].sum(axis=1, keepdims=True) / sizes[:-1] - totals[:-1]) / n_with_it[1:]
    return (-added if has_target else added[:-1] - added[1:]).T


@lru_cache(maxsize=8)
def _subset_counts(n_variables: int, top: int) -> tuple[Floats, Floats]:
    """As columns: the sizes from 1, and how many subsets of each hold a given variable."""
    counts = [[float(math.comb(n_variables - 1, below))] for below in range(top)]
    return np.arange(1.0, top + 1)[:, None], np.array(counts)
