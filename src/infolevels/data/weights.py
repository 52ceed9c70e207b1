"""Row weights as whole counts, which the kernels add and subtract without rounding."""

from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError

# Probabilities become counts out of this many, which resolves them better than a float64 sum.
EXACT_TOTAL = 2**61
MAX_SAMPLE_TOTAL = 2**53


def as_counts(values: Any, *, exact: bool) -> Ints:
    try:
        weights = pd.Series(values).to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError("The weights must be numbers: a count or probability per row.") from error
    if (invalid := ~np.isfinite(weights) | (weights < 0)).any():
        row = int(invalid.argmax())
        cause = "negative" if weights[row] < 0 else "missing or infinite"
        raise InputError(
            f"The weights must not be {cause}, but the row at position {row} has "
            f"{weights[row]:g}. Give each row a count or probability of 0 or more."
        )
    if not weights.any():
        raise InputError("The weights are all 0. Give at least one row a positive weight.")

    whole = bool((weights == np.round(weights)).all())
    if whole and weights.max() <= MAX_SAMPLE_TOTAL and weights.sum() <= MAX_SAMPLE_TOTAL:
        counts = weights.astype(np.int64)
    elif exact:
        relative = weights / weights.max()
        counts = np.round(relative * (EXACT_TOTAL / relative.sum())).astype(np.int64)
    else:
        raise InputError(
            "The weights of samples must be whole row counts that total at most 2^53. If they are "
            "the probabilities of a known distribution, pass exact=True (--exact)."
        )
    return counts // np.gcd.reduce(counts) if exact else counts
