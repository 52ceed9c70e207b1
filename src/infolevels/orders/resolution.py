"""How far the rows can support an estimate.

Patterns too rare to be seen hide entropy, which then reads as dependence. The patterns seen once
and twice tell how much. A quantity is *resolved* if that bias is small, in nats or beside its
value.
"""

import math
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.parallel import Workers
from infolevels.entropies.estimators import hidden_entropy
from infolevels.orders.engine import Engine
from infolevels.orders.identities import local_differences

TOLERATED_NATS = 0.01
TOLERATED_SHARE = 0.1
MIN_ROWS = 20

PROBE_SECONDS_PER_ORDER = 0.03
PROBE_CHAINS = (32, 1024)
PROBE_FIRST_DEPTH = 4
# The verdict is a property of the data, so it does not use the caller's random numbers.
PROBE_SEED = 0


@dataclass(frozen=True)
class Resolution:
    highest_order: int
    rows: Floats  # the mean number of complete rows, from the first order to as far as was probed


def probe_orders(engine: Engine, top: int, workers: Workers) -> Resolution:
    """Judge the orders up to `top` from a few chains, before any costly counting."""
    n, first = engine.n_variables, engine.first_order
    step_seconds = engine.refiner.chain_workload(1, 1).seconds
    n_chains = int(np.clip(PROBE_SECONDS_PER_ORDER / step_seconds, *PROBE_CHAINS))
    depth = min(PROBE_FIRST_DEPTH, top)
    while True:
        chains = engine.chains(n_chains, depth, np.random.default_rng(PROBE_SEED))
        work = engine.refiner.chain_workload(n_chains, depth - first + 1)
        with workers.running(work.seconds) as runner:
            gains, (rows, once, twice) = engine.refiner.chain_gains(chains, runner, "Probing")
        orders = np.arange(first, depth + 1)
        n_subsets = np.array([min(n_chains, math.comb(n, order)) for order in orders])
        bias = _bias(rows, once, twice, n_subsets) * (1 if engine.directed else n / orders)
        values = local_differences(gains.mean(axis=0), n, engine.directed)
        resolved = np.logical_and.accumulate(_tolerable(rows, bias, values))
        if depth == top or not resolved.all():
            return Resolution(first - 1 + int(resolved.sum()), rows)
        depth = min(2 * depth, top)


def is_resolved(pattern_counts: Ints, weight: float, value: float) -> bool:
    """Whether `value` can be trusted, if it holds these patterns' entropy `weight` times."""
    rows = np.array(float(pattern_counts.sum()))
    once, twice = (count * np.count_nonzero(pattern_counts == count) / rows for count in (1, 2))
    return bool(_tolerable(rows, abs(weight) * _bias(rows, once, twice, 1), np.array(value)))


def _bias(rows: Floats, once: Floats, twice: Floats, n_subsets: Ints | int) -> Floats:
    # One imagined pair of equal rows, as in Chao's estimator, keeps a lone rare row from
    # suggesting countless unseen ones.
    return hidden_entropy(once, twice + 2 / (np.maximum(rows, 1) * n_subsets))


def _tolerable(rows: Floats, bias: Floats, values: Floats) -> Flags:
    return (rows >= MIN_ROWS) & (bias <= np.maximum(TOLERATED_NATS, TOLERATED_SHARE * abs(values)))
