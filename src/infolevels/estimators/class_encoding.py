"""Which targets the Gaussian estimators take as classes, and normal scores within classes."""

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels.data.binning import runs_from_start
from infolevels.data.dataset import Dataset
from infolevels.estimators.smooth_terms import ROWS_PER_COLUMN

# Well separated classes move apart slowly. By then a round adds under 0.1% to the information.
WARPING_ROUNDS = 15
# The mixture's quantiles are read from a grid this many standard deviations about each class.
GRID = np.linspace(-5, 5, 41)
MAX_GRID_POINTS = 400


def has_class_target(dataset: Dataset) -> bool:
    """Numbers are classes unless they are measurements or counts, whose order means something."""
    if (target := dataset.target) is None or dataset.target_parts:
        return False
    if target.looks_continuous or target.holds_counts:
        return False
    if not target.is_measurement:
        return True
    return runs_from_start(target) and dataset.total >= ROWS_PER_COLUMN * target.n_states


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
