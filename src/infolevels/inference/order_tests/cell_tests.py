"""The score tests of a term for each of a few cells. `score_tests` explains their variances."""

from typing import NamedTuple

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels.inference.lower_order.design_matrix import sums_by
from infolevels.inference.lower_order.regression import Regression
from infolevels.inference.order_tests.score_tests import TINY, unspent_share
from infolevels.inference.units import Units

POOLED_ROWS = 5  # A cell's variance is estimated as if it had so many more rows of the pooled one.
QUARTER_ROW = 1 / 16  # Added to a cell's variance, only to keep it positive.
LEAST_RATIO = 0.01  # Of the variance within cells to the model's. Less is rounding.


class ScoreTest(NamedTuple):
    statistic: float
    freedom: float
    p_value: float


class CellTests:
    """Whether a regression's residuals differ in their mean among a few cells, on all the rows."""

    def __init__(self, regression: Regression, units: Units) -> None:
        self.regression, self._units = regression, units
        self.design, self.weights = regression.design(), regression.weights()

    def p_value(self, cells: Ints, units: Units, trend: Floats | None = None) -> float:
        """Of every tested statistic or, given a `trend`, of the first one's slopes on that."""
        tested = range(self.regression.n_tested if trend is None else 1)
        return self.test(self.scores(cells, int(cells.max()) + 1, tested, trend), units).p_value

    def scores(
        self, cells: Ints, n_cells: int, tested: range, trend: Floats | None = None
    ) -> "CellScores":
        """For these statistics. Given a `trend`, for their slopes on it within the cells."""
        design, size = self.design, len(tested)
        factor = np.ones(1) if trend is None else trend[:, None]
        statistics = slice(tested.start, tested.stop)
        weights = factor * self.weights[:, :, statistics].reshape(len(cells), -1)
        # By [feature, statistic, (cell, tested statistic)]: the two kinds of score's covariances.
        shared = design.transposed_times_by(cells, n_cells, weights)
        shared = shared.reshape(design.width, -1, size, n_cells).swapaxes(2, 3)
        shared = shared.reshape(design.width, -1, n_cells * size)
        slopes = self.regression.information.solve(shared).reshape(-1, n_cells * size)
        own = factor**2 * self.weights[:, statistics, statistics].reshape(len(cells), -1)
        own = sums_by(cells, n_cells, own).reshape(n_cells, size, size)
        plain = np.einsum("cab,cd->cadb", own, np.eye(n_cells)).reshape(n_cells * size, -1)
        residuals = factor * self.regression.residuals[:, statistics]
        covariance = plain - shared.reshape(slopes.shape).T @ slopes
        return CellScores(cells, statistics, factor, residuals, slopes, plain, covariance)

    def gain_from_refitting(self, scores: "CellScores", contrasts: Floats) -> tuple[float, float]:
        """Rao's statistic with the regression's terms held fixed, and what freeing them adds."""
        n_cells = len(contrasts) // scores.residuals.shape[1]
        totals = sums_by(scores.cells, n_cells, scores.residuals).ravel()
        fixed = totals @ _whitened(scores.plain, contrasts)
        free = (totals - self._own_totals @ scores.slopes) @ _whitened(scores.covariance, contrasts)
        return float(fixed @ fixed), float(free @ free - fixed @ fixed)

    def test(
        self, scores: "CellScores", units: Units, contrasts: Floats | None = None
    ) -> ScoreTest:
        """Of all differences among the cells, or of these contrasts whatever the others are.

        The statistic is Rao's. Its tail is a scaled chi-squared with the two moments that the units
        show, as in Rao and Scott, "On Chi-Squared Tests for Multiway Contingency Tables with Cell
        Proportions Estimated from Survey Data".
        """
        regression, size = self.regression, scores.residuals.shape[1]
        n_cells, n_units = len(scores.plain) // size, units.n_units
        by_unit = sums_by(
            units.labels * n_cells + scores.cells, n_units * n_cells, scores.residuals
        )
        by_unit = by_unit.reshape(n_units, -1) - self._own_scores.T @ scores.slopes

        directions, expected = _principal(scores.covariance, contrasts)
        by_unit = by_unit @ directions
        totals = by_unit.sum(axis=0)
        statistic = reported = totals @ totals * unspent_share(regression, units)
        if expected.sum() < 1e-3:  # The model's own terms imitate every cell.
            return ScoreTest(0.0, 0.0, 1.0)
        scale = expected @ expected / expected.sum()
        by_model = special.chdtrc(expected.sum() / scale, statistic / scale)

        if units.persistence is not None:  # Otherwise the model's own test has seen to it.
            found = directions @ totals
            terms = -self.design.times((scores.slopes @ found).reshape(self.design.width, -1))
            terms[:, scores.tested] += scores.factor * found.reshape(n_cells, size)[scores.cells]
            squares = np.sum(np.einsum("ra,ra->r", terms, regression.residuals) ** 2)
            statistic *= min(1, squares / (expected @ totals**2 + TINY))
        replicates = units.replicates(by_unit)
        mean = np.sum(replicates**2) / len(replicates) + TINY
        # Products of different replicates estimate the sum of the squared eigenvalues without bias.
        squares = _mean_squared_product(replicates) + TINY
        freedom = float(np.clip(mean**2 / squares, 1, max(1, expected.sum() / scale)))
        if not units.band.is_flat:  # Then the slowest cosines may all be one drift.
            freedom = 1
        by_units = special.fdtrc(freedom, freedom * len(replicates), min(statistic / mean, 1e100))
        return ScoreTest(float(reported), float(expected.sum()), float(max(by_model, by_units)))

    def mean_test(self, scores: "CellScores", contrasts: Floats) -> ScoreTest:
        """Of one statistic in independent rows, with the variance that they show within the cells.

        Unlike `test`, it loses nothing where a few rows have a large effect. A cell's variance is
        drawn towards the pooled one, and is never taken to be under that.
        """
        directions, expected = _principal(scores.covariance, contrasts, QUARTER_ROW)
        if expected.sum() < 1e-3:
            return ScoreTest(0.0, 0.0, 1.0)
        cells, residuals, plain = scores.cells, scores.residuals[:, 0], np.diag(scores.plain)
        totals = np.bincount(cells, residuals, len(plain))
        weights = scores.factor.ravel() ** 2 * self.weights[:, 0, 0]
        errors = residuals - weights * (totals / (plain + TINY))[cells]
        squares = np.bincount(cells, errors**2, len(plain))
        one_row = plain / np.bincount(cells, minlength=len(plain)).clip(1)
        pooled = max(LEAST_RATIO, squares.sum() / np.sum(plain - one_row + TINY))
        prior = POOLED_ROWS * one_row
        ratios = (squares + prior * pooled) / (plain - one_row + prior + TINY)

        whitened = (totals - self._own_totals @ scores.slopes) @ directions
        loadings = scores.covariance @ directions  # Each cell's, times its variance.
        excess = (ratios - pooled).clip(0) / (plain + TINY) * (plain > 0)
        sandwich = pooled * np.eye(len(expected)) + loadings.T * excess @ loadings
        share = unspent_share(self.regression, self._units)
        statistic = whitened @ np.linalg.solve(sandwich, whitened) * share
        freedom = expected.sum() ** 2 / (expected @ expected)
        n_left = max(1, share * len(cells) - len(plain))
        p_value = special.fdtrc(freedom, n_left, statistic / expected.sum())
        return ScoreTest(float(statistic * pooled), float(expected.sum()), float(p_value))

    @lazy
    def _own_scores(self) -> Floats:
        """By [feature and statistic, unit]."""
        labels, n_units = self._units.labels, self._units.n_units
        sums = self.design.transposed_times_by(labels, n_units, self.regression.residuals)
        return sums.reshape(-1, n_units)

    @lazy
    def _own_totals(self) -> Floats:
        return self.design.transposed_times(self.regression.residuals).ravel()


class CellScores(NamedTuple):
    """Its matrices have a column for each cell and tested statistic."""

    cells: Ints
    tested: slice
    factor: Floats  # by row
    residuals: Floats  # times that
    slopes: Floats  # of these scores on those of the regression's own terms
    plain: Floats  # their covariance
    covariance: Floats  # the same, with those terms projected out


def _principal(
    covariance: Floats, contrasts: Floats | None, added: float = 1.0
) -> tuple[Floats, Floats]:
    """Whitened directions whose scores are uncorrelated, and their variances."""
    directions = _whitened(covariance, contrasts, added)
    variances, axes = np.linalg.eigh(directions.T @ covariance @ directions)
    return directions @ axes, variances.clip(0)


def _whitened(covariance: Floats, contrasts: Floats | None, added: float = 1.0) -> Floats:
    """Directions in which the scores have a variance of nearly 1, and ignore other contrasts.

    By default one event's worth is added to each variance, so that no rare cell can drown the rest.
    """
    padded = covariance + added * np.eye(len(covariance))
    contrasts = np.eye(len(padded)) if contrasts is None else contrasts
    directions = np.linalg.solve(padded, contrasts)
    return np.linalg.solve(np.linalg.cholesky(contrasts.T @ directions), directions.T).T


def _mean_squared_product(vectors: Floats) -> float:
    """Over the pairs of different rows."""
    n, lengths = len(vectors), np.sum(vectors**2, axis=1)
    products = vectors.T @ vectors if vectors.shape[1] < n else vectors @ vectors.T
    return max(0.0, float(np.sum(products**2) - lengths @ lengths)) / max(1, n * (n - 1))
