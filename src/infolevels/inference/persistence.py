"""How long a product of columns stays alike from row to row, if the columns are independent.

By Bartlett's formula its autocorrelation is the product of theirs. So each column has a *factor* at
each lag, and a pair's spectrum is 1 + P(0) + 2 Σ P(lag) cos(ω lag), where P is the product of their
factors. In time, a factor is the autocorrelation, and 0 at lag 0. Among groups a lag is a number of
groups, and the factors are scaled by how alike a group's rows are.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from infolevels._core.arrays import Floats, Ints
from infolevels.data.columns import joint_codes
from infolevels.data.dataset import Dataset
from infolevels.inference.significance import LEVEL
from infolevels.inference.time_order import about_means, lagged_sums

# Cosines are used while they understate the variance by no more than this share. It is small
# because dependent columns can have a product that is as slow as they are, which quadruples it.
TOLERATED_BIAS = 0.025
MIN_FREEDOM = 4  # Each half of the rows needs two: an odd cosine and an even one.
# Limits on work: the columns that judge a sum of all terms, and the rows of an autocorrelation.
MAX_COLUMNS, MAX_ROWS = 256, 100_000
# Past its first zero, an autocorrelation counts only if it is this many times the median one. For
# Gaussian noise that is five standard deviations.
STANDS_OUT = 7.5


class Band(NamedTuple):
    freedom: int  # how many cosines are used
    design_effect: float = 1.0  # how many rows tell as much about a dependence as one independent
    shortfall: float = 1.0  # the total's variance over the mean of those cosines'

    @property
    def is_flat(self) -> bool:
        return self.shortfall * (1 - TOLERATED_BIAS) <= 1


class Persistence:
    def __init__(
        self, dataset: Dataset, factors: Callable[[int], Floats], length: int, n_units: int
    ) -> None:
        self._factors, self._length, self._n_units = cache(factors), length, n_units
        self._weight = cache(partial(_weight, self._factors))
        self._sources = _some_sources(dataset)
        self._target = None if dataset.target is None else len(dataset.columns)
        self._by_pair: dict[tuple[int, ...], Band] = {}

    def of_slowest_pair(self, variables: Sequence[int]) -> Band:
        """One slow column does no harm by itself. With a target, the pair must hold it."""
        ranked = sorted(variables, key=lambda at: (at == self._target, self._weight(at)))
        if (pair := tuple(sorted(ranked[-2:]))) not in self._by_pair:
            self._by_pair[pair] = self._band(_product(*map(self._factors, pair)))
        return self._by_pair[pair]

    def of_all_pairs(self) -> Band:
        """Slow columns count for more, as their chance sums do."""
        weights = np.array([self._weight(at) for at in self._sources])
        total, squares = np.zeros((2, self._length))
        for weight, at in zip(weights, self._sources, strict=True):
            part = weight * self._factors(at)
            total[: len(part)] += part
            squares[: len(part)] += part**2
        if self._target is not None:
            return self._band(_product(self._factors(self._target), total) / weights.sum())
        pairs = total**2 - squares
        return self._band(pairs / (weights.sum() ** 2 - weights @ weights))

    def _band(self, product: Floats) -> Band:
        spectrum = 1 - product[0] + 2 * _cosine_sums(product, self._length, self._n_units)
        means = np.cumsum(spectrum[1:]) / np.arange(1, self._n_units)
        is_flat = np.logical_and.accumulate(means >= (1 - TOLERATED_BIAS) * spectrum[0])
        freedom = min(self._n_units - 1, max(MIN_FREEDOM, int(is_flat.sum())))
        return Band(freedom, float(spectrum[0]), max(1, spectrum[0] / max(means[freedom - 1], 1)))


def _weight(factors_of: Callable[[int], Floats], variable: int) -> float:
    factors = factors_of(variable)
    return 1 + 2 * float(factors @ factors) - factors[0] ** 2


def _product(one: Floats, other: Floats) -> Floats:
    """Factors are 0 past their ends."""
    return one[: len(other)] * other[: len(one)]


def _cosine_sums(values: Floats, length: int, n_frequencies: int) -> Floats:
    """Σ values[lag] cos(π k lag / length), for the first few k."""
    lags = np.flatnonzero(values)
    if len(lags) * n_frequencies > 2 * length:
        return fft.rfft(values, 2 * length).real[:n_frequencies]
    return np.cos(np.outer(np.arange(n_frequencies) * (np.pi / length), lags)) @ values[lags]


def in_time(dataset: Dataset, in_order: Ints, n_units: int) -> Persistence:
    series = _series(dataset)

    def factors(variable: int) -> Floats:
        values = series(variable)[in_order[:MAX_ROWS]]
        sizes = _autocorrelation(values)
        if dataset.columns_and_target[variable].is_measurement:
            sizes = np.maximum(sizes, _autocorrelation(np.abs(values) - np.abs(values).mean()))
        return np.append(0, np.trim_zeros(sizes[1:], "b"))

    return Persistence(dataset, factors, len(in_order), n_units)


def among_groups(dataset: Dataset, labels: Ints) -> tuple[Persistence, bool]:
    """And whether neighbouring groups are alike, as trials that are cut from one recording are."""
    series, sizes = _series(dataset), np.bincount(labels)
    n_partners = max(1.0, float(sizes @ (sizes - 1)) / len(labels))

    @cache
    def summed(variable: int) -> tuple[Floats, float]:
        """By group; and the correlation between two rows of one."""
        sums = np.bincount(labels, values := series(variable)).astype(np.float64)
        return sums, float(np.clip((sums @ sums / (values @ values + 1e-9) - 1) / n_partners, 0, 1))

    totals = (summed(at)[0] for at in _some_sources(dataset))
    z_scores = [len(sizes) ** 0.5 * (s[1:] @ s[:-1]) / (s @ s + 1e-9) for s in totals]
    pooled = special.ndtr(-sum(z_scores) / len(z_scores) ** 0.5)
    are_alike = bool(min(pooled, len(z_scores) * special.ndtr(-max(z_scores))) < LEVEL / 2)

    def factors(variable: int) -> Floats:
        sums, correlation = summed(variable)
        return n_partners**0.5 * correlation * (_autocorrelation(sums) if are_alike else np.ones(1))

    return Persistence(dataset, factors, len(sizes), len(sizes)), are_alike


def _some_sources(dataset: Dataset) -> range:
    return range(0, len(dataset.columns), -(-len(dataset.columns) // MAX_COLUMNS))


def _series(dataset: Dataset) -> Callable[[int], Floats]:
    """A variable, less what the covariates explain and, for a source, a target's labels."""
    columns, target = dataset.columns_and_target, dataset.target
    classes = dataset.strata
    if target is not None and not target.is_measurement:
        classes = joint_codes([classes, target.codes])
    return lambda at: about_means(columns[at], dataset.strata if columns[at] is target else classes)


def _autocorrelation(values: Floats) -> Floats:
    """Its size by lag, with 0 where it is noise."""
    sums = lagged_sums(values)
    sizes = np.abs(sums) / max(sums[0], 1e-9)
    # The noise is judged at the lags over which the series varies, which may be a part of it.
    energy = np.cumsum(values**2)
    span = int(np.ptp(np.searchsorted(energy, energy[-1] * np.array([0.05, 0.95]))))
    is_real = sizes > STANDS_OUT * np.median(sizes[: span // 2 + 1])
    first_zero = max(1, int(np.argmax(sums <= 0)))
    is_real[:first_zero] = True
    # A rhythm's goes on, for as long as each further swing is above the noise.
    swings = np.maximum.reduceat(sizes, np.arange(first_zero, len(sizes), 2 * first_zero))
    noise = np.median(swings[: span // (8 * first_zero) + 1])
    is_real[: first_zero * (1 + 2 * np.argmax(swings <= 2 * noise))] = True
    return sizes * is_real
