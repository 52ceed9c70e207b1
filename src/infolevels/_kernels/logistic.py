"""The logistic function and its log-likelihood, in loops that vectorise. The C library's do not."""

import math

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import bare_kernel, helper

u64 = np.uint64

MOST_LOG_ODDS = 200.0
MAX_UNCOMPILED_ROWS = 4096  # The kernel would save a call 50 µs at most.
# A product of so many factors, each from 1 to 2, is finite. It needs just one logarithm.
FACTORS_AT_ONCE = 512
# Adding this leaves the nearest whole number in a float's last bits.
ROUNDER = 1.5 * 2.0**52
LOG_2_HIGH, LOG_2_LOW = 0.693145751953125, 1.4286068203094173e-06


def logistic(
    values: Floats, scale: float, shift: float, states: Ints, counts: Floats
) -> tuple[Floats, float]:
    """Each row's chance of state 1, and the log-likelihood of the `states`.

    The log-odds are `scale` times the row's value, plus `shift`.
    """
    if len(values) <= MAX_UNCOMPILED_ROWS:
        log_odds = (values * scale + shift).clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
        totals = 1 + (odds := np.exp(log_odds))
        return odds / totals, float(counts @ (states * log_odds - np.log(totals)))
    chances, terms = np.empty(len(values)), np.empty((2, FACTORS_AT_ONCE))
    values = np.ascontiguousarray(values)
    return chances, _logistic(values, scale, shift, states, counts, chances, terms)


@bare_kernel
def _logistic(
    values: Floats, scale: float, shift: float, states: Ints, counts: Floats, chances: Floats,
    terms: Floats,
) -> float:  # fmt: skip
    total, factors, losses = 0.0, terms[0], terms[1]
    for first in range(u64(0), u64(len(values)), u64(FACTORS_AT_ONCE)):
        n_rows, n_weighted = min(u64(FACTORS_AT_ONCE), u64(len(values)) - first), 0
        for at in range(n_rows):
            log_odds = values[first + at] * scale + shift
            size = abs(log_odds) if abs(log_odds) < MOST_LOG_ODDS else MOST_LOG_ODDS
            odds, count = _exp(-size), counts[first + at]
            chances[first + at] = (1.0 if log_odds > 0 else odds) / (1 + odds)
            factors[at] = 1 + odds if count else 1.0
            losses[at] = count * size if (log_odds > 0) != (states[first + at] > 0) else 0.0
            n_weighted += (count != 0) & (count != 1)
        product, loss = 1.0, 0.0
        for at in range(n_rows):
            product, loss = product * factors[at], loss + losses[at]
        total -= loss + math.log(product)
        for at in range(n_rows if n_weighted else u64(0)):
            total -= (counts[first + at] - 1) * math.log(factors[at])
    return total


@helper
def _exp(x: float) -> float:
    """A power of two, times Taylor's series for what is left. That is under 0.35 in size."""
    rounded = np.float64(x * (1 / math.log(2)) + ROUNDER)
    r = x - (rounded - ROUNDER) * LOG_2_HIGH - (rounded - ROUNDER) * LOG_2_LOW
    r2 = r * r
    r4 = r2 * r2
    low = (1 + r) + r2 * (1 / 2 + r * (1 / 6))
    middle = (1 / 24 + r * (1 / 120)) + r2 * (1 / 720 + r * (1 / 5040))
    high = (1 / 40320 + r * (1 / 362880)) + r2 * (1 / 3628800 + r * (1 / 39916800))
    power = np.int64((np.float64(rounded).view(np.int64) + 1023 & 2047) << 52).view(np.float64)
    return float(power * (low + r4 * (middle + r4 * (high + r4 * (1 / 479001600)))))
