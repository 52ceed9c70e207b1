"""How far to even a column: the one chance of a value that all its rows are brought down to.

Rows whose own chance is under that level stay too few. Their *shortfall*, as a share of the values
that are kept, is the most by which any probability can then be wrong.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from infolevels._core.arrays import Floats
from infolevels.data.dataset import MIN_ROWS
from infolevels.inference.gaps.presence import Presence

# From m values a probability has a standard error of up to 0.5 / √m. A bias of half of that leaves
# a 95% interval covering 92%, so the shortfall may be this over √m.
TOLERANCE = 0.25
# A small shortfall s is mended at the cost of over half a column only if WORTHWHILE / s² values
# remain: an interval's width, up to 2 / √m, is then no more than the bias removed. Without this the
# children in bfi.csv (s = 0.07) cost most of `education`. If it held for a large shortfall too, a
# logistic predictor in 300 rows (s = 0.26) would not be evened.
WORTHWHILE, LARGE_SHORTFALL = 4, 0.1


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
    # The number kept is random, so this is two standard deviations over the least that will do.
    return max(MIN_ROWS + 2 * MIN_ROWS**0.5, n_values ** (2 / 3))


def even_level(presence: Presence, n_values: float) -> Level:
    """The highest with a tolerable shortfall, among the rows that the `n_values` can stand for."""
    chances, weights = presence.chances, presence.weights
    # A row z deviations out moves a variance by (z² - 1) / m, and its standard error is √2 / √m.
    # Against a probability's 1 / m and 0.5 / √m, it counts as this many rows.
    leverages = ((presence.extremes - 1) / (2 * np.sqrt(2))).clip(1)
    # At under one in the whole table, a chance is none.
    within, level, fewest = weights * (chances * weights.sum() >= 1), None, 0.0
    while level is None and is_uneven(chances, within):
        mean = float(np.average(chances, weights=within))
        shortfall = within @ (mean - chances).clip(0) / (within @ chances)
        worthwhile = WORTHWHILE / shortfall**2 if shortfall < LARGE_SHORTFALL else 0
        fewest = min(n_values / 2, max(fewest_values(n_values), worthwhile))
        lowest = fewest / within.sum()
        if lowest >= mean or _excess(lowest, chances, within) > 0:
            within = within * (chances >= lowest)
        elif _excess(lowest, chances, within, leverages) > 0:
            level = lowest
        else:
            level = scipy.optimize.brentq(_excess, lowest, mean, (chances, within, leverages))
    return Level(level, fewest, float(1 - within.sum() / weights.sum()))


def _excess(level: float, chances: Floats, weights: Floats, leverages: Floats | float = 1) -> float:
    """How many more values the rows under `level` lack than is tolerated. It is convex."""
    lacking = weights @ (leverages * (level - chances).clip(0))
    return float(lacking - TOLERANCE * np.sqrt(level * weights.sum()))
