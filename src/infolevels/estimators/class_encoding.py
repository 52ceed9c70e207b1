"""Which targets the Gaussian estimators take as classes, and normal scores within classes."""

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels.data.binning import runs_from_start
from infolevels.data.columns import GAP, Column
from infolevels.data.dataset import Dataset
from infolevels.data.scores import ranks
from infolevels.estimators.smooth_terms import ROWS_PER_COLUMN

# Well separated classes move apart slowly. By then a round adds under 0.1% to the information.
WARPING_ROUNDS = 15
# The mixture's quantiles are read from a grid this many standard deviations about each class.
GRID = np.linspace(-5, 5, 41)
MAX_GRID_POINTS = 400
# How often a quantity is taken for classes, which costs precision only; and a limit on work.
FALSE_ALARM_RATE, MAX_TESTED_COLUMNS = 1e-3, 64


def has_class_target(dataset: Dataset) -> bool:
    """Numbers are classes unless they are measurements, or ordered and the sources follow them."""
    if (target := dataset.target) is None or dataset.target_parts or target.looks_continuous:
        return False
    if not target.is_ordered:
        return True
    if dataset.total < ROWS_PER_COLUMN * target.n_states:
        return False
    return (target.is_measurement and runs_from_start(target)) or _lacks_fit(dataset, target)


def _lacks_fit(dataset: Dataset, target: Column) -> bool:
    """Whether the sources' mean ranks at each value stray from a line in the target's."""
    sources = dataset.columns[:: -(-len(dataset.columns) // MAX_TESTED_COLUMNS)]
    p_values, own = [], _ranks_of_rows(target, dataset.counts)
    for column in sources:
        weights = dataset.counts * (column.codes != GAP)
        values, sizes = _ranks_of_rows(column, dataset.counts), np.bincount(target.codes, weights)
        means = np.bincount(target.codes, weights * values) / sizes.clip(1)
        within = weights @ (values - means[target.codes]) ** 2
        n_values, n_rows = np.count_nonzero(sizes), sizes.sum()
        if 2 < n_values < n_rows and within > 0:
            line = np.polyval(np.polyfit(own, values, 1, w=np.sqrt(weights)), own)
            ratio = weights @ (means[target.codes] - line) ** 2 / within
            freedoms = n_values - 2, n_rows - n_values
            p_values.append(special.fdtrc(*freedoms, ratio * freedoms[1] / freedoms[0]))
    return any(p_value < FALSE_ALARM_RATE / len(p_values) for p_value in p_values)


def _ranks_of_rows(column: Column, counts: Ints) -> Floats:
    """As normal scores, in which tied rows share their middle quantile."""
    order = ranks(column).clip(0)
    masses = np.bincount(order, counts * (column.codes != GAP))
    return special.ndtri(((np.cumsum(masses) - masses / 2) / masses.sum()).clip(1e-9))[order]


def mixture_scores(scores: Floats, classes: Ints) -> Floats:
    """Normal scores, moved to the same quantiles of a mixture with one Gaussian for each class.

    A mixture is not Gaussian, so its normal scores bend the classes, and lose up to a tenth of the
    information. Fitting the mixture and moving the scores in turn straightens them.
    """
    classes = np.unique(classes, return_inverse=True)[1]
    values, sizes = scores, np.bincount(classes)
    if not 1 < len(sizes) < len(scores):
        return scores
    for _ in range(WARPING_ROUNDS):
        means = np.bincount(classes, values) / sizes
        squares = np.bincount(classes, (values - means[classes]) ** 2)
        # One more row of the pooled variance keeps a class of one or two from having none.
        spreads = np.sqrt((squares + squares.sum() / len(values)) / (sizes + 1))
        grid = np.sort(means[:, None] + spreads[:, None] * GRID, axis=None)
        grid = grid[:: 1 + len(grid) // MAX_GRID_POINTS]
        below = special.ndtr((grid[:, None] - means) / spreads) @ (sizes / len(values))
        values = np.interp(scores, special.ndtri(below.clip(1e-12, 1 - 1e-12)), grid)
        values = (values - values.mean()) / values.std()
    return values
