"""How many cells the tables of subsets have."""

import math

import numpy as np
from scipy import special


def largest_product(values: np.ndarray, size: int) -> int:
    return math.prod(np.sort(values)[::-1][:size].tolist())


def mean_product(values: np.ndarray, size: int) -> float:
    """The mean, over all subsets of this size, of the product of their values."""
    sums = np.ones(len(values) + 1)  # Elementary symmetric polynomials of each leading part.
    for _ in range(size):
        sums = np.append(0.0, np.cumsum(values * sums[:-1]))
    return float(sums[-1] / special.binom(len(values), size))
