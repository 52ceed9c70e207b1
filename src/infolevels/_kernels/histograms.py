"""Entropy estimators that need a whole histogram at once, since they are no sum over its cells."""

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
def histogram_entropy(method: int | None, masses: Ints, log_alphabet: float) -> float:
    """`masses` may hold zeros. With no `method`, Numba compiles nothing past the first line."""
    if method is None:
        return 0.0
    else:  # noqa: RET505
        counts, repeats = _distinct(masses)
        if repeats.sum() <= 1:
            return 0.0
        if method == CHAO_SHEN:
            return _chao_shen(counts, repeats)
        return _nsb(counts, repeats, math.exp(min(log_alphabet, MAX_LOG_ALPHABET)))


@kernel
def _distinct(masses: Ints) -> tuple[Floats, Floats]:
    """The counts above 0 that occur, and how many cells have each."""
    counts, repeats = np.zeros(len(masses), np.float64), np.zeros(len(masses), np.float64)
    n_distinct = 0
    for mass in masses:
        if mass > 0:
            at = 0
            while at < n_distinct and counts[at] != mass:
                at += 1
            counts[at], n_distinct = mass, max(n_distinct, at + 1)
            repeats[at] += 1
    return counts[:n_distinct], repeats[:n_distinct]


@helper
def _chao_shen(counts: Floats, repeats: Floats) -> float:
    total, singles = 0.0, 0.0
    for at in range(len(counts)):
        total += counts[at] * repeats[at]
        singles += repeats[at] * (counts[at] == 1)
    coverage = 1 - min(singles, total - 1) / total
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
            whole = math.exp(low + point * step)
            each = whole / alphabet
            weight = math.log(_prior_density(whole, alphabet)) - _log_rising(whole, total)
            for at in range(len(counts)):
                weight += repeats[at] * _log_rising(each, counts[at])
            log_weights[point], peak = weight, max(peak, weight)
        first, last = N_POINTS, 0
        for point in range(N_POINTS):
            if log_weights[point] > peak - NEGLIGIBLE_LOG_RATIO:
                first, last = min(first, point), point
        if last - first >= ENOUGH_POINTS or step < 1e-6:
            break
        low, high = low + (first - 1) * step, low + (last + 1) * step

    mass, entropy = 0.0, 0.0
    for point in range(first, last + 1):
        whole = math.exp(low + point * step)
        each = whole / alphabet
        summed = unseen * each * _digamma(each + 1)
        for at in range(len(counts)):
            summed += repeats[at] * (counts[at] + each) * _digamma(counts[at] + each + 1)
        weight = math.exp(log_weights[point] - peak)
        mass += weight
        entropy += weight * (_digamma(total + whole + 1) - summed / (total + whole))
    return entropy / mass


@helper
def _prior_density(whole: float, alphabet: float) -> float:
    """How fast the prior's mean entropy grows with the log of its total concentration."""
    return _trigamma_deficit(whole / alphabet) - _trigamma_deficit(whole)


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
