"""Every summary of a profile is a weighted sum of its mean conditional mutual informations.

Those *gains* run along the last axis, from order 2, or from order 1 with a target.
"""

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


def gains_by_variable(with_it: Floats, without_it: Floats, has_target: bool) -> Floats:
    """Each variable's gains, from the mean entropies of the subsets that do and do not hold it.

    `with_it` has sizes 1 to K along the last axis, and `without_it` sizes 0 to K - 1.
    """
    added = with_it - without_it
    return -added if has_target else -np.diff(added, axis=-1)
