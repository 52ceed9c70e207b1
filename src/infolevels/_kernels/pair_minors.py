"""The last two levels of `schur`'s walk at once: every variable and pair below one subset.

Only each variable's sum over its pairs is wanted, and that is the log of a product. Taking every
pair twice, once for each of its variables, makes those products run side by side in a vector.
"""

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.jit import helper
from infolevels._kernels.logs import MIN_VARIANCE, half_logs

u64 = np.uint64

# Loops run over a multiple of this many variables, so that none ends one variable at a time.
PADDING = 8
# So many variances, each above `MIN_VARIANCE`, cannot multiply to less than a float holds.
MAX_FACTORS = 27


def new_scratch(width: int) -> Floats:
    """Its last row is 0 but for a 1 at `width`, so it holds each row of an identity matrix."""
    scratch = np.zeros((8, 2 * width + PADDING))
    scratch[7, width] = 1.0
    return scratch


@helper
def add_pairs(
    parent: Floats, index: int, first: int, n_members: int, base: float, sign: float,
    scratch: Floats, sums: Floats, size: int,
) -> tuple[float, float]:  # fmt: skip
    """Score a subset with each one and each two of the first `n_members` variables added.

    The subset has `size` variables, the score `base`, and its lowest at `index`. `parent` is the
    whole covariance given the rest of it, with padded rows. The scores times `sign` are added to
    `sums` as in `schur.sum_log_minors`. Returns their totals for the two sizes.
    """
    variances, inverses, with_target, left = scratch[0], scratch[1], scratch[2], scratch[3]
    singles, products, doubles, along = scratch[4], scratch[5], scratch[6], parent[index]
    end = u64(first + n_members)
    padded = (end + u64(PADDING - 1)) // u64(PADDING) * u64(PADDING)
    inverse = 1 / _resolved(along[index])
    for j in range(end):
        variances[j] = parent[j, j]
    of_target, target_slope = parent[0, 0] - along[0] * along[0] * inverse, along[0] * inverse
    for j in range(padded):
        variances[j] = singles[j] = _resolved(variances[j] - along[j] * along[j] * inverse)
        inverses[j], doubles[j] = 1 / variances[j], 0.0
    for j in range(padded if first else u64(0)):
        with_target[j] = parent[0, j] - target_slope * along[j]
        left[j] = singles[j] = _resolved(of_target - with_target[j] * with_target[j] * inverses[j])

    for start in range(u64(first), end, u64(MAX_FACTORS)):
        for j in range(padded):
            products[j] = 1.0
        for i in range(start, min(start + u64(MAX_FACTORS), end)):
            slope, scale = along[i] * inverse, inverses[i]
            if first:
                own_slope, own_left = with_target[i] * scale, left[i]
                for j in range(padded):
                    shared = parent[i, j] - slope * along[j]
                    variance = _resolved(variances[j] - shared * shared * scale)
                    rest = with_target[j] - shared * own_slope
                    products[j] *= 1.0 if j == i else _resolved(own_left - rest * rest / variance)
            else:
                # Given itself a variable has no variance. Adding 1 is quicker than skipping it.
                identity = scratch[7, len(parent) - np.int64(i) :]
                for j in range(padded):
                    shared = parent[i, j] - slope * along[j]
                    variance = variances[j] - shared * shared * scale
                    products[j] *= _resolved(variance + identity[j])
        half_logs(products[:padded], 0.0)
        for j in range(padded):
            doubles[j] += products[j]

    half_logs(singles[:padded], 0.0 if first else base)
    of_singles, of_doubles = 0.0, 0.0
    for j in range(u64(first), end):
        of_singles += singles[j]
    for j in range(u64(first), end):
        # Without a target, a pair's score is its other variable's and this one's given that.
        double = doubles[j] if first else doubles[j] + (of_singles - singles[j])
        sums[u64(size + 1), j - u64(first)] += sign * singles[j]
        sums[u64(size + 2), j - u64(first)] += sign * double
        of_doubles += double
    return sign * of_singles, sign * of_doubles / 2


@helper
def _resolved(variance: float) -> float:
    return variance if variance > MIN_VARIANCE else np.nan
