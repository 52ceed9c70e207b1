"""P-values from surrogates, for several quantities at once."""

from dataclasses import dataclass, replace

import numpy as np

from infolevels._core.arrays import Floats

LEVEL = 0.05
# Under this, a headline says only that a p-value is, and tests of orders look no further.
SMALLEST_SHOWN = 0.001
TIE_NATS = 1e-11


def p_in_words(p_value: float) -> str:
    return f"p < {SMALLEST_SHOWN}" if p_value < SMALLEST_SHOWN else f"p = {p_value:.2g}"


@dataclass(frozen=True)
class NullTest:
    """Whether each observed value exceeds its surrogates, which run along the first axis."""

    observed: Floats
    surrogates: Floats
    is_two_sided: bool = False  # Then it is the distance from their mean that counts.
    # Whether the null may have few different tables, as shuffling whole groups does. Otherwise,
    # surrogates tie only because counts are whole numbers.
    may_repeat: bool = False

    def p_values(self) -> Floats:
        """The table counts as one more surrogate, so none is 0. A NaN counts against it."""
        observed, surrogates = self.observed, self.surrogates
        if self.is_two_sided:
            centre = np.vstack([observed, self._filled()]).mean(axis=0)
            observed, surrogates = np.abs(observed - centre), np.abs(surrogates - centre)
        n_below = np.sum(surrogates < observed - TIE_NATS, axis=0)
        p_values = (len(surrogates) + 1 - n_below) / (len(surrogates) + 1)
        return np.where(np.isnan(observed), np.nan, p_values)

    def family_p_values(self) -> Floats:
        """Allowing for having looked at them all: against each surrogate's largest z-score."""
        tables = np.vstack([self.observed, self._filled()])
        deviations = tables - tables.mean(axis=0)
        scores = np.nan_to_num(deviations / np.maximum(tables.std(axis=0), 1e3 * TIE_NATS))
        largest = scores[1:].max(axis=1, keepdims=True, initial=-np.inf)
        return np.maximum(NullTest(scores[0], largest).p_values(), self.p_values())

    def can_reject(self) -> bool:
        """Not with too few surrogates, or too few different ones, as with few groups.

        The table could at best have tied with the largest. Ties at 0 are another matter: they mean
        that there is nothing to find.
        """
        drawn, observed = self.surrogates[:, 0], self.observed[0]
        largest = np.nanmax(drawn, initial=observed)
        n_tied = np.sum(drawn >= largest - TIE_NATS)
        if n_tied and abs(largest) <= TIE_NATS:
            return True
        # One that is largest by itself is no sign of repeats.
        n_repeats = n_tied if self.may_repeat and n_tied > 1 else 0
        return bool((1 + n_repeats) / (1 + len(drawn)) < LEVEL)

    def band(self) -> Floats:
        """A value above the band is significant."""
        return np.quantile(self._filled(), [LEVEL, 1 - LEVEL], axis=0)

    def first(self, n_quantities: int) -> "NullTest":
        kept = slice(n_quantities)
        return replace(self, observed=self.observed[kept], surrogates=self.surrogates[:, kept])

    def _filled(self) -> Floats:
        return np.where(np.isnan(self.surrogates), self.observed, self.surrogates)
