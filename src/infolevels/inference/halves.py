"""How a statistic varies and is biased, from random splits of the rows into two halves.

An estimate's error is a linear term plus a quadratic one, and near independence the second is all
there is. The halves' *contrast* has the variance of the first plus twice that of the second. Their
mean's *excess* over the whole is a fresh draw of the second, so it shows both that variance and
the bias. A bootstrap would not do: its repeated rows look like dependence.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import UnresolvedError
from infolevels.data.rows import Rows

Evaluate: TypeAlias = Callable[[Rows], Floats]


def random_half(rows: Rows, units: Ints | None, rng: np.random.Generator) -> Ints:
    """How often each row occurs in it. Neither it nor the rest is empty."""
    if units is not None:
        n_units = int(units.max()) + 1
        return rows.counts * (rng.permutation(n_units) < n_units // 2)[units]
    if rows.total < 2:
        raise UnresolvedError("One row cannot be resampled. Give more rows, or n_resamples=0.")
    while not 0 < (counts := rng.binomial(rows.counts, 0.5)).sum() < rows.total:
        pass
    return counts


def split(
    evaluate: Evaluate,
    rows: Rows,
    whole: Floats,
    units: Ints | None,
    rng: np.random.Generator,
    *,
    twice: bool = False,
) -> Floats:
    """The contrast and the excess of one split, and if `twice`, the excess of a half's split."""
    counts = random_half(rows, units, rng)
    share = counts.sum() / rows.total
    half = rows.with_counts(counts)
    one, other = evaluate(half), evaluate(rows.with_counts(rows.counts - counts))
    found = [
        np.sqrt(share * (1 - share)) * (one - other),
        share * one + (1 - share) * other - whole,
    ]
    if twice and units is not None:
        kept = np.unique(units[counts > 0], return_inverse=True)[1]
        found.append(2 * share * split(evaluate, half, one, kept, rng)[1])
    return np.array(found)


def split_bias(
    evaluate: Evaluate,
    rows: Rows,
    whole: Floats,
    units: Ints | None,
    rng: np.random.Generator,
    n_splits: int,
) -> Floats:
    """The bias of the values on the `whole`, if it falls as 1 / rows."""
    excesses = [split(evaluate, rows, whole, units, rng)[1] for _ in range(n_splits)]
    return np.nan_to_num(excesses).mean(axis=0)


@dataclass(frozen=True)
class Splits:
    """By [split, replicate, part, quantity]. A half too small for a quantity gives NaN."""

    contrasts: Floats
    excesses: Floats
    second_excesses: Floats | None = None  # Of a half's own split into quarters.

    def mapped(self, linear: Callable[[Floats], Floats]) -> "Splits":
        second = None if self.second_excesses is None else linear(self.second_excesses)
        return Splits(linear(self.contrasts), linear(self.excesses), second)

    def mean_excess(self) -> Floats:
        """By [part, quantity]: the bias, if that falls as 1 / rows."""
        return _mean(self.excesses.mean(axis=1))

    def extrapolated_ratio(self) -> Floats:
        """Of the bias to the excess, if the bias follows the power law that the quarters show."""
        assert self.second_excesses is not None
        growths = (self.second_excesses - self.excesses).mean(axis=(1, 2))
        growth, excess = _mean(growths), self.mean_excess().mean(axis=0)
        # The noise in the growth shrinks the ratio towards 1.
        shrinkage = 2 * _mean((growths - growth) ** 2) / len(growths) + 1e-30
        growth = np.where(growth * excess > 0, growth, 0)
        ratio = (excess**2 + shrinkage) / (excess * growth + shrinkage)
        return np.nan_to_num(ratio, nan=1.0)

    def quadratic_variance(self) -> Floats:
        excesses, n_splits = self.excesses.mean(axis=2), len(self.excesses)
        return _row_variance(excesses - _mean(excesses)) * n_splits / (n_splits - 1)

    def part_errors(self, n_quantities: int) -> Floats:
        """Roughly the standard error of each part's sum over the first few quantities."""
        return np.sqrt(_mean(self.contrasts[..., :n_quantities].sum(axis=3).mean(axis=1) ** 2))

    def variance(self) -> Floats:
        """The contrast holds the linear error's variance once, and the quadratic error's twice."""
        quadratic = self.quadratic_variance()
        contrast = _row_variance(self.contrasts.mean(axis=2))
        return np.maximum(quadratic, contrast - quadratic)


def _mean(values: Floats) -> Floats:
    """Over the splits that have a value, if most do."""
    n_known = np.sum(~np.isnan(values), axis=0)
    return np.nansum(values, axis=0) / np.where(2 * n_known > len(values), n_known, np.nan)


def _row_variance(deviations: Floats) -> Floats:
    """The replicates' covariance is due to the rows, and the rest to sampling subsets.

    Two standard errors of that covariance are added, since it comes from few splits.
    """
    shared = _mean(deviations[:, 0] * deviations[:, -1]).clip(0)
    total = _mean(deviations.mean(axis=1) ** 2)
    return shared + 2 / np.sqrt(len(deviations)) * (total - shared).clip(0)
