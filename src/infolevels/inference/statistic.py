"""What gets resampled."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import Runner
from infolevels.data.rows import Rows

# Values by [twin, part, quantity]. Twins use independent samples of subsets, if they sample any,
# and a quantity is the mean of its parts.
Sketch: TypeAlias = Callable[[Rows], Floats]


@dataclass(frozen=True)
class Statistic:
    """Some quantities, and a *sketch* of them from few enough subsets to repeat many times."""

    values: Floats
    sizes: Ints  # how many columns each involves at once
    sketch: Callable[[np.random.Generator], Sketch]  # picks the subsets
    seconds: float  # for one sketch
    # Computes `values` for another table. None if a sketch does just that, or if it is too slow.
    in_full: Callable[[Rows, Runner], Floats] | None = None
