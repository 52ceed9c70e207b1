"""Which orders to count by which kernel, and which to sample."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from infolevels._core.errors import InputError
from infolevels.estimators.base import Engine

# Predicted seconds on one core.
EXHAUSTIVE_BUDGET = 20.0
SAMPLING_BUDGET = 8.0
MAX_SECONDS = 30 * 86_400
MAX_SUBSETS = 10**12

# A resample may take this long, or this long for each cell of the table if that is more.
RESAMPLE_BUDGET = 5e-3
RESAMPLE_BUDGET_PER_CELL = 6e-9

MIN_ROUNDS = 10
MAX_CHAINS = 100_000
MAX_SAMPLED_GAINS = 4_000_000  # Chains × orders, which are held in memory.
MIN_DEFAULT_ORDER = 3


@dataclass(frozen=True)
class Plan:
    """Orders from 1 are counted in full by their `kernels`, and the rest to `top` are sampled."""

    kernels: tuple[str, ...] = ()
    top: int = 0
    n_rounds: int = 0
    seconds: float = 0.0

    @property
    def exhaustive(self) -> int:
        return len(self.kernels)

    def kernel(self, order: int) -> str:
        if order <= self.exhaustive:
            return self.kernels[order - 1]
        return "sampled" if order <= self.top else "none"


def counting_budget(exhaustive: bool | None) -> float:
    """The predicted seconds that may be spent on counting every subset."""
    if exhaustive is None:
        return EXHAUSTIVE_BUDGET
    return MAX_SECONDS if exhaustive else -math.inf


def make_plan(engine: Engine, top: int, exhaustive: bool | None) -> Plan:
    plan = _within(counting_budget(exhaustive), engine, top)
    if plan.top == top or top < engine.first_order:
        return plan
    if exhaustive:
        raise _too_much(f"The subsets up to order {top} would take a month", plan.top)
    n_chains = min(MAX_CHAINS, MAX_SAMPLED_GAINS / top)
    wanted = min(SAMPLING_BUDGET / engine.round_seconds(top), n_chains / engine.n_variables)
    return _with_rounds(plan, engine, top, max(MIN_ROUNDS, int(wanted)))


def on_device(engine: Engine, plan: Plan) -> Plan:
    """The same subsets, with as many orders as can be moved to the engine's device."""
    n_moved = len(list(takewhile(engine.fits_device, range(1, plan.exhaustive + 1))))
    rest = plan.kernels[n_moved:]
    if any(kernel != engine.general_kernel for kernel in rest):  # It counts the lower ones anyway.
        return plan
    return replace(plan, kernels=("tensors",) * n_moved + rest)


def resample_plan(engine: Engine, top: int) -> Plan:
    """A plan cheap enough to repeat hundreds of times. Its rounds split into two twins."""
    budget = max(RESAMPLE_BUDGET, RESAMPLE_BUDGET_PER_CELL * engine.rows.values.size)
    twin_seconds = 2 * engine.round_seconds(top)
    if (plan := _within(2 * max(budget, twin_seconds), engine, top)).top == top:
        return plan
    plan = _within(max(budget, twin_seconds) / 2, engine, top)
    wanted = min((budget - plan.seconds) / twin_seconds, MAX_CHAINS / 100 / engine.n_variables)
    return _with_rounds(plan, engine, top, 2 * max(1, int(wanted)))


def repeat_plan(engine: Engine, plan: Plan) -> Plan | None:
    """The same subsets of another table, unless they would take much longer there."""
    counted = [Plan(), *exhaustive_plans(engine, plan.exhaustive)][-1]
    repeated = _with_rounds(counted, engine, plan.top, plan.n_rounds)
    return repeated if repeated.seconds <= 2 * max(plan.seconds, EXHAUSTIVE_BUDGET) else None


def _within(budget: float, engine: Engine, top: int) -> Plan:
    affordable = takewhile(lambda plan: plan.seconds <= budget, exhaustive_plans(engine, top))
    return [Plan(), *affordable][-1]


def _with_rounds(plan: Plan, engine: Engine, top: int, n_rounds: int) -> Plan:
    return Plan(plan.kernels, top, n_rounds, plan.seconds + n_rounds * engine.round_seconds(top))


def exhaustive_plans(engine: Engine, top: int) -> Iterator[Plan]:
    """The cheapest way to count every subset up to each order."""
    best = Plan()
    for order in range(1, top + 1):
        kernels = (*best.kernels, engine.general_kernel)
        best = Plan(kernels, order, 0, best.seconds + engine.order_seconds(order))
        for kernel, seconds in engine.shared_seconds(order).items():
            if seconds < best.seconds:
                best = Plan((kernel,) * order, order, 0, seconds)
        yield best


def affordable_order(engine: Engine) -> int:
    """The highest order that the fewest rounds of sampling reach within the budget."""
    order = min(MIN_DEFAULT_ORDER, engine.n_variables)
    while order < min(engine.n_variables, MAX_SAMPLED_GAINS // (MIN_ROUNDS * engine.n_variables)):
        if MIN_ROUNDS * engine.round_seconds(order + 1) > EXHAUSTIVE_BUDGET:
            break
        order += 1
    return order


def refuse_too_many_subsets(n_variables: int, top: int) -> None:
    n_subsets = 0
    for order in range(1, top + 1):
        n_subsets += math.comb(n_variables, order)
        if n_subsets > MAX_SUBSETS:
            cause = f"{n_variables:,} variables have more than 10^12 subsets up to order {top}"
            raise _too_much(cause, order - 1)


def _too_much(cause: str, possible_order: int) -> InputError:
    return InputError(
        f"{cause}, which is too many to count. Set max_order (--max-order) to {possible_order} or "
        "less, or leave out exhaustive to sample the subsets."
    )
