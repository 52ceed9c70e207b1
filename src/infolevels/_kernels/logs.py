"""Half the logs of variances, which are Gaussian entropies but for a constant."""

import math

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.jit import helper

u64 = np.uint64

# Variables are standardised, so a conditional variance (the elimination's pivot) below this is
# rounding error.
MIN_VARIANCE = 1e-11
_HALF_ROOT_BITS = int(np.sqrt(0.5).view(np.int64))


@helper
def half_log(variance: float) -> float:
    return 0.5 * math.log(variance) if variance > MIN_VARIANCE else np.nan


@helper
def half_logs(values: Floats, base: float) -> None:
    """In place, `base` plus half the log. The C library's log would not vectorise."""
    for at in range(u64(len(values))):
        bits = np.float64(values[at]).view(np.int64)
        exponent = (bits - _HALF_ROOT_BITS) >> 52
        near_one = np.int64(bits - (exponent << 52)).view(np.float64)
        s = (near_one - 1) / (near_one + 1)  # Half the log is atanh(s), and |s| < 0.172.
        z = s * s
        z2, z4 = z * z, (z * z) * (z * z)
        low = (1 + z * (1 / 3)) + z2 * (1 / 5 + z * (1 / 7))
        high = (1 / 9 + z * (1 / 11)) + z2 * (1 / 13 + z * (1 / 15)) + z4 * (1 / 17 + z * (1 / 19))
        whole = np.float64(np.int32(exponent)) * (0.5 * math.log(2))
        values[at] = base + (whole + s * (low + z4 * high)) if values[at] > 0 else np.nan
