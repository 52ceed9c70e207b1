"""How far the rows can support an estimate.

Patterns too rare to be seen hide entropy, which then reads as dependence. The patterns seen once
and twice tell how much. A quantity is *resolved* if that bias is small, in nats or beside its
value.
"""

import math
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.errors import UnresolvedError
from infolevels._core.parallel import Workers
from infolevels.data.samples import MIN_ROWS
from infolevels.entropies import bias
from infolevels.entropies.estimators import GRASSBERGER
from infolevels.orders.engine import Engine
from infolevels.orders.identities import local_differences

TOLERATED_NATS = 0.01
TOLERATED_SHARE = 0.1
# By this order the modelled expected counts have all but stopped changing the verdict.
MAX_MODELLED_ORDER = 64

PROBE_SECONDS_PER_ORDER = 0.03
PROBE_CHAINS = 1024
PROBE_STANDARD_ERRORS = 2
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
    refiner = engine.refiner.with_estimator(GRASSBERGER)
    wanted = min(PROBE_SECONDS_PER_ORDER / refiner.chain_workload(1, 1).seconds, PROBE_CHAINS)
    n_chains = n * max(1, int(wanted / n))  # Whole rounds: one column can hold all the bias.
    depth = min(PROBE_FIRST_DEPTH, top)
    while True:
        chains = engine.chains(n_chains, depth, np.random.default_rng(PROBE_SEED))
        with workers.running(refiner.chain_workload(n_chains, depth - first + 1).seconds) as runner:
            gains, (rows, once, twice) = refiner.chain_gains(chains, runner, "Probing")
        orders = np.arange(first, depth + 1)
        n_subsets = np.array([min(n_chains, math.comb(n, order)) for order in orders])
        hidden = _hidden(engine, depth, rows, once, twice, n_subsets)

        # A subset's mean counts for n / k of them, with a target too: one biased source among many
        # would barely move the mean, yet take the largest share.
        values = local_differences(gains, n, engine.directed) * (
            n / orders if engine.directed else 1
        )
        surely = values.mean(axis=0) - PROBE_STANDARD_ERRORS * values.std(axis=0) / n_chains**0.5
        resolved = np.logical_and.accumulate(_tolerable(rows, n / orders * hidden, surely))
        if depth == top or not resolved.all():
            return Resolution(first - 1 + int(resolved.sum()), rows)
        depth = min(2 * depth, top)


class JointSupport:
    """How well the rows support a measure that holds the joint entropy `weight` times."""

    def __init__(self, engine: Engine, weight: float) -> None:
        _, counts = engine.refiner.joint(range(engine.n_variables + engine.directed))
        self._n_rows, self._n_once = int(counts.sum()), np.count_nonzero(counts == 1)
        rows = np.array([float(self._n_rows)])
        once, twice = self._n_once / rows, 2 * np.count_nonzero(counts == 2) / rows
        self._hidden = abs(weight) * _hidden(engine, engine.n_variables, rows, once, twice, 1)

    def require_resolved(self, value: float) -> None:
        if _tolerable(np.array(float(self._n_rows)), self._hidden, np.array(abs(value))).all():
            return
        cause = f"{self._n_once:,} of them have a pattern that occurs only once"
        if self._n_rows < MIN_ROWS:
            cause = f"an estimate needs at least {MIN_ROWS}"
        raise UnresolvedError(
            f"The {self._n_rows:,} complete rows are too few for this measure: {cause}. Use more "
            "rows or fewer columns, or `decompose` for the orders that they do support. If the "
            "rows are a whole distribution, pass exact=True."
        )


def _hidden(
    engine: Engine, top: int, rows: Floats, once: Floats, twice: Floats, n_subsets: Ints | int
) -> Floats:
    """The larger of two estimates of the hidden entropy, at the last orders up to `top`."""
    if not once.any():
        return once
    # One imagined pair of equal rows, as in Chao's estimator, keeps a lone rare row from
    # suggesting countless unseen ones.
    observed = bias.hidden_per_singleton(once, twice + 2 / (np.maximum(rows, 1) * n_subsets))
    samples = engine.samples
    modelled = bias.hidden_per_singleton_if_independent(
        samples.columns, samples.target, samples.counts, min(top, MAX_MODELLED_ORDER)
    )
    modelled = np.pad(modelled, (0, top - len(modelled)), mode="edge")
    return once * np.maximum(observed, modelled[-len(once) :])


def _tolerable(rows: Floats, hidden: Floats, values: Floats) -> Flags:
    return (rows >= MIN_ROWS) & (hidden <= np.maximum(TOLERATED_NATS, TOLERATED_SHARE * values))
