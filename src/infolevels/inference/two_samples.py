"""Whether the means of two samples differ, for several quantities at once."""

import math
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats
from infolevels.inference.significance import TIE_NATS

# With fewer relabellings than this, permuting could hardly give a small p-value.
MIN_RELABELLINGS = 100
VALUES_AT_ONCE = 2**18


@dataclass(frozen=True)
class MeanDifference:
    """By quantity. The limits are of 95% for each, and the p-values allow for all."""

    difference: Floats
    low: Floats
    high: Floats
    p_value: Floats
    n_permutations: int  # 0 if Student's t gave the p-values, with Bonferroni's correction


def mean_difference(
    a: Floats,
    b: Floats,
    *,
    paired: bool,
    other_error: Floats,
    n_permutations: int,
    rng: np.random.Generator,
) -> MeanDifference:
    """Of b less a, which are by [unit, quantity]. `other_error` is one that the units cannot show.

    Each quantity's Welch statistic, or paired t, is held against the largest of every relabelling
    (Westfall and Young, "Resampling-Based Multiple Testing"). Studentising keeps that near its
    level if the two samples differ in spread.
    """
    both = np.vstack([a, b])
    values, n_first = (b - a, 0) if paired else (both - both.mean(axis=0), len(a))
    as_given = (np.arange(len(values)) >= n_first)[None].astype(np.float64)
    welch = _paired if paired else _unpaired
    difference, variance, freedom = (each[0] for each in welch(values, as_given))
    error = np.sqrt(variance + other_error**2)
    margin = special.stdtrit(freedom, 0.975) * error
    labels = _relabellings(len(values), n_first, n_permutations, rng)
    if labels is None:
        single = 2 * special.stdtr(freedom, -np.abs(difference) / error)
        p_value = np.minimum(1, len(single) * single)
    else:
        largest = np.zeros(0)
        for some in np.array_split(labels, 1 + len(labels) * len(error) // VALUES_AT_ONCE):
            largest = np.append(largest, _z_scores(*welch(values, some)).max(axis=1))
        observed = _z_scores(difference, error**2, freedom)
        n_below = np.searchsorted(np.sort(largest), observed * (1 - 1e-9) - 1e-6)
        p_value = 1 - n_below / len(labels)
    n_drawn = 0 if labels is None else len(labels)
    return MeanDifference(difference, difference - margin, difference + margin, p_value, n_drawn)


def _relabellings(n: int, n_first: int, most: int, rng: np.random.Generator) -> Floats | None:
    """By [relabelling, unit], 1 for the second sample, or for a pair left as it is.

    They are all of them, or else the given one and `most` at random.
    """
    n_possible, as_given = math.comb(n, n_first) if n_first else 2**n, np.arange(n) >= n_first
    if n_possible < MIN_RELABELLINGS or not most:
        return None
    if n_possible <= most and n_first:
        labels = np.ones((n_possible, n))
        np.put_along_axis(labels, np.array([*combinations(range(n), n_first)]), 0, axis=1)
        return labels
    if n_possible <= most:
        return np.array([*product([0.0, 1.0], repeat=n)])
    drawn = rng.permuted(np.tile(as_given, (most, 1)), axis=1) if n_first else rng.random((most, n))
    return np.vstack([as_given, drawn > 0.5]).astype(np.float64)


def _unpaired(values: Floats, labels: Floats) -> tuple[Floats, Floats, Floats]:
    """By [relabelling, quantity]: the difference, its variance and their degrees of freedom."""
    sizes = [labels.shape[1] - labels[0].sum(), labels[0].sum()]
    means = [own @ values / n for own, n in zip((1 - labels, labels), sizes, strict=True)]
    variances = [
        np.maximum((own @ values**2 / n - mean**2) / (n - 1), TIE_NATS**2)
        for own, n, mean in zip((1 - labels, labels), sizes, means, strict=True)
    ]
    variance = variances[0] + variances[1]
    spread = variances[0] ** 2 / (sizes[0] - 1) + variances[1] ** 2 / (sizes[1] - 1)
    return means[1] - means[0], variance, variance**2 / spread


def _paired(values: Floats, labels: Floats) -> tuple[Floats, Floats, Floats]:
    n = len(values)
    mean = (2 * labels - 1) @ values / n
    variance = np.maximum((np.mean(values**2, axis=0) - mean**2) / (n - 1), TIE_NATS**2)
    return mean, variance, np.full(mean.shape, n - 1.0)


def _z_scores(difference: Floats, variance: Floats, freedom: Floats) -> Floats:
    """About the normal score with Student's tail, which makes unlike freedoms comparable."""
    return np.sqrt((freedom - 0.5) * np.log1p(difference**2 / variance / freedom))
