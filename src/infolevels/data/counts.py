"""Telling ordered counts from whole numbers that are only labels, by their histogram.

Labels can be renumbered at will, so their frequencies owe nothing to their values. Counts crowd
into part of their range, change gradually from one value to the next, and trail off at the top.
Merging labels would destroy information, so each of the three must hold.
"""

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints

# Four frequencies rise to one peak and fall in 8 of their 24 orders, which is no evidence.
MIN_VALUES = 5
# Wider histograms are not drawn. Such numbers are judged as rounded measurements.
MAX_RANGE = 2**16
# How often chance alone may decide a test. One misjudged column of many spoils a table.
LEVEL = 0.001
# Smoothness only excuses a second peak, and a dozen values could hardly reach that level.
SMOOTHNESS_LEVEL = 0.01


def are_counts(values: np.ndarray, frequencies: Ints) -> bool:
    """`values` are a column's distinct numbers."""
    if len(values) < MIN_VALUES:
        return False
    values = values.astype(np.float64)
    lowest = values.min()
    if not lowest + MAX_RANGE > values.max() or (values != values.round()).any():
        return False
    histogram = np.bincount((values - lowest).astype(np.intp), frequencies).astype(np.float64)
    if _has_shape_of_counts(histogram):
        return True
    # Counts often have extra zeros, which say nothing about the shape of the rest.
    has_extra_zeros = lowest == 0 and histogram[0] > histogram[1] and len(values) > MIN_VALUES
    return bool(has_extra_zeros) and _has_shape_of_counts(np.trim_zeros(histogram[1:]))


def _has_shape_of_counts(histogram: Floats) -> bool:
    is_gradual = _has_one_peak(histogram) or _is_smooth(histogram)
    return is_gradual and _is_crowded(histogram) and _trails_off(histogram)


def _is_crowded(histogram: Floats) -> bool:
    """Whether the variance is significantly below that of equally frequent values."""
    values, n_rows = np.arange(len(histogram)), histogram.sum()
    variance = histogram @ (values - histogram @ values / n_rows) ** 2 / (n_rows - 1)
    if_even = (values - values.mean()) ** 2
    return bool(variance < if_even.mean() + special.ndtri(LEVEL) * if_even.std() / n_rows**0.5)


def _has_one_peak(histogram: Floats) -> bool:
    """Whether no value is significantly rarer than some value on each side of it.

    The root of a Poisson frequency plus 3/8 has variance 1/4 (Anscombe's transform), so the
    difference of two has variance 1/2.
    """
    roots = np.sqrt(histogram + 3 / 8)
    rims = np.minimum(np.maximum.accumulate(roots), np.maximum.accumulate(roots[::-1])[::-1])
    return bool((rims - roots).max() < -special.ndtri(LEVEL) * 0.5**0.5)


def _is_smooth(histogram: Floats) -> bool:
    """Whether neighbouring values are significantly alike in frequency, as in a mixture of rates.

    Over all orders of k frequencies, von Neumann's ratio has mean 1 and variance (k - 2)/(k² - 1).
    """
    roots, k = np.sqrt(histogram), len(histogram)
    limit = 1 + special.ndtri(SMOOTHNESS_LEVEL) * np.sqrt((k - 2) / (k**2 - 1))
    return bool(np.sum(np.diff(roots) ** 2) / 2 < limit * k * roots.var())


def _trails_off(histogram: Floats) -> bool:
    """Whether the first unseen value above the peak could have been missed by chance.

    If frequencies go on falling by the ratio r, the m rows that have either of two neighbouring
    values all have the lower one with probability (1 + r)^-m. Classes numbered by size end sooner.
    """
    peak = int(histogram.argmax())
    last = peak + int(np.append(histogram[peak:], 0).argmin()) - 1
    ratio = histogram[last] / histogram[max(last - 1, peak)]
    return bool(histogram[last] * np.log1p(min(ratio, 1)) < -np.log(LEVEL))
