"""Score tests of further terms in a regression, with the regression's own terms projected out.

The variance among the units holds whatever else depends on what. But it is too small where a rare
event happens to be absent, which shows in the rows' squared scores falling short of the model's
variance. So it is raised by any such shortfall, and is never taken to be under the model's.
"""

from itertools import pairwise

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats
from infolevels.inference.lower_order.regression import Regression
from infolevels.inference.units import Units

TINY = 1e-300


def held_out_scores(regression: Regression, predictions: np.ndarray, units: Units) -> Floats:
    """By unit: the score of what the other half predicts, its variance, and the rows' squares."""
    if not predictions.any():
        return np.zeros((3, units.n_units))
    terms, variances = regression.projected(predictions)
    scores = np.einsum("ra,ra->r", terms, regression.residuals)
    parts = scores * unspent_share(regression, units) ** 0.5, variances, scores**2
    return np.array([np.bincount(units.labels, part, units.n_units) for part in parts])


def held_out_p_value(held_out: Floats, units: Units) -> float:
    """Whether the predictions agree with the residuals. Any number of cells may be behind them.

    Given one half, the other's score is a plain sum, and gets a t-test. The two are nearly the same
    evidence, so their z-scores are averaged.
    """
    z_scores = []
    for first, stop in pairwise([0, units.n_units // 2, units.n_units]):
        scores, variances, squares = held_out[:, first:stop]
        replicates, total = units.replicates(scores, first), scores.sum()
        variance = np.mean(replicates**2) * max(1, variances.sum() / (squares.sum() + 1e-12))
        by_units = special.stdtr(len(replicates), -abs(total) / np.sqrt(variance + TINY))
        by_model = abs(total) / np.sqrt(variances.sum() + 1e-12)
        z_scores.append(np.sign(total) * min(by_model, -special.ndtri(max(by_units, TINY))))
    return float(special.ndtr(-np.mean(z_scores)))


def unspent_share(regression: Regression, units: Units) -> float:
    """Fitting shrinks the residuals, and so both variances, by the features' share of the rows."""
    n_rows = regression.counts.sum()
    spent = regression.n_features * units.design_effect + regression.n_strata
    return max(0.0, 1 - spent / max(n_rows, 1))
