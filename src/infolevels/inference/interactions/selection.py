"""Forward selection of further terms for a regression, by score tests."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg, sparse, special

from infolevels._core.arrays import Floats
from infolevels.inference.lower_order.design_matrix import Information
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

        shared = design.products_with(features, weights)
        own = design.products(weights.astype(np.float32)[:, None, None], np.flatnonzero(weights))
        slopes = Information(*own, PROJECTION_RIDGE).solve(shared[:, None])[:, 0]
        self._covariance = _weighted_products(features, weights) - shared.T @ slopes
        starts = np.cumsum([0, *(block.shape[1] for block in blocks)])
        self.waiting = {at: np.arange(starts[at], starts[at + 1]) for at in range(len(blocks))}
        self.explained = 0.0  # by those taken, in units of chi-squared

    def take_best(self, levels: Sequence[float], room: float) -> int | None:
        """The block whose p-value is furthest under its level, among those that fit the room."""
        fitting = [at for at, places in self.waiting.items() if 0 < len(places) <= room]
        tests = {at: self._test(self.waiting[at]) for at in fitting}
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
        return self._test(np.concatenate([self.waiting[at] for at in blocks]))[1]

    def _test(self, places: np.ndarray) -> tuple[float, float]:
        """One event's worth is added to each variance, as in `cell_tests`."""
        variances, axes = linalg.eigh(self._covariance[np.ix_(places, places)], check_finite=False)
        kept = variances > LEAST_VARIANCE
        scores, variances = axes[:, kept].T @ self._scores[places], variances[kept]
        statistic = float(np.sum(scores**2 / (variances[:, None] + 1)))
        freedom = scores.shape[1] * np.sum(variances / (variances + 1))
        return statistic, float(special.chdtrc(max(1, freedom), statistic))


def _weighted_products(features: sparse.csc_array, weights: Floats) -> Floats:
    n_rows, width = features.shape
    products, at_once = np.zeros((width, width)), 1 + CELLS_AT_ONCE // max(1, width)
    for start in range(0, n_rows, at_once):
        rows = slice(start, start + at_once)
        scaled = (features if at_once >= n_rows else features[rows]).toarray()
        scaled *= np.sqrt(weights[rows, None])
        products += scaled.T @ scaled
    return products
