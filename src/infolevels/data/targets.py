"""A target as one column, however many it was given as."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from infolevels._core.arrays import Ints
from infolevels.data.binning import default_bins, quantile_bins
from infolevels.data.columns import GAP, Column, encode, joint_codes

JOINED_BINS = (
    "The target's continuous columns were cut into quantile bins, and their patterns are its "
    'classes. That loses information; for monotone relations, see estimator="copula".'
)


def joined_target(
    parts: Sequence[Column], counts: Ints, *, exact: bool
) -> tuple[Column, tuple[Column, ...]]:
    """Several columns make one, whose states are their patterns. See `Dataset.target_parts`."""
    n_bins = np.array([default_bins(counts.sum(), len(parts) + 2)])  # beside a pair of sources
    codes = [
        quantile_bins(part, np.zeros_like(counts), counts, n_bins)
        if part.is_measurement and not exact
        else part.codes
        for part in parts
    ]
    has_gap = np.min([part.codes for part in parts], axis=0) == GAP
    joint = encode("target", pd.arrays.IntegerArray(joint_codes(codes), has_gap))
    is_continuous = any(part.is_measurement for part in parts)
    return joint.as_labels(), tuple(parts) if is_continuous else ()
