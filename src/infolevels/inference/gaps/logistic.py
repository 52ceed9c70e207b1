"""A logistic regression on weighted rows, and tests of adding features to it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from infolevels._core.arrays import Flags, Floats, Ints

# A fit ends when a step would gain less log-likelihood than this. A class with no value at all is
# then expected to have about that many, and each step before that divides the number by e.
CONVERGED, MAX_STEPS = 1e-4, 60
# Directions with less than this share of the greatest variance are repeats of other features.
REDUNDANT = 1e-10


@dataclass(frozen=True)
class Logistic:
    features: Floats  # by [feature, row], with the constant first
    outcomes: Flags
    weights: Floats  # 0 for rows that take no part
    slopes: Floats
    chances: Floats
    log_likelihood: float

    @property
    def residuals(self) -> Floats:
        return self.weights * (self.outcomes - self.chances)

    @property
    def variances(self) -> Floats:
        return self.weights * self.chances * (1 - self.chances)

    def on(self, rows: Flags) -> "Logistic":
        """The same slopes, to be tested on some of the rows."""
        return replace(self, weights=self.weights * rows)

    def score_test(self, added: Floats, units: Ints | None) -> tuple[float, int, float]:
        """Rao's statistic for more features, its degrees of freedom, and its design effect.

        That is how many times more the scores vary among `units` than independent rows would give.
        """
        variances = self.variances
        weighted, scale = self.features * variances, float(np.max(added**2 @ variances))
        added = added - added @ weighted.T @ _inverse(weighted @ self.features.T) @ self.features
        sizes, directions = np.linalg.eigh(added * variances @ added.T)
        # A direction in which not even a part of a gap is expected can show nothing.
        kept = sizes > max(REDUNDANT * scale, 100 * CONVERGED)
        whitening = (directions[:, kept] / np.sqrt(sizes[kept])).T
        scores, effect = added * self.residuals, 1.0
        if units is not None and kept.any():
            by_unit = whitening @ np.array([np.bincount(units, row) for row in scores])
            effect = max(1.0, by_unit.shape[1] * float(by_unit.var(axis=1, ddof=1).mean()))
        return float(np.sum((whitening @ scores.sum(axis=1)) ** 2)), int(kept.sum()), effect


def fit(
    features: Floats, outcomes: Flags, weights: Floats, start: Floats | None = None
) -> Logistic:
    """By Newton's method, with each step halved until it gains. `start` has the first slopes."""

    def at(slopes: Floats) -> Logistic:
        log_odds = slopes @ features
        total = float(weights @ special.log_expit(np.where(outcomes, log_odds, -log_odds)))
        return Logistic(features, outcomes, weights, slopes, special.expit(log_odds), total)

    start = np.zeros(0) if start is None else start
    model = at(np.pad(start, (0, len(features) - len(start))))
    for _ in range(MAX_STEPS):
        gradient = features @ model.residuals
        step = _inverse(features * model.variances @ features.T) @ gradient
        while step @ gradient > CONVERGED:
            if (moved := at(model.slopes + step)).log_likelihood > model.log_likelihood:
                model = moved
                break
            step /= 2
        else:
            break
    return model


def _inverse(matrix: Floats) -> Floats:
    return np.linalg.pinv(matrix, REDUNDANT, hermitian=True).astype(np.float64)
