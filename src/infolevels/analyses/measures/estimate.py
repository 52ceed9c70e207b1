"""The result of a plain measure."""

import math


class Estimate(float):
    """A float. With `n_resamples` it also has a 95% interval and a p-value; otherwise NaNs."""

    low: float
    high: float
    p_value: float

    def __new__(
        cls, value: float, low: float = math.nan, high: float = math.nan, p_value: float = math.nan
    ) -> "Estimate":
        estimate = super().__new__(cls, value)
        estimate.low, estimate.high, estimate.p_value = float(low), float(high), float(p_value)
        return estimate
