"""One response's predicted distribution in every row, fitted on some rows to be judged on others.

A *gain* is a row's log-likelihood less that under the marginal of all rows, which no model of
independent columns can beat.

Slopes come from the fitting rows. The covariates' own terms are then fitted again on all rows, in
every forecast alike. Otherwise the other variables would gain by mending the errors of those terms,
though they told nothing of the response beyond the covariates.
"""

import math
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import scipy
from scipy import special

from infolevels._core.arrays import Flags, Floats
from infolevels._core.lazy import lazy
from infolevels.inference.lower_order.design_matrix import DesignMatrix, Information
from infolevels.inference.lower_order.regression import RIDGE, ExponentialFamily
from infolevels.inference.lower_order.variables import Variable, label_response

# Rarer states of a response are merged.
MAX_STATES = 64
# Errors are smaller only for copies, which are refused, or by rounding.
LEAST_ERROR = 1e-6


def cushioned(gains: Floats, n_rows: int) -> Floats:
    """Of a forecast that leaves one row's weight to the marginal, so that no row can ruin it."""
    return np.logaddexp(gains + math.log1p(-1 / n_rows), -math.log(n_rows))


@dataclass(frozen=True)
class LabelForecast:
    gains: Floats
    residuals: Floats  # by [row, statistic], and 0 outside the fitting rows
    log_odds: Floats  # by [row, state from 1]: against state 0, less those of the marginal


@dataclass(frozen=True)
class MeasurementForecast:
    """A row's normal score is about its centre, plus its slope times `noise` at its error."""

    gains: Floats
    residuals: Floats
    errors: Floats  # standard normal, if the forecast is right
    centres: Floats
    slopes: Floats
    noise: "Warp"


Forecast: TypeAlias = LabelForecast | MeasurementForecast


class LabelForecaster:
    """A multinomial logistic regression. `own_terms` are those of the covariates, if any."""

    def __init__(
        self, variable: Variable, is_fitted: Flags, own_terms: DesignMatrix | None
    ) -> None:
        self.codes = np.minimum(variable.codes, MAX_STATES - 1).astype(np.intp)
        self.is_present, self._own_terms = variable.is_present, own_terms
        counts = np.bincount(self.codes[self.is_present], minlength=2).clip(1e-9)
        self.shares, self.n_statistics = counts / counts.sum(), len(counts) - 1
        # Helmert's contrasts, as the tests use, with the states kept in their order.
        states = np.arange(len(counts))
        ordered = label_response(states, counts, len(counts), limit=MAX_STATES)
        self._response = replace(
            ordered,
            states=self.codes,
            counts=(self.is_present & is_fitted).astype(np.float64),
            statistics=ordered.statistics[ordered.states],
            log_base=ordered.log_base[ordered.states],
        )

    def forecast(self, design: DesignMatrix | None, ridge: float) -> LabelForecast:
        """With no `design`, from the covariates alone."""
        response, halves = self._response, np.zeros(len(self.codes), np.int8)
        parameters = np.zeros((len(self.codes), self.n_statistics))
        if design is not None:
            parameters = ExponentialFamily(lambda: design, response, halves, ridge=ridge).parameters
        if (own_terms := self._own_terms) is not None:
            everywhere = replace(response, counts=self.is_present.astype(np.float64))
            fit = ExponentialFamily(lambda: own_terms, everywhere, halves, parameters)
            parameters = fit.parameters
        logits = (response.statistics - response.statistics[0]) @ parameters.T
        weights = np.exp(logits - (peaks := logits.max(axis=0))) * self.shares[:, None]
        totals = weights.sum(axis=0)
        gains = logits[self.codes, np.arange(len(peaks))] - peaks - np.log(totals)
        residuals = response.statistics[self.codes] - (weights / totals).T @ response.statistics
        return LabelForecast(gains, response.counts[:, None] * residuals, logits[1:].T)


class Warp:
    """A rising, piecewise linear function through these knots."""

    def __init__(self, inputs: Floats, outputs: Floats) -> None:
        self._inputs, self._outputs = inputs, outputs

    @classmethod
    def to_normal(cls, ordered: Floats, scores: Floats, step: float) -> "Warp":
        """From some distinct values in order to their normal scores, with knots `step` apart."""
        wanted = np.arange(scores[0], scores[-1] - step / 2, step)
        knots = np.unique([0, *np.searchsorted(scores, wanted), len(scores) - 1])
        return cls(ordered[knots], scores[knots])

    @property
    def is_rising(self) -> bool:
        return len(self._inputs) > 1 and bool(np.all(np.diff(self._inputs) > 1e-100))

    @lazy
    def inverse(self) -> "Warp":
        return Warp(self._outputs, self._inputs)

    def __call__(self, values: Floats) -> Floats:
        return self._spline(values)

    def log_slopes(self, values: Floats) -> Floats:
        return np.log(self._spline(values, 1))

    @lazy
    def _spline(self) -> "scipy.interpolate.BSpline":
        return scipy.interpolate.make_interp_spline(self._inputs, self._outputs, k=1)


IDENTITY = Warp(np.array([0.0, 1.0]), np.array([0.0, 1.0]))


class MeasurementForecaster:
    """h(y) = Σ g_j(x_j) + noise, for whichever scale h and shape of noise the stopping rows prefer.

    The scales are those of `AdditiveNoise`, and the normal scores. Each is taken as a function of
    the normal `scores`, so that all are densities of those, whose marginal is known exactly.
    """

    n_statistics = 1

    def __init__(
        self,
        variable: Variable,
        scores: Floats,
        parts: tuple[Flags, Flags],
        own_terms: DesignMatrix | None,
    ) -> None:
        """`parts` flag the fitting and the stopping rows. Values that fill gaps are fitted too."""
        self.is_present, self._own_terms = variable.is_present, own_terms
        self.scores = np.where(self.is_present, scores, variable.normal_scores)
        self._is_fitted, self._stopping = parts[0], np.flatnonzero(parts[1] & self.is_present)
        firsts, step = np.unique(variable.codes, return_index=True)[1], len(scores) ** -0.25
        knots = variable.normal_scores[firsts]
        warps = [Warp.to_normal(values[firsts], knots, step) for values in variable.scales]
        self._scales = [IDENTITY, *(warp.inverse for warp in warps if warp.is_rising)]
        self._values = np.column_stack([scale(self.scores) for scale in self._scales])

    def forecast(self, design: DesignMatrix | None, ridge: float) -> MeasurementForecast:
        """With no `design`, from the covariates alone."""
        means = np.zeros_like(self._values)
        if design is None and self._own_terms is None:
            return self._forecast(IDENTITY, self.scores, means[:, 0], IDENTITY)
        if design is not None:
            means += _fitted(design, self._values, self._is_fitted, ridge)
        if self._own_terms is not None:
            means += _fitted(self._own_terms, self._values - means, self._is_fitted | True, RIDGE)
        rivals = [
            (scale, values, own_means, noise)
            for scale, values, own_means in zip(self._scales, self._values.T, means.T, strict=True)
            for noise in _noises((values - own_means)[self._is_fitted])
        ]
        return self._forecast(*max(rivals, key=lambda rival: self._stopping_gain(*rival)))

    def _stopping_gain(self, scale: Warp, values: Floats, means: Floats, noise: Warp) -> float:
        rows = self._stopping
        gains = _gains(self.scores[rows], scale, values[rows] - means[rows], noise)
        return float(cushioned(gains, len(values)).sum())

    def _forecast(
        self, scale: Warp, values: Floats, means: Floats, noise: Warp
    ) -> MeasurementForecast:
        quartiles = noise(np.array([-1, 1]) * special.ndtri(0.75))
        low, high = (scale.inverse(means + quartile) for quartile in quartiles)
        slopes, errors = (high - low) / np.diff(quartiles), noise.inverse(values - means)
        return MeasurementForecast(
            gains=_gains(self.scores, scale, values - means, noise),
            residuals=(errors.clip(-4, 4) * self._is_fitted)[:, None],
            errors=errors,
            centres=low - slopes * quartiles[0],
            slopes=slopes,
            noise=noise,
        )


def _fitted(design: DesignMatrix, values: Floats, is_fitted: Flags, ridge: float) -> Floats:
    information = Information(*design.plain_products(np.flatnonzero(is_fitted)), ridge)
    right = design.transposed_times(is_fitted[:, None] * values)
    return design.times(information.solve(right[:, None])[:, 0])


def _noises(errors: Floats) -> list[Warp]:
    """From a standard normal to Gaussian noise like this, and to noise of its own shape."""
    spread = max(float(np.sqrt(np.mean(errors**2))), LEAST_ERROR)
    ordered = np.sort(errors)
    scores: Floats = special.ndtri((np.arange(len(errors)) + 0.5) / len(errors))
    own = Warp.to_normal(ordered, scores, step=3 * len(errors) ** -0.2)
    gaussian = Warp(np.array([0.0, 1.0]), np.array([0.0, spread]))
    return [gaussian, own.inverse] if own.is_rising and spread > LEAST_ERROR else [gaussian]


def _gains(scores: Floats, scale: Warp, misses: Floats, noise: Warp) -> Floats:
    log_slopes = scale.log_slopes(scores) + noise.inverse.log_slopes(misses)
    return (scores**2 - noise.inverse(misses).clip(-100, 100) ** 2) / 2 + log_slopes
