"""Forward selection of further terms for a regression, by score tests."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse, special

from infolevels._core.arrays import Floats, Ints
from infolevels.inference.lower_order.design_matrix import DesignMatrix, Information
from infolevels.inference.lower_order.regression import PROJECTION_RIDGE, Regression

CELLS_AT_ONCE = 2**23
# A direction with less variance than this is all but spanned by the regression already.
LEAST_VARIANCE = 1e-2


class Candidates:
    """Blocks of features. Each is tested with the regression's terms, and those taken, removed.

    The statistics of the response share one weight for each row, which is near enough to choose by.
    """

    def __init__(self, regression: Regression, blocks: Sequence[sparse.csc_array]) -> None:
        design, tested = regression.design(), np.arange(regression.n_tested)
        variances = regression.weights()[:, tested, tested].astype(np.float64)
        weights, features = variances.mean(axis=1), sparse.hstack(blocks, "csc")
        scales = np.sqrt(variances.sum(axis=0).clip(1e-9) / max(1e-9, weights.sum()))
        self._scores = features.T @ (regression.residuals[:, tested] / scales)

        shared = _shared_products(design, features, weights)
        own = design.products(weights.astype(np.float32)[:, None, None], np.flatnonzero(weights))
        slopes = Information(*own, PROJECTION_RIDGE).solve(shared[:, None])[:, 0]
        self._covariance = _weighted_products(features, weights) - shared.T @ slopes
        starts = np.cumsum([0, *(block.shape[1] for block in blocks)])
        self.waiting = {at: np.arange(starts[at], starts[at + 1]) for at in range(len(blocks))}
        self.explained = 0.0  # by those taken, in units of chi-squared

    def take_best(self, levels: Sequence[float], room: float) -> int | None:
        """The block whose p-value is furthest under its level, among those that fit the room."""
        fitting = [at for at, places in self.waiting.items() if 0 < len(places) <= room]
        tests: dict[int, Floats] = dict.fromkeys(fitting, np.empty(0))
        for width in {len(self.waiting[at]) for at in fitting}:
            alike = [at for at in fitting if len(self.waiting[at]) == width]
            found = self._tests(np.array([self.waiting[at] for at in alike]))
            tests.update(zip(alike, found, strict=True))
        ranks = {at: (test[1] / levels[at], -test[0]) for at, test in tests.items()}
        best = min(ranks, key=ranks.__getitem__, default=None)
        if best is None or ranks[best][0] >= 1:
            return None
        self.take(best)
        self.explained += tests[best][0]
        return best

    def take(self, at: int) -> None:
        places = self.waiting.pop(at)
        block = self._covariance[np.ix_(places, places)] + LEAST_VARIANCE * np.eye(len(places))
        slopes = np.linalg.solve(block, self._covariance[places])
        self._scores = self._scores - slopes.T @ self._scores[places]
        self._covariance -= self._covariance[:, places] @ slopes

    def joint_p_value(self, blocks: Sequence[int]) -> float:
        return float(self._tests(np.concatenate([self.waiting[at] for at in blocks])[None])[0, 1])

    def _tests(self, places: Ints) -> Floats:
        """For each row of features, the statistic and its p-value.

        One event's worth is added to each variance, as in `cell_tests`.
        """
        variances, axes = np.linalg.eigh(self._covariance[places[:, :, None], places[:, None]])
        factors = (variances > LEAST_VARIANCE) / (np.abs(variances) + 1)
        squares = np.sum((axes.mT @ self._scores[places]) ** 2, axis=2)
        statistics = np.sum(factors * squares, axis=1)
        freedom = self._scores.shape[1] * np.sum(factors * variances, axis=1)
        return np.column_stack([statistics, special.chdtrc(freedom.clip(1), statistics)])


def _shared_products(design: DesignMatrix, features: sparse.csc_array, weights: Floats) -> Floats:
    """By [the design's feature or stratum, other feature]: their weighted sums of products."""
    n_rows, width = features.shape
    products, at_once = np.empty((design.width, width)), 1 + CELLS_AT_ONCE // n_rows
    for start in range(0, width, at_once):
        some = (features if at_once >= width else features[:, start : start + at_once]).toarray("C")
        some *= weights[:, None]
        products[:, start : start + at_once] = design.transposed_times(some)
    return products


def _weighted_products(features: sparse.csc_array, weights: Floats) -> Floats:
    n_rows, width = features.shape
    products, at_once = np.zeros((width, width)), 1 + CELLS_AT_ONCE // max(1, width)
    for start in range(0, n_rows, at_once):
        rows = slice(start, start + at_once)
        scaled = (features if at_once >= n_rows else features[rows]).toarray()
        scaled *= np.sqrt(weights[rows, None])
        products += scaled.T @ scaled
    return products
