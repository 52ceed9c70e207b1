"""From splits to a bias correction and a 95% interval.

If bias falls as 1 / rows, each half has twice the whole's, so the halves' mean excess over the
whole equals the bias. For dependent rows the bias is `ratio` times that excess, and the ratio is
measured on surrogates, whose true value is 0. Where it is over `MAX_RATIO` the bias is *saturated*:
it no longer falls as 1 / rows, and cannot be corrected.

The interval is the corrected value ± t · standard error. Each end then moves out by whatever bias
may be left on its side: that of unseen patterns, and that of a larger ratio than was measured.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from infolevels._core.arrays import Flags, Floats
from infolevels.inference.halves import Splits

# Past this ratio of bias to excess, bias no longer falls as 1 / rows, and cannot be extrapolated.
MAX_RATIO = 2.0
# The standard error of the ratio, as a share of it, from carrying it over to dependent columns.
# Without it, the calibration's case "7 bits, slowly" is covered less often.
RATIO_ERROR = 0.15


@dataclass(frozen=True)
class Uncertainty:
    """If rows depend on one another, the bias from that is `ratio` times the splits' excess."""

    splits: Splits
    freedom: float  # The degrees of freedom of the variance.
    rows_are_independent: bool = True
    ratio: Floats | float = 0.0
    chance: Floats | float = (
        0.0  # The mean over tables of independent columns, whose true value is 0.
    )
    saturated: Flags | bool = False

    def calibrated(self, independent: Floats, excesses: Floats) -> "Uncertainty":
        """Take the ratio from tables of independent columns and their splits, by [table, quantity].

        It exceeds 1 because neighbouring blocks are alike, and because bias saturates. Where the
        excess is lost in noise, it falls back to 1.
        """
        chance, excess, noise = (
            independent.mean(axis=0),
            excesses.mean(axis=0),
            excesses.var(axis=0),
        )
        shrinkage = noise / 2 + 1e-30
        ratio = np.nan_to_num((chance * excess + shrinkage) / (excess**2 + shrinkage), nan=1.0)
        saturated = np.abs(chance) > MAX_RATIO * np.abs(excess) + independent.std(axis=0)
        return replace(self, ratio=ratio.clip(0, MAX_RATIO), chance=chance, saturated=saturated)

    def uncorrectable(self) -> Floats:
        """The size of the bias from dependent rows where it saturates, and elsewhere 0."""
        saturated = np.broadcast_to(self.saturated, self.splits.excesses.shape[-1])
        return np.where(saturated, np.abs(self.chance), 0)

    def correction(self) -> Floats:
        """By [part, quantity]."""
        return np.nan_to_num(self.ratio * self.splits.mean_excess())

    def largest_ratio(self) -> Floats:
        """Dependent columns can have rarer patterns than independent ones, so saturate sooner.

        Halves and quarters show that, though about twice as strongly as the whole table has it.
        """
        own = self.splits.extrapolated_ratio().clip(max=MAX_RATIO**2)
        return np.maximum(self.ratio, np.minimum(own, np.sqrt(own)))

    def standard_error(self) -> Floats:
        correction = self.correction().mean(axis=0)
        noise = self.ratio**2 * self.splits.quadratic_variance() / len(self.splits.excesses)
        variance = np.maximum(self.ratio, 1) * self.splits.variance()
        return np.sqrt(variance + 2 * noise + (RATIO_ERROR * correction) ** 2)

    def interval(
        self, value: Floats, biases: Floats, error: Floats, *, leaves_bias: bool
    ) -> Floats:
        """About a corrected `value`, with a further `error` and two limits on the hidden `biases`.

        `leaves_bias` says that the estimator has other bias, even for independent rows.
        """
        margin = special.stdtrit(self.freedom, 0.975) * np.hypot(self.standard_error(), error)
        if self.rows_are_independent:
            other = leaves_bias * self.splits.mean_excess().mean(axis=0)
        else:  # The correction may already hold the hidden bias.
            biases = np.vstack([biases, np.zeros_like(value)])
            most = np.nan_to_num(self.largest_ratio() * self.splits.mean_excess().mean(axis=0))
            most = np.where(
                self.saturated & (np.abs(self.chance) > np.abs(most)), self.chance, most
            )
            other = most - self.correction().mean(axis=0)
        low = value - biases.max(axis=0) - other.clip(min=0) - margin
        return np.array([low, value - biases.min(axis=0) - other.clip(max=0) + margin])
