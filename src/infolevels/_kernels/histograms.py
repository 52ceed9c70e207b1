"""Entropy estimators that need a whole histogram at once, since they are not sums over its cells.

These are Chao and Shen's (2003), and NSB: that of Nemenman, Shafee and Bialek (2002), which
averages over symmetric Dirichlet priors. The *alphabet* is the number of cells that could be
occupied.
"""

import math

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel

CHAO_SHEN, NSB = 0, 1

# NSB integrates over the log of the prior's total concentration. The grid closes in on the part
# of the range that holds the posterior, until that part spans many of its points.
LOG_CONCENTRATIONS = (-16.0, 32.0)
N_POINTS, ENOUGH_POINTS, NEGLIGIBLE_LOG_RATIO = 48, 24, 14.0
# More states than this are as good as infinitely many.
MAX_LOG_ALPHABET = 80.0


@kernel
def histogram_entropy(method: int | None, histogram: Ints, log_alphabet: float) -> float:
    """`histogram` may hold zeros. With no `method`, Numba skips compiling the estimators."""
    if method is None:
        return 0.0
    else:  # noqa: RET505
        counts, repeats = _distinct(histogram)
        if repeats.sum() <= 1:
            return 0.0
        if method == CHAO_SHEN:
            return _chao_shen(counts, repeats)
        return _nsb(counts, repeats, math.exp(min(log_alphabet, MAX_LOG_ALPHABET)))


@kernel
def _distinct(histogram: Ints) -> tuple[Floats, Floats]:
    """The counts above 0 that occur, and how many cells have each."""
    counts, repeats = np.zeros(len(histogram), np.float64), np.zeros(len(histogram), np.float64)
    n_distinct = 0
    for count in histogram:
        if count > 0:
            at = 0
            while at < n_distinct and counts[at] != count:
                at += 1
            counts[at], n_distinct = count, max(n_distinct, at + 1)
            repeats[at] += 1
    return counts[:n_distinct], repeats[:n_distinct]


@helper
def _chao_shen(counts: Floats, repeats: Floats) -> float:
    total, singletons = 0.0, 0.0
    for at in range(len(counts)):
        total += counts[at] * repeats[at]
        singletons += repeats[at] * (counts[at] == 1)
    coverage = 1 - min(singletons, total - 1) / total
    entropy = 0.0
    for at in range(len(counts)):
        share = coverage * counts[at] / total
        entropy += repeats[at] * share * math.log(share) / math.expm1(total * math.log1p(-share))
    return entropy


@kernel
def _nsb(counts: Floats, repeats: Floats, alphabet: float) -> float:
    total, unseen = 0.0, alphabet
    for at in range(len(counts)):
        total += counts[at] * repeats[at]
        unseen -= repeats[at]
    low, high = LOG_CONCENTRATIONS
    log_weights = np.empty(N_POINTS, np.float64)
    while True:
        step, peak = (high - low) / (N_POINTS - 1), -np.inf
        for point in range(N_POINTS):
            concentration = math.exp(low + point * step)
            per_cell = concentration / alphabet
            weight = math.log(_prior_density(concentration, alphabet))
            weight -= _log_rising(concentration, total)
            for at in range(len(counts)):
                weight += repeats[at] * _log_rising(per_cell, counts[at])
            log_weights[point], peak = weight, max(peak, weight)
        first, last = N_POINTS, 0
        for point in range(N_POINTS):
            if log_weights[point] > peak - NEGLIGIBLE_LOG_RATIO:
                first, last = min(first, point), point
        if last - first >= ENOUGH_POINTS or step < 1e-6:
            break
        low, high = low + (first - 1) * step, low + (last + 1) * step

    total_weight, entropy = 0.0, 0.0
    for point in range(first, last + 1):
        concentration = math.exp(low + point * step)
        per_cell = concentration / alphabet
        summed = unseen * per_cell * _digamma(per_cell + 1)
        for at in range(len(counts)):
            summed += repeats[at] * (counts[at] + per_cell) * _digamma(counts[at] + per_cell + 1)
        weight = math.exp(log_weights[point] - peak)
        total_weight += weight
        entropy += weight * (_digamma(total + concentration + 1) - summed / (total + concentration))
    return entropy / total_weight


@helper
def _prior_density(concentration: float, alphabet: float) -> float:
    """How fast the prior's mean entropy grows with the log of its total concentration."""
    return _trigamma_deficit(concentration / alphabet) - _trigamma_deficit(concentration)


@helper
def _trigamma_deficit(x: float) -> float:
    """1 - x ψ'(x + 1), without the cancellation at large x."""
    if x > 10:
        return _deficit_series(x)
    trigamma = (1 - _deficit_series(x + 10)) / (x + 10)
    for shift in range(1, 11):
        trigamma += 1 / (x + shift) ** 2
    return 1 - x * trigamma


@helper
def _deficit_series(x: float) -> float:
    return (1 / 2 - (1 / 6 - (1 / 30 - 1 / (42 * x * x)) / (x * x)) / x) / x


@helper
def _digamma(x: float) -> float:
    shifted = 0.0
    while x < 10:
        shifted, x = shifted - 1 / x, x + 1
    square = 1 / (x * x)
    return shifted + math.log(x) - 0.5 / x - square * (1 / 12 - square * (1 / 120 - square / 252))


@helper
def _log_rising(x: float, n: float) -> float:
    """ln Γ(x + n) - ln Γ(x). Stirling's form keeps the digits that a large x would cancel."""
    if x < 1e4:
        return math.lgamma(x + n) - math.lgamma(x)
    return (x - 0.5) * math.log1p(n / x) + n * (math.log(x + n) - 1) - n / (12 * x * (x + n))
