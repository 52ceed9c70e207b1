"""The regressions of a target that is a measurement. Only its mean is tested.

A change of scale makes or removes interactions, so a hit must show on the target's own scale, on
its logarithm's, and on the one that suits an additive model best. Counts, ratings and censored
values have no such scale, and get the models that are usual for them.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels.estimators.partialling import likeliest_warp
from infolevels.inference.interactions.log_link import log_link_scores
from infolevels.inference.interactions.thresholds import fitted_thresholds
from infolevels.inference.lower_order.design_matrix import DesignMatrix, Weights
from infolevels.inference.lower_order.ordered import (
    LEAST_RAW_NOISE,
    least_squares,
    ordered_regression,
)
from infolevels.inference.lower_order.regression import Regression
from infolevels.inference.lower_order.variables import MAX_RESPONSE_STATES, Variable

# With this share of the rows at its lowest or highest value, no scale gives it even noise.
BOUNDED_SHARE = 0.01
# With less of its variance left than this, the noise hardly shows which scale is right.
SHARP_SHARE = 0.1
N_REGRESSIONS = 5  # At most: the first, one on each of two fixed scales, and two with links.
OWN_SCALE = 1  # That regression's place among them all.


class ScoreRegression(Regression):
    """Each row's score for one linear predictor, scaled to a fair bit's variance on average."""

    n_tested = 1

    def __init__(
        self, design: DesignMatrix, scores: Floats, variances: Floats, halves: Ints
    ) -> None:
        super().__init__(lambda: design, np.ones(len(scores)), halves)
        scale = 4 * variances.mean() + 1e-12
        self.residuals, self._variances = scores[:, None] / scale**0.5, variances[:, None] / scale

    def weights(self) -> Weights:
        return self._variances.astype(np.float32)[:, None]

    def weigher(self) -> Callable[[Floats], Floats]:
        return lambda vectors: self._variances * vectors


class MeanRegression(ScoreRegression):
    """Least squares, in which every row has the same variance."""

    def __init__(self, design: DesignMatrix, errors: Floats, halves: Ints) -> None:
        scores = errors / (2 * errors.std() + 1e-12)
        super().__init__(design, scores, np.full(len(errors), 0.25), halves)


def measured_regressions(
    target: Variable, design: DesignMatrix, halves: Ints, seed: int
) -> tuple[Regression, Callable[[], list[Regression]]]:
    """The first, whose residuals have light tails, and what gives its rivals."""
    rng, n_rows = np.random.default_rng(seed), len(target.codes)
    counts, noise = np.ones(n_rows), rng.normal(size=n_rows)
    fitted = least_squares(design, counts)

    def errors(values: Floats) -> Floats:
        return values - fitted(values.reshape(n_rows, -1)).reshape(values.shape)

    def additive(values: Floats) -> MeanRegression:
        return MeanRegression(design, errors(values), halves)

    def flexible() -> Regression:
        family = ordered_regression(lambda: design, target.normal_scores, noise, counts, halves)
        family.n_tested = 1
        return family

    def on_fixed_scales() -> list[Regression]:
        return [additive(values + LEAST_RAW_NOISE * noise) for values in target.scales]

    if _is_bounded(target):
        return flexible(), lambda: on_fixed_scales() + _with_links(target, design, halves)
    scores = _normal_scores(target.codes + rng.random(n_rows))
    left = errors(likeliest_warp(scores, lambda ramps: errors(ramps.T).T) + LEAST_RAW_NOISE * noise)
    is_sharp = left.var() < SHARP_SHARE
    return additive(
        _normal_scores(left)
    ), lambda: on_fixed_scales() + ([flexible()] if is_sharp else [])


def _with_links(target: Variable, design: DesignMatrix, halves: Ints) -> list[Regression]:
    """Thresholds on a hidden trait and, if no value is negative, a mean that multiplies."""
    assert target.values is not None
    if not design.n_used:
        return []
    grades = np.arange(len(target.values))
    if len(grades) > MAX_RESPONSE_STATES:
        grades = (target.quantiles * MAX_RESPONSE_STATES).astype(int)
    grades = np.unique(grades[target.codes], return_inverse=True)[1]
    graded = fitted_thresholds(design, grades, np.ones(len(grades)))
    found = [(graded.scores, graded.variances())]
    if target.values[0] >= 0 and np.isfinite(target.values[-1]):
        found.append(log_link_scores(design, target.values[target.codes] / target.values[-1]))
    return [ScoreRegression(design, scores, variances, halves) for scores, variances in found]


def _is_bounded(target: Variable) -> bool:
    """As counts, ratings and censored values are."""
    assert target.values is not None
    is_count = target.values[0] == 0 and bool((target.values == target.values.round()).all())
    at_the_ends = target.frequencies[[0, -1]].max()
    return is_count or at_the_ends > max(2, BOUNDED_SHARE * len(target.codes))


def _normal_scores(values: Floats) -> Floats:
    return special.ndtri((np.argsort(np.argsort(values)) + 0.5) / len(values))
