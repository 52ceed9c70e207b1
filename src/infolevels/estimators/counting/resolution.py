"""How far the rows can support an estimate.

Patterns too rare to be seen hide entropy, which then reads as dependence. The patterns seen one to
three times tell how much. A quantity is *resolved* if that bias is small, in nats or beside its
value.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.errors import UnresolvedError
from infolevels._core.parallel import Workers
from infolevels.data.columns import GAP, Column
from infolevels.data.dataset import MIN_ROWS, Dataset
from infolevels.data.rows import Rows
from infolevels.estimators.base import Engine, random_chains
from infolevels.estimators.counting import bias
from infolevels.estimators.counting.activity import measure_activity
from infolevels.estimators.counting.chains import ChainCounter
from infolevels.estimators.counting.estimator import CountingEngine
from infolevels.estimators.counting.formulas import TAPERED
from infolevels.estimators.counting.refinement import Refiner
from infolevels.estimators.identities import first_order, local_differences

TOLERATED_NATS = 0.01
TOLERATED_SHARE = 0.1
# The estimates of hidden entropy are themselves uncertain, by about these factors.
HIDDEN_MARGINS = np.array([[0.6], [1.25]])
# By this order the modelled expected counts have all but stopped changing the verdict.
MAX_MODELLED_ORDER = 64
# A covariance needs this many rows a column for its halves to give a steady determinant.
ROWS_PER_GAUSSIAN = 4

PROBE_SECONDS_PER_ORDER = 0.01
PROBE_CHAINS = 1024
PROBE_STANDARD_ERRORS = 2
PROBE_FIRST_DEPTH = 4
# The verdict is a property of the data, so it does not use the caller's random numbers.
PROBE_SEED = 0


@dataclass(frozen=True)
class Resolution:
    """The arrays run from the first order to as far as was probed."""

    highest_order: int
    rows: Floats  # the mean number of complete rows
    bias: Floats  # the least and the most that unseen patterns add to each local difference


def tolerable(biases: Floats, values: Floats) -> Flags:
    return biases <= np.maximum(TOLERATED_NATS, TOLERATED_SHARE * values)


def probe_orders(dataset: Dataset, engine: Engine, top: int, workers: Workers) -> Resolution:
    """Judge the orders up to `top` from a few chains, before any costly counting."""
    n, first, refiner = engine.n_variables, engine.first_order, _refiner(dataset, engine)
    counter = ChainCounter(refiner, dataset.has_gaps)
    wanted = min(PROBE_SECONDS_PER_ORDER / refiner.chain_seconds(2), PROBE_CHAINS)
    n_chains = n * max(1, int(wanted / n))  # Whole rounds: one column can hold all the bias.
    depth, n_given = min(PROBE_FIRST_DEPTH, top), int(dataset.given is not None)
    while True:
        chains = engine.chains(n_chains, depth, np.random.default_rng(PROBE_SEED))
        chains = np.insert(chains, [1] * n_given, n + engine.has_target, axis=1)
        with workers.running(counter.seconds(*chains.shape)) as runner:
            gains, support = counter.gains(chains, runner, "Probing")
        gains, rows = gains[:, n_given:], support[0, n_given:]
        orders = np.arange(first, depth + 1)
        n_subsets = np.array([min(n_chains, math.comb(n, order)) for order in orders])
        hidden = _hidden(dataset, depth, support[:, n_given:], n_subsets)

        # A subset's mean counts for n / k of them, with a target too: one biased source among many
        # would barely move the mean, yet take the largest share.
        values = local_differences(gains, n, engine.has_target) * (
            n / orders if engine.has_target else 1
        )
        surely = values.mean(axis=0) - PROBE_STANDARD_ERRORS * values.std(axis=0) / n_chains**0.5
        supported = (rows >= MIN_ROWS) & tolerable(n / orders * hidden[1], surely)
        resolved = np.logical_and.accumulate(supported)
        if depth == top or not resolved.all():
            added = np.diff(hidden if engine.has_target else n / orders * hidden, prepend=0)
            return Resolution(first - 1 + int(resolved.sum()), rows, HIDDEN_MARGINS * added)
        depth = min(2 * depth, top)


def probe_gaussian_orders(dataset: Dataset, top: int) -> Resolution:
    """The correction leaves no bias, so all that is needed is several rows for each column."""
    n, has_target = len(dataset.columns), dataset.target is not None
    orders = np.arange(first_order(has_target), top + 1)
    rows = np.full(len(orders), float(dataset.total))
    if dataset.has_gaps:
        present = dataset.codes() != GAP
        chains = random_chains(n, has_target, min(n, 32), top, np.random.default_rng(PROBE_SEED))
        complete = [np.logical_and.accumulate(present[c])[1:] @ dataset.counts for c in chains]
        rows = np.mean(complete, axis=0)
    n_strata = 1 if dataset.given is None else dataset.given.n_states
    resolved = rows >= np.maximum(MIN_ROWS, ROWS_PER_GAUSSIAN * (orders + has_target) * n_strata)
    return Resolution(int(orders[0] - 1 + resolved.sum()), rows, np.zeros((2, len(orders))))


class JointSupport:
    """How well the rows support a measure that holds the joint entropy `weight` times."""

    def __init__(self, dataset: Dataset, engine: Engine, weight: float) -> None:
        n_columns = len(dataset.columns) + len(_always_held(dataset))
        _, counts = _refiner(dataset, engine).joint(range(n_columns))
        self._n_rows, self._n_once = int(counts.sum()), np.count_nonzero(counts == 1)
        shares = [times * np.count_nonzero(counts == times) / self._n_rows for times in (1, 2, 3)]
        support = np.array([[self._n_rows, *shares]], np.float64).T
        hidden = _hidden(dataset, len(dataset.columns), support, 1)
        self._hidden, self.bias = abs(weight) * hidden[1], -weight * HIDDEN_MARGINS * hidden

    def require_resolved(self, value: float) -> None:
        if self._n_rows >= MIN_ROWS and tolerable(self._hidden, np.array(abs(value))).all():
            return
        cause = f"{self._n_once:,} of them have a pattern that occurs only once"
        if self._n_rows < MIN_ROWS:
            cause = f"an estimate needs at least {MIN_ROWS}"
        raise UnresolvedError(
            f"The {self._n_rows:,} complete rows are too few for this measure: {cause}. Use more "
            "rows or fewer columns, or `decompose` for the orders that they do support. If the "
            "rows are a whole distribution, pass exact=True."
        )


def _always_held(dataset: Dataset) -> Sequence[Column]:
    return [column for column in (dataset.target, dataset.given) if column is not None]


def _refiner(dataset: Dataset, engine: Engine) -> Refiner:
    """With the default estimator, whichever is in use, and the covariate as a last column."""
    if isinstance(engine, CountingEngine) and engine.estimator.method is None:
        return engine.refiner.with_estimator(TAPERED)
    columns = [*dataset.columns, *_always_held(dataset)]
    rows = Rows(np.array([column.codes for column in columns]), dataset.counts)
    n_states = np.array([column.n_states for column in columns])
    census = measure_activity(rows, engine.n_variables)
    return Refiner(rows, n_states, engine.n_variables, engine.has_target, TAPERED, census)


def _hidden(dataset: Dataset, top: int, support: Floats, n_subsets: Ints | int) -> Floats:
    """Two estimates of the hidden entropy, the larger last, at the last orders up to `top`."""
    rows, once, twice, thrice = support
    if not once.any():
        return np.array([once, once])
    # One imagined pair of equal rows, as in Chao's estimator, keeps a lone rare row from
    # suggesting countless unseen ones.
    imagined = 2 / (np.maximum(rows, 1) * n_subsets)
    observed = bias.hidden_per_singleton(once, twice + imagined, thrice)
    modelled = bias.hidden_per_singleton_if_independent(
        dataset.columns, _always_held(dataset), dataset.counts, min(top, MAX_MODELLED_ORDER)
    )
    modelled = np.pad(modelled, (0, top - len(modelled)), mode="edge")
    return once * np.array([observed, np.maximum(observed, modelled[-len(once) :])])
