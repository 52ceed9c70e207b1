"""The result of a plain measure."""

import math


class Estimate(float):
    """The value of a plain measure, as a float.

    Attributes
    ----------
    low, high
        A 95% interval, or NaN without `n_resamples`.
    p_value
        Against the null, which by default is independence. NaN without `n_resamples`.
    """

    low: float
    high: float
    p_value: float

    def __new__(
        cls, value: float, low: float = math.nan, high: float = math.nan, p_value: float = math.nan
    ) -> "Estimate":
        estimate = super().__new__(cls, value)
        estimate.low, estimate.high, estimate.p_value = float(low), float(high), float(p_value)
        return estimate
