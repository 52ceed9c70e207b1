"""Weighted sums of mean entropies, which is what all the plain measures are.

With a target, the entropies are the target's given a subset. There must be no gaps.
"""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.options import new_seed
from infolevels._core.parallel import INLINE, Runner, Workers
from infolevels.data.rows import Rows
from infolevels.estimators import plan
from infolevels.estimators.base import Engine
from infolevels.estimators.gains import compute_gains, standard_error, twin_gains
from infolevels.estimators.identities import mean_entropies
from infolevels.inference.statistic import Statistic


def combine(
    engine: Engine,
    coefficients: Mapping[int, float],
    exhaustive: bool | None,
    workers: Workers,
    rng: np.random.Generator,
) -> tuple[float, float | None]:
    """Σ coefficient · (mean entropy at that subset size), and its standard error if sampled."""
    alone, weights = _parted(engine, coefficients, plan.counting_budget(exhaustive))
    steps = _plan(engine, len(weights) - 1, exhaustive) if len(weights) else plan.Plan()
    with workers.running(steps.seconds + _seconds_alone(engine, alone)) as runner:
        value = _sum_alone(engine, alone, runner)
        if not len(weights):
            return value, None
        gains = compute_gains(engine, steps, runner, new_seed(rng))
    rest = mean_entropies(gains.mean, engine.base_entropy(), engine.has_target) @ weights
    error = standard_error(mean_entropies(gains.deviations, 0.0, engine.has_target) @ weights)
    return value + float(rest), float(error) if steps.n_rounds else None


def as_statistic(engine: Engine, coefficients: Mapping[int, float], value: float) -> Statistic:
    """The same sum, whose `value` is known, with a sketch that is cheap enough to resample."""
    alone, weights = _parted(engine, coefficients, plan.RESAMPLE_BUDGET)
    steps = plan.resample_plan(engine, len(weights) - 1) if len(weights) else plan.Plan()

    def twins(chains: Ints, rows: Rows) -> Floats:
        resample = engine.with_rows(rows)
        values = np.full(2, _sum_alone(resample, alone, INLINE))
        if len(weights):
            gains = twin_gains(resample, steps, chains).mean(axis=1)
            values += mean_entropies(gains, resample.base_entropy(), engine.has_target) @ weights
        return values[:, None, None]

    n_chains = steps.n_rounds * engine.n_variables
    return Statistic(
        np.array([value]),
        np.array([len(engine.rows.values)]),
        lambda rng: partial(twins, engine.chains(n_chains, steps.top, rng)),
        steps.seconds + _seconds_alone(engine, alone),
    )


def _parted(
    engine: Engine, coefficients: Mapping[int, float], budget: float
) -> tuple[dict[int, float], Floats]:
    """The terms that are quicker by themselves, and by size, the weights of the rest.

    The largest sizes have few subsets, and need not be reached through all the smaller ones.
    """
    sizes = sorted(size for size, coefficient in coefficients.items() if coefficient)
    alone: dict[int, float] = {}
    while sizes and _quicker_alone(engine, sizes[-1], budget - _seconds_alone(engine, alone)):
        size = sizes.pop()
        alone[size] = coefficients[size]
    n_weights = sizes[-1] + 1 if sizes else 0
    return alone, np.array([coefficients.get(size, 0.0) for size in range(n_weights)])


def _sum_alone(engine: Engine, alone: Mapping[int, float], runner: Runner) -> float:
    return float(sum(weight * engine.mean_entropy(size, runner) for size, weight in alone.items()))


def _seconds_alone(engine: Engine, alone: Mapping[int, float]) -> float:
    costs = [engine.order_seconds(size) for size in alone if size]
    return sum(cost for cost in costs if cost < math.inf)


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
    seconds = engine.order_seconds(size)
    if seconds > budget or math.comb(engine.n_variables, size) > plan.MAX_SUBSETS:
        return False
    return any(steps.seconds >= seconds for steps in plan.exhaustive_plans(engine, size))
