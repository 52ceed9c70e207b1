"""How sparse and how repetitive a table is, which decides what each way of counting costs."""

from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._kernels.activity import tally
from infolevels.data.rows import Rows


@dataclass(frozen=True)
class Activity:
    """A variable is *active* in a row if it is not in its commonest state there."""

    active_rows: Ints  # by column
    rows_by_activity: np.ndarray  # by the number of active variables, with their weights
    n_distinct: int  # nearly, since it goes by hashes
    distinct_share: float  # of all activity, how much lies in one of each distinct row


def measure_activity(rows: Rows, n_variables: int) -> Activity:
    hashes, n_active = np.zeros((2, len(rows.counts)), np.uint32)
    active_rows = tally(rows.values, n_variables, hashes, n_active)
    keys = np.sort(hashes.astype(np.uint64) << 32 | n_active)
    distinct = keys[np.append(True, keys[1:] != keys[:-1])].astype(np.uint32)
    share = distinct.sum() / max(n_active.sum(), 1)
    return Activity(active_rows, np.bincount(n_active, rows.counts), len(distinct), float(share))
