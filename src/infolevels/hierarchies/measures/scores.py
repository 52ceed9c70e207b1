"""The measures that follow from the HMI, its chance level and the two entropies."""

import math
from collections.abc import Callable

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.options import choose

Mean = Callable[[float, float], float]

_MEANS: dict[str, Mean] = {
    "arithmetic": lambda x, y: (x + y) / 2,
    "geometric": lambda x, y: math.sqrt(x * y),
    "max": max,
    "min": min,
}
# A denominator smaller than this is the rounding error of one that is 0.
_ROUNDING_NATS = 1e-12


def choose_mean(name: str) -> Mean:
    return choose("mean", name, _MEANS)


def hvi(hmi: Floats | float, entropy_sum: Floats | float, n_elements: int) -> Floats:
    """H(a) + H(b) - 2 I, in nats, and exactly 0 for hierarchies that agree.

    Hierarchies that differ are at least 2 / n bits apart, or a quarter of that when one of the four
    offsets by size tells them apart. So a value below 0.1 / n nats is rounding error.
    """
    difference = np.asarray(entropy_sum - 2 * hmi)
    return np.where(difference < 0.1 / n_elements, 0.0, difference)


def ahmi(hmi: float, ehmi: float, mean_entropy: float) -> float:
    """The share reached of the agreement that is possible beyond chance; 0 if none is possible."""
    possible = mean_entropy - ehmi
    return 0.0 if possible < _ROUNDING_NATS else min(1.0, (hmi - ehmi) / possible)


def distance(hvi: float, n_elements: int) -> float:
    """The paper's d_n, its Eq. 15."""
    return -math.expm1(-n_elements * math.log(2) / 2 * hvi)
