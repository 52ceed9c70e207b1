"""Score tests of further terms in a regression, with the regression's own terms projected out.

The variance among the units holds whatever else depends on what. But it is too small where a rare
event happens to be absent, which shows in the rows' squared scores falling short of the model's
variance. So it is raised by any such shortfall, and is never taken to be under the model's.
"""

from itertools import pairwise

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels.inference.lower_order.design_matrix import sums_by
from infolevels.inference.lower_order.regression import Regression
from infolevels.inference.units import Units

TINY = 1e-300


def cells_p_value(
    regression: Regression, cells: Ints, units: Units, trend: Floats | None = None
) -> float:
    """Whether the residuals' mean differs among a few cells, on all the rows.

    Given a `trend`, it is instead whether the first statistic follows that within some cell.

    The statistic is Rao's. Its tail is a scaled chi-squared with the two moments that the units
    show, as in Rao and Scott, "On Chi-Squared Tests for Multiway Contingency Tables with Cell
    Proportions Estimated from Survey Data".
    """
    design, weights = regression.design(), regression.weights()
    size, factor = (regression.n_tested, np.ones(1)) if trend is None else (1, trend[:, None])
    n_cells, n_units, residuals = int(cells.max()) + 1, units.n_units, regression.residuals
    tested = factor * weights[:, :, :size].reshape(len(cells), -1)
    # By [feature, statistic, (cell, tested statistic)]: the covariances of the two kinds of score.
    shared = design.transposed_times_by(cells, n_cells, tested)
    shared = shared.reshape(design.width, -1, size, n_cells).swapaxes(2, 3)
    shared = shared.reshape(design.width, -1, n_cells * size)
    slopes = regression.informations[2].solve(shared).reshape(-1, n_cells * size)

    own = sums_by(cells, n_cells, factor * tested).reshape(n_cells, -1, size)[:, :size]
    covariance = np.einsum("cab,cd->cadb", own, np.eye(n_cells)).reshape(n_cells * size, -1)
    covariance -= shared.reshape(slopes.shape).T @ slopes
    scores = sums_by(
        units.labels * n_cells + cells, n_units * n_cells, factor * residuals[:, :size]
    )
    of_model = design.transposed_times_by(units.labels, n_units, residuals).reshape(-1, n_units)
    scores = scores.reshape(n_units, -1) - of_model.T @ slopes

    variances, directions = np.linalg.eigh(covariance)
    variances = variances.clip(0)
    # One event's worth is added to each variance, so that a rare cell cannot drown the others.
    directions /= np.sqrt(variances + 1)
    scores = scores @ directions
    totals = scores.sum(axis=0)
    statistic = totals @ totals * _unspent_share(regression, units)
    expected = variances / (variances + 1)
    if expected.sum() < 1e-3:  # The model's own terms imitate every cell.
        return 1.0
    scale = expected @ expected / expected.sum()
    by_model = special.chdtrc(expected.sum() / scale, statistic / scale)

    if units.persistence is not None:  # Otherwise the model's own test has seen to it.
        found = directions @ totals
        terms = -design.times((slopes @ found).reshape(design.width, -1))
        terms[:, :size] += factor * found.reshape(n_cells, size)[cells]
        squares = np.sum(np.einsum("ra,ra->r", terms, residuals) ** 2)
        statistic *= min(1, squares / (expected @ totals**2 + TINY))
    replicates = units.replicates(scores)
    products = replicates @ replicates.T
    mean = np.trace(products) / len(products) + TINY
    # Products of different replicates estimate the sum of the squared eigenvalues without bias.
    squares = np.mean(products[np.triu_indices(len(products), 1)] ** 2) + TINY
    freedom = np.clip(mean**2 / squares, 1, max(1, expected.sum() / scale))
    if not units.band.is_flat:  # Then the slowest cosines may all be one drift.
        freedom = 1
    by_units = special.fdtrc(freedom, freedom * len(products), min(statistic / mean, 1e100))
    return float(max(by_model, by_units))


def held_out_scores(regression: Regression, predictions: np.ndarray, units: Units) -> Floats:
    """By unit: the score of what the other half predicts, its variance, and the rows' squares."""
    if not predictions.any():
        return np.zeros((3, units.n_units))
    terms, variances = regression.projected(predictions)
    scores = np.einsum("ra,ra->r", terms, regression.residuals)
    parts = scores * _unspent_share(regression, units) ** 0.5, variances, scores**2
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


def _unspent_share(regression: Regression, units: Units) -> float:
    """Fitting shrinks the residuals, and so both variances, by the features' share of the rows."""
    n_rows = regression.counts.sum()
    spent = regression.n_features * units.design_effect + regression.n_strata
    return max(0.0, 1 - spent / max(n_rows, 1))
