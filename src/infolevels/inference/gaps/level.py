"""How far to even a column: the one chance of a value that all its rows are brought down to.

Rows whose own chance is under that level stay too few. Their *shortfall*, as a share of the values
that are kept, is the most by which any probability can then be wrong.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from infolevels._core.arrays import Floats
from infolevels.data.dataset import MIN_ROWS

# From m values a probability has a standard error of up to 0.5 / √m. A bias of half of that leaves
# a 95% interval covering 92%, so the shortfall may be this over √m.
TOLERANCE = 0.25
# To mend a shortfall of s at the cost of most of a column, this over s² values must remain: the
# interval's width, up to 2 / √m, is then about the bias that was removed. Under 2, the children in
# bfi.csv cost most of `education`. Over 4, a logistic predictor in 300 rows is often not evened.
WORTHWHILE = 3


@dataclass(frozen=True)
class Level:
    chance: float | None  # None if nothing is to be hidden.
    fewest_values: float  # that hiding must leave
    share_beyond_reach: float  # of the rows, which have too few values to stand for them


def is_uneven(chances: Floats, weights: Floats) -> bool:
    """Whether the values as they are fall short by more than is tolerated."""
    return bool(weights.any()) and _excess(np.average(chances, None, weights), chances, weights) > 0


def fewest_values(n_values: float) -> float:
    """A column keeps at least this many, so that standard errors grow at most as n^(1/6).

    A skip pattern with a few stray answers would otherwise cost nearly all of it.
    """
    return max(MIN_ROWS, n_values ** (2 / 3))


def even_level(chances: Floats, weights: Floats, n_values: float) -> Level:
    """The highest with a tolerable shortfall, among the rows that the `n_values` can stand for."""
    # At under one in the whole table, a chance is none.
    within, level, fewest = weights * (chances * weights.sum() >= 1), None, 0.0
    while level is None and is_uneven(chances, within):
        mean = float(np.average(chances, weights=within))
        shortfall = within @ (mean - chances).clip(0) / (within @ chances)
        fewest = min(n_values / 2, max(fewest_values(n_values), WORTHWHILE / shortfall**2))
        lowest = fewest / within.sum()
        if lowest < mean and _excess(lowest, chances, within) <= 0:
            level = optimize.brentq(_excess, lowest, mean, (chances, within))
        else:
            within = within * (chances >= lowest)
    return Level(level, fewest, float(1 - within.sum() / weights.sum()))


def _excess(level: float, chances: Floats, weights: Floats) -> float:
    """How many more values the rows under `level` lack than is tolerated. It is convex."""
    return float(weights @ (level - chances).clip(0) - TOLERANCE * np.sqrt(level * weights.sum()))
