"""How a statistic varies and is biased, from random splits of the rows into two halves.

An estimate's error is a linear term plus a quadratic one, and near independence the second is all
there is. The halves' *contrast* has the variance of the first plus twice that of the second. Their
mean's *excess* over the whole is a fresh draw of the second, so it shows both that variance and
the bias. A bootstrap would not do: its repeated rows look like dependence.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels.data.rows import Rows
from infolevels.resampling.statistic import Sketch

# For a quadratic error this would be 1. The default estimator also has noise from small counts
# being odd or even, which the contrast and the excess hold equally.
EXCESS_IN_CONTRAST = 0.75


def split(
    sketch: Sketch, rows: Rows, whole: Floats, units: Ints | None, rng: np.random.Generator
) -> Floats:
    """The contrast and the excess of one split."""
    counts: Ints
    while True:
        if units is None:
            counts = rng.binomial(rows.counts, 0.5)
        else:
            n_units = int(units.max()) + 1
            counts = rows.counts * (rng.permutation(n_units) < n_units // 2)[units]
        if 0 < (share := counts.sum() / rows.total) < 1:
            break
    one, other = (sketch(rows.with_counts(half)) for half in (counts, rows.counts - counts))
    contrast = np.sqrt(share * (1 - share)) * (one - other)
    return np.array([contrast, share * one + (1 - share) * other - whole])


@dataclass(frozen=True)
class Splits:
    """By [split, twin, part, quantity]. A half too small for a quantity gives NaN."""

    contrasts: Floats
    excesses: Floats

    def mapped(self, linear: Callable[[Floats], Floats]) -> "Splits":
        return Splits(linear(self.contrasts), linear(self.excesses))

    def mean_excess(self) -> Floats:
        """By [part, quantity]: the bias, if that falls as 1 / rows."""
        return _mean(self.excesses.mean(axis=1))

    def quadratic_variance(self) -> Floats:
        excesses, n_splits = self.excesses.mean(axis=2), len(self.excesses)
        return _row_variance(excesses - _mean(excesses)) * n_splits / (n_splits - 1)

    def variance(self) -> Floats:
        quadratic = self.quadratic_variance()
        contrast = _row_variance(self.contrasts.mean(axis=2))
        return np.maximum(quadratic, contrast - EXCESS_IN_CONTRAST * quadratic)


def _mean(values: Floats) -> Floats:
    """Over the splits that have a value, if most do."""
    n_known = np.sum(~np.isnan(values), axis=0)
    return np.nansum(values, axis=0) / np.where(2 * n_known > len(values), n_known, np.nan)


def _row_variance(deviations: Floats) -> Floats:
    """What twins share is due to the rows. A little of the rest covers the noise in that."""
    shared = _mean(deviations[:, 0] * deviations[:, 1]).clip(0)
    total = _mean(deviations.mean(axis=1) ** 2)
    return shared + 2 / np.sqrt(len(deviations)) * (total - shared).clip(0)
