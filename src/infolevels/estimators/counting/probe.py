"""How far the rows support estimates from counts, judged from a few subsets before any are counted.

Patterns too rare to be seen hide entropy, which then reads as dependence. The rows whose pattern is
seen one to three times tell how much.
"""

import math
from dataclasses import replace

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import Workers
from infolevels.data.dataset import MIN_ROWS, Dataset
from infolevels.data.rows import Rows
from infolevels.estimators.chains import random_chains
from infolevels.estimators.counting import unseen
from infolevels.estimators.counting.chains import ChainCounter
from infolevels.estimators.counting.counters import Counters
from infolevels.estimators.counting.formulas import TAPERED
from infolevels.estimators.counting.refinement import Refiner
from infolevels.estimators.identities import first_order, local_differences
from infolevels.estimators.resolution import PROBE_SEED, JointResolution, Resolution, tolerable

# The estimates of hidden entropy are themselves uncertain, by about these factors.
# Without them, tables like the calibration's "5 columns of five states" are covered less often.
HIDDEN_MARGINS = np.array([[0.6], [1.25]])
# By this order the modelled expected counts have all but stopped changing the verdict.
MAX_MODELLED_ORDER = 64
PROBE_STANDARD_ERRORS = 2
FIRST_DEPTH = 4


def probe_orders(
    dataset: Dataset, counters: Counters, top: int, n_chains: int, workers: Workers
) -> Resolution:
    """Follow ever longer chains, until they reach order `top` or one that is unresolved."""
    n, has_target = counters.table.n_variables, counters.table.has_target
    counter = ChainCounter(_refiner(dataset, counters), dataset.has_gaps)
    first, depth, n_given = (
        first_order(has_target),
        min(FIRST_DEPTH, top),
        dataset.given is not None,
    )
    while True:
        rng = np.random.default_rng(PROBE_SEED)
        chains = random_chains(n, has_target, n_chains=n_chains, top=depth, rng=rng)
        chains = np.insert(chains, [1] * n_given, n + has_target, axis=1)
        with workers.running(n_chains * counter.seconds_alone(chains.shape[1])) as runner:
            probed = counter.gains_and_rare_shares(chains, runner, "Probing")
        gains, rare = (part[:, n_given:] for part in probed)
        orders, n_rows = np.arange(first, depth + 1), rare[0]
        n_subsets = np.array([min(n_chains, math.comb(n, order)) for order in orders])
        hidden = _hidden(dataset, depth, rare, n_subsets)

        # Scale a subset's mean by n / k, to the whole table. Do so with a target too: one biased
        # source among many would barely move the mean, yet take the largest share.
        values = local_differences(gains, n, has_target) * (n / orders if has_target else 1)
        at_least = values.mean(axis=0) - PROBE_STANDARD_ERRORS * values.std(axis=0) / n_chains**0.5
        is_supported = (n_rows >= MIN_ROWS) & tolerable(n / orders * hidden[1], at_least)
        n_resolved = int(np.logical_and.accumulate(is_supported).sum())
        if depth == top or n_resolved < len(orders):
            added = np.diff(hidden if has_target else n / orders * hidden, prepend=0)
            return Resolution(first - 1 + n_resolved, n_rows, HIDDEN_MARGINS * added)
        depth = min(2 * depth, top)


def probe_all_columns(dataset: Dataset, counters: Counters) -> JointResolution:
    n_columns = len(dataset.columns_and_target) + (dataset.given is not None)
    _, counts = _refiner(dataset, counters).joint(range(n_columns))
    n_rows, n_patterns = int(counts.sum()), [np.count_nonzero(counts == n) for n in (1, 2, 3)]
    rare = np.array([n_rows, *np.multiply(n_patterns, [1, 2, 3]) / n_rows])
    hidden = _hidden(dataset, len(dataset.columns), rare[:, None], 1)
    least, most = (HIDDEN_MARGINS * hidden)[:, 0]
    return JointResolution(n_rows, int(n_patterns[0]), hidden[1, 0], (least, most))


def _refiner(dataset: Dataset, counters: Counters) -> Refiner:
    """With the default formula, whichever is in use, and any covariate as a last column."""
    table = counters.table
    if dataset.given is None:
        return counters.refiner.with_formula(TAPERED)
    rows = Rows(np.vstack([table.rows.values, dataset.given.codes]), table.rows.counts)
    n_states = np.append(table.n_states, dataset.given.n_states)
    return Refiner(replace(table, rows=rows, n_states=n_states), TAPERED)


def _hidden(dataset: Dataset, top: int, rare: Floats, n_subsets: Ints | int) -> Floats:
    """Two estimates of the hidden entropy, the larger last, at the last orders up to `top`.

    `rare` has, by order, the complete rows and the shares of them seen once, twice and three times.
    """
    n_rows, once, twice, thrice = rare
    if not once.any():
        return np.array([once, once])
    # One imagined pair of equal rows, as in Chao's estimator, keeps a lone rare row from
    # suggesting countless unseen ones.
    imagined = 2 / (np.maximum(n_rows, 1) * n_subsets)
    observed = unseen.hidden_per_singleton(once, twice + imagined, thrice)
    modelled = unseen.hidden_per_singleton_if_independent(dataset, min(top, MAX_MODELLED_ORDER))
    modelled = np.pad(modelled, (0, top - len(modelled)), mode="edge")
    return once * np.array([observed, np.maximum(observed, modelled[-len(once) :])])
