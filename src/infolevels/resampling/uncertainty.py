"""From splits to a bias correction and a 95% interval."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from infolevels._core.arrays import Flags, Floats
from infolevels.resampling.halves import Splits

# Past this ratio of bias to excess, bias no longer falls as 1 / rows, and cannot be extrapolated.
MAX_RATIO = 2.0
# The standard error of the ratio, as a share of it, from carrying it over to dependent columns.
RATIO_ERROR = 0.15


@dataclass(frozen=True)
class Uncertainty:
    """If rows depend on one another, the bias from that is `ratio` times the splits' excess."""

    splits: Splits
    freedom: float
    ratio: Floats | float = 0.0
    chance: Floats | float = 0.0  # The mean of scrambled tables, whose true value is 0.
    saturated: Flags | bool = False

    def calibrated(self, scrambled: Floats, excesses: Floats) -> "Uncertainty":
        """Take the ratio from scrambled tables and a split of each, both by [table, quantity].

        It exceeds 1 because neighbouring blocks are alike, and because bias saturates. Where the
        excess is lost in noise, it falls back to 1.
        """
        chance, excess, noise = scrambled.mean(axis=0), excesses.mean(axis=0), excesses.var(axis=0)
        prior = noise / 2 + 1e-30
        ratio = np.nan_to_num((chance * excess + prior) / (excess**2 + prior), nan=1.0)
        saturated = np.abs(chance) > MAX_RATIO * np.abs(excess) + scrambled.std(axis=0)
        return replace(self, ratio=ratio.clip(0, MAX_RATIO), chance=chance, saturated=saturated)

    def correction(self) -> Floats:
        """By [part, quantity]."""
        return np.nan_to_num(self.ratio * self.splits.mean_excess())

    def standard_error(self) -> Floats:
        correction = self.correction().mean(axis=0)
        noise = self.ratio**2 * self.splits.quadratic_variance() / len(self.splits.excesses)
        variance = np.maximum(self.ratio, 1) * self.splits.variance()
        return np.sqrt(variance + 2 * noise + (RATIO_ERROR * correction) ** 2)

    def interval(self, value: Floats, biases: Floats, sampling_error: Floats) -> Floats:
        """About a corrected `value`, and stretched to allow for further, less certain `biases`."""
        error = np.hypot(self.standard_error(), sampling_error)
        margin = special.stdtrit(self.freedom, 0.975) * error
        missed = np.where(self.saturated, self.chance - self.correction().mean(axis=0), 0)
        upward = np.maximum(biases, missed * (self.chance > 0)).clip(0)
        downward = np.minimum(biases, missed * (self.chance < 0)).clip(max=0)
        return np.array([value - upward - margin, value - downward + margin])
