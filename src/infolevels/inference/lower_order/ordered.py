"""The regressions of a response whose values are ordered."""

from collections.abc import Callable

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels.inference.lower_order.design_matrix import DesignMatrix, Information, Weights
from infolevels.inference.lower_order.regression import (
    PROJECTION_RIDGE,
    ExponentialFamily,
    Regression,
)
from infolevels.inference.lower_order.variables import GRID_STEP, ordered_response

# A relation tighter than this share of the interquartile range shows only the error of the splines.
LEAST_RAW_NOISE = 0.05


def ordered_regression(
    design: Callable[[], DesignMatrix], scores: Floats, noise: Floats, counts: Floats, halves: Ints
) -> ExponentialFamily:
    """For a response with these normal scores. The fit starts from the Gaussian one.

    Ranks are off by about 1 / √rows, which a very sharp relation would show as an interaction. So
    such a response gets enough of the standard `noise` to spread it over a step of the grid. If it
    was Gaussian, it still is.
    """
    means = least_squares(design(), counts)(scores[:, None])[:, 0]
    variance = np.average((scores - means) ** 2, weights=counts)
    added = max(0, GRID_STEP**2 - variance)
    response = ordered_response(scores + added**0.5 * noise, counts)
    if response.grid is None:
        return ExponentialFamily(design, response, halves)
    precision, marginal = 1 / (variance + added), 1 / (counts @ scores**2 / counts.sum() + added)
    powers = np.vander(response.grid, 3, increasing=True)
    root = np.exp(response.log_base / 2)[:, None]
    basis = np.column_stack([powers[:, 0], response.statistics])
    linear, square = np.linalg.lstsq(root * basis, root * powers[:, 1:])[0][1:].T
    start = precision * np.outer(means, linear) - (precision - marginal) / 2 * square
    family = ExponentialFamily(design, response, halves, start)
    family.sharp_means = means if added else None
    return family


class AdditiveNoise(Regression):
    """y = Σ g_j(x_j) + noise, on y's own scale or its logarithm's, with noise of any shape.

    That is no pairwise density unless the noise is Gaussian, but nobody would call it an
    interaction. Its statistics are the ranks of the noise and of its size.
    """

    n_tested = 2

    def __init__(
        self,
        design: Callable[[], DesignMatrix],
        values: Floats,
        noise: Floats,
        counts: Floats,
        halves: Ints,
    ) -> None:
        super().__init__(design, counts, halves)
        fitted, rows = least_squares(design(), counts), np.flatnonzero(counts)
        errors = (values - fitted(values[:, None])[:, 0] + LEAST_RAW_NOISE * noise)[rows]
        statistics = np.zeros((len(counts), 2))
        centred = (np.argsort(np.argsort(errors)) + 0.5) / len(rows) - 0.5
        # Uniform, with the variance of a fair bit.
        statistics[rows] = 3**0.5 * np.column_stack([centred, 2 * np.abs(centred) - 0.5])
        self.residuals = counts[:, None] * (statistics - fitted(statistics))

    def weights(self) -> Weights:
        covariance = self.residuals.T @ self.residuals / self.counts.sum()
        return (self.counts[:, None, None] * covariance).astype(np.float32)

    def weigher(self) -> Callable[[Floats], Floats]:
        weights = self.weights()
        return lambda vectors: np.einsum("rab,rb->ra", weights, vectors)


def least_squares(design: DesignMatrix, counts: Floats) -> Callable[[Floats], Floats]:
    """What gives the fitted values of responses, by [row, response]."""
    weights = counts.astype(np.float32)[:, None, None]
    information = Information(*design.products(weights, np.flatnonzero(counts)), PROJECTION_RIDGE)

    def fitted(values: Floats) -> Floats:
        right = design.transposed_times(counts[:, None] * values)
        return design.times(information.solve(right[:, None])[:, 0])

    return fitted
