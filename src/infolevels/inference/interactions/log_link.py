"""Means that multiply, as counts' usually do. Zeros rule out simply taking logarithms."""

import numpy as np
import scipy

from infolevels._core.arrays import Floats
from infolevels.inference.lower_order.design_matrix import DesignMatrix, Information
from infolevels.inference.lower_order.regression import CONVERGED, MAX_NEWTON_STEPS, RIDGE

MAX_LOG_STEP = 2.0  # A longer step in a row's log-mean is likely to overshoot.
LEAST_DISPERSION = 1e-3  # For values whose mean is 1.


def log_link_scores(design: DesignMatrix, values: Floats) -> tuple[Floats, Floats]:
    """Each row's quasi-score for the logarithm of its mean, and that score's variance.

    The values' variance is fitted as a mean + b mean², which holds for Poisson counts, for negative
    binomial ones, and with extra zeros. See Wedderburn, "Quasi-Likelihood Functions, Generalized
    Linear Models, and the Gauss-Newton Method".
    """
    values, rows = values / values.mean(), np.arange(len(values))
    coefficients, means = np.zeros((design.width, 1)), np.ones(len(values))
    for _ in range(MAX_NEWTON_STEPS):
        squares = (values - means) ** 2 / means
        a, b = scipy.optimize.nnls(np.column_stack([np.ones(len(means)), means]), squares)[0]
        dispersions = (a + b * means).clip(LEAST_DISPERSION)
        scores, weights = (values - means) / dispersions, means / dispersions
        gradient = design.transposed_times(scores[:, None]) - RIDGE * coefficients
        products = design.products(weights.astype(np.float32)[:, None, None], rows)
        step = Information(*products, RIDGE).solve(gradient)
        if np.sum(gradient * step) < CONVERGED:
            break
        coefficients += step / max(1, np.abs(design.times(step)).max() / MAX_LOG_STEP)
        means = np.exp(design.times(coefficients)[:, 0])
    return scores, weights
