"""Carry out a plan: each variable's mean conditional mutual information at each order."""

import math
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.parallel import Runner, Workers
from infolevels.orders.engine import Engine
from infolevels.orders.identities import gains_by_variable
from infolevels.orders.plan import Plan

# Smaller gains are the rounding error of entropies that cancel.
ROUNDING_NATS = 1e-12


@dataclass(frozen=True)
class Gains:
    by_variable: Floats  # [variable, order]
    deviations: Floats  # [round, order]: how each round of sampling differs from the mean

    @property
    def mean(self) -> Floats:
        return self.by_variable.mean(axis=0)


def standard_error(deviations: Floats) -> Floats:
    """The standard error of a mean over rounds, which run along the first axis."""
    n_rounds = len(deviations)
    return np.sqrt(np.sum(deviations**2, axis=0) / max(n_rounds * (n_rounds - 1), 1))


def compute_gains(engine: Engine, plan: Plan, workers: Workers, rng: np.random.Generator) -> Gains:
    n_orders = max(0, plan.top - engine.first_order + 1)
    n_exhaustive = max(0, plan.exhaustive - engine.first_order + 1)
    by_variable = np.zeros((engine.n_variables, n_orders))
    deviations = np.zeros((plan.n_rounds, n_orders))
    with workers.running(plan.seconds) as runner:
        if n_exhaustive:
            count = _count_gains if engine.has_gaps else _count_entropies
            by_variable[:, :n_exhaustive] = count(engine, plan, runner)
            if not engine.estimator.corrected:  # Only a corrected count can truly be negative.
                by_variable = np.maximum(by_variable, 0)
        if n_orders > n_exhaustive:
            sampled = _sample(engine, plan, by_variable[:, :n_exhaustive], runner, rng)
            by_variable[:, n_exhaustive:] = sampled.mean(axis=0)
            deviations[:, n_exhaustive:] = sampled.mean(axis=1) - sampled.mean(axis=(0, 1))
    return Gains(_snapped(by_variable), _snapped(deviations))


def _snapped(values: Floats) -> Floats:
    return np.where(np.abs(values) < ROUNDING_NATS, 0.0, values)


def _count_entropies(engine: Engine, plan: Plan, runner: Runner) -> Floats:
    n, top = engine.n_variables, plan.exhaustive
    sums = list(engine.packed.entropy_sums(plan.packed, runner)) if plan.packed else []
    sums += [engine.refiner.entropy_sums(k, runner) for k in range(plan.packed + 1, top + 1)]
    with_it = [total / math.comb(n - 1, k - 1) for k, total in enumerate(sums, 1)]
    without_it = [np.full(n, engine.base_entropy if engine.directed else 0.0)]
    without_it += [
        (total.sum() / k - total) / math.comb(n - 1, k) for k, total in enumerate(sums[:-1], 1)
    ]
    return gains_by_variable(np.transpose(with_it), np.transpose(without_it), engine.directed)


def _count_gains(engine: Engine, plan: Plan, runner: Runner) -> Floats:
    orders = range(engine.first_order, plan.exhaustive + 1)
    return np.transpose([engine.refiner.mean_gains(order, runner) for order in orders])


def _sample(
    engine: Engine, plan: Plan, counted: Floats, runner: Runner, rng: np.random.Generator
) -> Floats:
    """Gains by [round, variable, order], for the orders above those already `counted`."""
    n, n_counted = counted.shape
    chains = engine.chains(plan.n_rounds * n, plan.top, rng)
    gains, _ = engine.refiner.chain_gains(chains, runner, "Sampling subsets")
    # A gain goes to the source that brought it or, with no target, to the variable it is about.
    owners = np.broadcast_to(chains[:, 1:] if engine.directed else chains[:, :1], gains.shape)
    steps = np.arange(gains.shape[1])

    def by_owner() -> Floats:
        arranged = np.empty((plan.n_rounds, n, len(steps)))
        arranged[np.arange(len(chains))[:, None] // n, owners, steps] = gains
        return arranged

    # A chain that happens to gain much early has less left to gain later. Its luck at the counted
    # orders is known, so it is regressed out; otherwise the errors would pile up over the orders.
    expected = counted[owners[:, :n_counted], steps[:n_counted]]
    luck = _snapped(np.nan_to_num(gains[:, :n_counted] - expected))
    spread = np.nan_to_num(gains - by_owner().mean(axis=0)[owners, steps])
    gains -= luck @ np.linalg.lstsq(luck, spread, rcond=1e-8)[0]
    return by_owner()[:, :, n_counted:]
