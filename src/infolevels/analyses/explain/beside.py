"""The exact connected information that stands beside the gains of a small system."""

import math

import pandas as pd

from infolevels.analyses.analysis import Analysis, Requirements
from infolevels.analyses.connected.call import with_intervals

# Its maximum-entropy models are fitted some twenty times, in a few seconds at this size.
MAX_STATES = 2**14
COLUMNS = ["connected", "connected_low", "connected_high"]


def connected_beside(analysis: Analysis, data: object, top: int) -> pd.DataFrame:
    """By order. It has no rows unless the table is of labels, with no target and no gaps."""
    dataset = analysis.dataset
    n_strata = int(dataset.strata.max()) + 1
    is_plain = dataset.target is None and not dataset.has_gaps and not dataset.continuous_covariates
    n_states = n_strata * math.prod(column.n_states for column in dataset.columns)
    if not is_plain or n_states > MAX_STATES or any(c.is_measurement for c in dataset.columns):
        return pd.DataFrame(columns=COLUMNS, dtype=float)
    # Counts are labels here, as they are to the networks.
    requirements = Requirements(complete_rows=True, adjust=lambda own, _: own.as_labels())
    found = with_intervals(Analysis(data, None, analysis.options, requirements), top)
    return found.set_axis(COLUMNS, axis=1)
