"""Labels that other columns add up to, as the counts of moves give away who won a game."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from infolevels.inference.lower_order.design_matrix import DesignMatrix
from infolevels.inference.lower_order.near_copies import MAX_SHARE
from infolevels.inference.lower_order.ordered import least_squares
from infolevels.inference.lower_order.regression import ExponentialFamily


def is_identity(fit: ExponentialFamily, main_effects: Sequence[sparse.csc_array]) -> bool:
    """Whether a weighted sum of the main effects is a near-copy of the response, by cancelling.

    Like a copy, that would hide all else. Strong predictors, or many redundant ones, are another
    matter: there the shares of the variance that each explains alone add up to the whole, or more.
    """
    counts, values = fit.counts, fit.response.statistics[fit.response.states]
    total = np.sum(counts @ values**2)
    if len(main_effects) < 2 or np.sum(fit.residuals**2) >= MAX_SHARE * total:
        return False

    def explained(blocks: Sequence[sparse.csc_array]) -> float:
        design = DesignMatrix(sparse.hstack(blocks, "csr"), np.zeros(len(counts), np.intp), 1)
        return float(np.sum(counts @ least_squares(design, counts)(values) ** 2) / total)

    together = explained(main_effects)
    return together > 1 - MAX_SHARE and 2 * sum(explained([m]) for m in main_effects) < together
