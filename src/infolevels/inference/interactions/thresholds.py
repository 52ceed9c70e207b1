"""Grades that cut an additive hidden trait at thresholds, as ratings and stages of a disease do.

Neither their log-odds nor their mean is additive, so without this model the strongest main effects
seem to interact. See McCullagh, "Regression Models for Ordinal Data". A wrong shape of the noise
does the same, so that is fitted too: its log-odds rise smoothly, with a slope for each stretch.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels.inference.lower_order.design_matrix import DesignMatrix, Information, sums_by
from infolevels.inference.lower_order.regression import (
    CONVERGED,
    MAX_HALVINGS,
    MAX_NEWTON_STEPS,
    RIDGE,
    ExponentialFamily,
)

# Where the stretches meet, and over what width, in units of logistic noise. With one knot, the
# benchmark's "Five grades, heavy tails" gets a false hit in every table.
KNOTS, SMOOTHING = np.array([-3.0, -1.0, 1.0, 3.0]), 0.5
# A prior with a standard deviation of 1/2 on each slope's logarithm. It also fixes the scale.
# That case holds from 1 to 16. With next to no prior, the shape imitates sharp interactions.
SHAPE_RIDGE = 4.0
FAR = 100.0  # It stands for the ends of the scale.
LEAST_PROBABILITY = 1e-12
# Classes are no grades if one trait explains less than this share of what their own odds do.
LEAST_GRADED_SHARE = 0.5


@dataclass(frozen=True)
class Noise:
    log_slopes: Floats

    def at(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """The distribution function, the density, and the former's derivatives by [slope, ...]."""
        x, slopes = x.clip(-FAR, FAR), np.exp(self.log_slopes)
        odds = np.multiply.outer(np.exp(-KNOTS / SMOOTHING), np.exp(x / SMOOTHING))
        ramps = SMOOTHING * np.log1p(odds)
        ramps -= SMOOTHING * np.log1p(np.exp(-KNOTS / SMOOTHING))[:, None, None]
        stretches = -np.diff([x, *ramps, np.zeros_like(x)], axis=0) * slopes[:, None, None]
        below = special.expit(stretches.sum(axis=0))
        spread = below * (1 - below)
        steepness = slopes[0] + np.einsum("k,k...->...", np.diff(slopes), odds / (1 + odds))
        return below, spread * steepness, spread * stretches


class ThresholdModel:
    """P(grade ≤ k) = F(threshold k - trait), with the trait that these coefficients give."""

    def __init__(
        self, design: DesignMatrix, grades: Ints, counts: Floats, coefficients: Floats, rest: Floats
    ) -> None:
        """`rest` has the thresholds, and then the noise's parameters."""
        self._design, self._grades, self._counts = design, grades, counts
        self._coefficients, self._trait = coefficients, design.times(coefficients)[:, 0]
        thresholds, log_slopes = np.split(rest, [-len(KNOTS) - 1])
        self._thresholds, self._noise = np.sort(thresholds), Noise(log_slopes)
        ends = np.concatenate([[-np.inf], self._thresholds, [np.inf]])[[grades, grades + 1]]
        below, density, by_shape = self._noise.at(ends - self._trait)
        own = (below[1] - below[0]).clip(LEAST_PROBABILITY)
        # Each row's scores for its lower threshold, its upper one, and the noise's parameters.
        self._pulls = (
            np.vstack([-density[0], density[1], *np.diff(by_shape, axis=1)]) * counts / own
        )
        self.scores: Floats = -self._pulls[:2].sum(axis=0)  # for its trait
        self.log_likelihood = float(counts @ np.log(own))
        penalty = RIDGE * np.sum(coefficients**2) + SHAPE_RIDGE * np.sum(log_slopes**2)
        self._objective = self.log_likelihood - penalty / 2

    def probabilities(self) -> Floats:
        """By [grade, row]."""
        return np.array([probabilities for probabilities, _ in self._by_grade()])

    def variances(self) -> Floats:
        """Of the `scores`."""
        return self._counts * sum(slopes**2 / chances for chances, slopes in self._by_grade())

    def improved(self) -> "ThresholdModel | None":
        """One step on, unless the fit has converged."""
        step, shift, decrement = self._step()
        rest = np.concatenate([self._thresholds, self._noise.log_slopes])
        longest = max(1, np.abs(shift[len(self._thresholds) :]).max())
        for halvings in range(MAX_HALVINGS if decrement > CONVERGED else 0):
            share = 0.5**halvings / longest
            moved = self._coefficients + share * step, rest + share * shift
            tried = ThresholdModel(self._design, self._grades, self._counts, *moved)
            if tried._objective > self._objective:
                return tried
        return None

    def _by_grade(self) -> Iterator[Floats]:
        """Each grade's probabilities, and their slopes."""
        thresholds = -np.inf, *self._thresholds, np.inf
        ends = (self._noise.at(each - self._trait[None])[:2] for each in thresholds)
        for lower, upper in pairwise(ends):
            yield np.vstack([(upper[0] - lower[0]).clip(LEAST_PROBABILITY), upper[1] - lower[1]])

    def _step(self) -> tuple[Floats, Floats, float]:
        """For the coefficients and for the rest, and its size in squared standard errors.

        The information is that of Berndt, Hall, Hall and Hausman: the scores' own products.
        """
        design, grades, pulls = self._design, self._grades, self._pulls.T
        n_grades, n_shapes = len(self._thresholds) + 1, len(KNOTS) + 1
        # By [grade, pull, parameter]: which of the rest each pull acts on.
        places = np.zeros((n_grades, 2 + n_shapes, n_grades - 1 + n_shapes))
        places[1:, 0, : n_grades - 1] = places[:-1, 1, : n_grades - 1] = np.eye(n_grades - 1)
        places[:, 2:, n_grades - 1 :] = np.eye(n_shapes)
        ridges = np.repeat([RIDGE, SHAPE_RIDGE], [n_grades - 1, n_shapes])
        squares = np.array([(own := pulls[grades == at]).T @ own for at in range(n_grades)])
        among = np.sum(places.swapaxes(1, 2) @ squares @ places, axis=0) + np.diag(ridges)
        totals = np.einsum("ga,gap->p", sums_by(grades, n_grades, pulls), places)
        totals[-n_shapes:] -= SHAPE_RIDGE * self._noise.log_slopes
        mixed = design.transposed_times_by(grades, n_grades, self.scores[:, None] * pulls)
        shared = np.tensordot(mixed, places, ((2, 1), (0, 1)))

        weights = (self.scores**2).astype(np.float32)[:, None, None]
        information = Information(*design.products(weights, np.flatnonzero(self._counts)), RIDGE)
        gradient = design.transposed_times(self.scores[:, None]) - RIDGE * self._coefficients
        solved = information.solve(np.hstack([gradient, shared])[:, None])[:, 0]
        alone, slopes = solved[:, 0], solved[:, 1:]
        reduced = among - shared.T @ slopes
        shift = np.linalg.lstsq(reduced, totals - shared.T @ alone)[0].astype(np.float64)
        step = alone - slopes @ shift
        return step[:, None], shift, float(gradient[:, 0] @ step + totals @ shift)


def fitted_thresholds(design: DesignMatrix, grades: Ints, counts: Floats) -> ThresholdModel:
    """Every grade from 0 to the highest must occur."""
    shares = np.cumsum(np.bincount(grades, counts))[:-1] / counts.sum()
    rest = np.concatenate([special.logit(shares), np.zeros(len(KNOTS) + 1)])
    model = ThresholdModel(design, grades, counts, np.zeros((design.width, 1)), rest)
    for _ in range(MAX_NEWTON_STEPS):
        if (better := model.improved()) is None:
            break
        model = better
    return model


def as_grades_if_likelier(plain: ExponentialFamily, halves: Ints) -> ExponentialFamily:
    """The regression of a target's classes, with a threshold model as its offset if that helps.

    Their order is taken from the fit, so their spelling and their numbering do not matter.
    """
    response, design = plain.response, plain.design()
    if len(response.statistics) < 3 or not design.n_used:
        return plain
    best = plain.distribution()
    ranks = _ranks(best.probabilities, response.counts)
    graded = fitted_thresholds(design, ranks[response.states], response.counts)
    frequencies = np.bincount(response.states, response.counts)
    flat = special.xlogy(frequencies, frequencies / frequencies.sum()).sum()
    if graded.log_likelihood - flat < LEAST_GRADED_SHARE * (best.log_likelihood - flat):
        return plain
    logits = np.log(graded.probabilities()[ranks]) - response.log_base[:, None]
    basis = np.column_stack([np.ones(len(ranks)), response.statistics])
    offset = np.ascontiguousarray(np.linalg.solve(basis, logits)[1:].T)
    wider = ExponentialFamily(plain.design, response, halves, offset)
    # The offset fits each stratum's intercept a second time, which gains a little by chance.
    gain = wider.distribution().log_likelihood - best.log_likelihood
    return wider if gain > design.n_strata else plain


def _ranks(probabilities: Floats, counts: Floats) -> Ints:
    """Of the classes, along the axis on which their fitted probabilities differ most."""
    shares = (probabilities @ counts)[:, None] / counts.sum()
    scaled = (probabilities - shares) / np.sqrt(shares)
    axis = np.linalg.eigh(scaled * counts @ scaled.T)[1][:, -1]
    return np.argsort(np.argsort(axis / np.sqrt(shares[:, 0])))
