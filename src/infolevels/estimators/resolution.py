"""How far the rows can support an estimate.

A quantity is *resolved* if the bias that too few rows leave in it is small, in nats or beside its
value. Each estimator judges that bias in its own way.
"""

from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Flags, Floats

TOLERATED_NATS = 0.01
TOLERATED_SHARE = 0.1
# Whether an order is resolved is a property of the data, so the caller's seed has no part in it.
PROBE_SEED = 0


@dataclass(frozen=True)
class Resolution:
    """For a profile. The arrays run from the first order to as far as was probed."""

    highest_order: int
    n_rows: Floats  # the mean number of complete rows of a subset
    bias: Floats  # by [limit, order]: the least and the most that is added to a local difference


@dataclass(frozen=True)
class JointResolution:
    """For the joint entropy of all the columns, part of which too few rows may hide."""

    n_rows: int
    n_seen_once: int = 0  # rows whose pattern occurs only once
    hidden_nats: float = 0.0
    hidden_limits: tuple[float, float] = (0.0, 0.0)


def tolerable(biases: Floats | float, values: Floats | float) -> Flags:
    return biases <= np.maximum(TOLERATED_NATS, TOLERATED_SHARE * values)
