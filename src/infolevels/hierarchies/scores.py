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


def variation(hmi: Floats | float, entropies: Floats | float, n: int) -> Floats:
    """The HVI, given the sum of the two entropies.

    Different hierarchies are at least 2 / n bits apart in some variant, so less than a tenth of
    1 / n nats is rounding, and identical ones get exactly 0.
    """
    difference = np.asarray(entropies - 2 * hmi)
    return np.where(difference < 0.1 / n, 0.0, difference)


def rescaled(hmi: float, chance: float, ceiling: float, *, identical: bool) -> float:
    """The NHMI if `chance` is 0, and otherwise the AHMI."""
    if identical:
        return 1.0
    room = ceiling - chance
    return 0.0 if room < _ROUNDING_NATS else min(1.0, (hmi - chance) / room)


def distance(hvi: float, n: int) -> float:
    """The paper's d_n."""
    return -math.expm1(-n * math.log(2) / 2 * hvi)
