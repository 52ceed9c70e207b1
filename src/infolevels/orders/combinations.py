"""Weighted sums of mean entropies, which is what all the plain measures are."""

import math
from collections.abc import Mapping

import numpy as np

from infolevels._core.errors import InputError
from infolevels._core.parallel import Workers
from infolevels.orders import plan
from infolevels.orders.engine import Engine
from infolevels.orders.gains import compute_gains, standard_error
from infolevels.orders.identities import mean_entropies


def combine(
    engine: Engine,
    coefficients: Mapping[int, float],
    exhaustive: bool | None,
    workers: Workers,
    rng: np.random.Generator,
) -> tuple[float, float | None]:
    """Σ coefficient · (mean entropy at that subset size), and its standard error if sampled.

    With a target, the entropies are the target's given a subset. There must be no gaps.
    """
    sizes = sorted(size for size, coefficient in coefficients.items() if coefficient)
    budget = plan.counting_budget(exhaustive)
    # The largest sizes have few subsets, and need not be reached through all the smaller ones.
    alone = []
    while sizes and _quicker_alone(engine, sizes[-1], budget):
        alone.append(sizes.pop())
        budget -= engine.refinement_seconds(alone[-1])
    steps = _plan(engine, sizes[-1], exhaustive) if sizes else None

    value = sum(coefficients[size] * _mean_entropy(engine, size, workers) for size in alone)
    if steps is None:
        return float(value), None
    gains = compute_gains(engine, steps, workers, rng)
    weights = np.array([coefficients.get(size, 0.0) for size in range(steps.top + 1)])
    value += mean_entropies(gains.mean, engine.base_entropy, engine.directed) @ weights
    error = standard_error(mean_entropies(gains.deviations, 0.0, engine.directed) @ weights)
    return float(value), float(error) if steps.n_rounds else None


def _plan(engine: Engine, top: int, exhaustive: bool | None) -> plan.Plan:
    try:
        if exhaustive:
            plan.refuse_too_many_subsets(engine.n_variables, top)
        return plan.make_plan(engine, top, exhaustive)
    except InputError:  # Its advice is about max_order, which a plain measure does not have.
        raise InputError(
            f"{engine.n_variables:,} variables have too many subsets to count for this measure. "
            "Leave out exhaustive to sample them, or use fewer variables."
        ) from None


def _quicker_alone(engine: Engine, size: int, budget: float) -> bool:
    if size <= 1 or size >= engine.n_variables - 1:
        return True
    seconds = engine.refinement_seconds(size)
    if seconds > budget or math.comb(engine.n_variables, size) > plan.MAX_SUBSETS:
        return False
    return any(steps.seconds >= seconds for steps in plan.exhaustive_plans(engine, size))


def _mean_entropy(engine: Engine, size: int, workers: Workers) -> float:
    n, refiner = engine.n_variables, engine.refiner
    if size in (0, n):
        alone = refiner.joint(range(size))[0]
        if not engine.directed:
            return alone
        return refiner.joint([refiner.target, *range(size)])[0] - alone
    with workers.running(refiner.entropy_workload(size).seconds) as runner:
        return float(refiner.entropy_sums(size, runner).sum() / (size * math.comb(n, size)))
