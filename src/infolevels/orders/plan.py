"""Which orders to count by which kernel, and which to sample."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from infolevels._core.errors import InputError
from infolevels.orders.engine import Engine

# Predicted seconds on one core.
EXHAUSTIVE_BUDGET = 20.0
SAMPLING_BUDGET = 8.0
MAX_SECONDS = 30 * 86_400
MAX_SUBSETS = 10**12

MIN_ROUNDS = 10
MAX_CHAINS = 100_000
MAX_SAMPLED_GAINS = 4_000_000  # Chains × orders, which are held in memory.
MIN_DEFAULT_ORDER = 3


@dataclass(frozen=True)
class Plan:
    """Orders to `packed` use bitmaps, to `exhaustive` refinement, and to `top` are sampled."""

    packed: int
    exhaustive: int
    top: int
    n_rounds: int
    seconds: float

    def kernel(self, order: int) -> str:
        if order > self.exhaustive:
            return "sampled"
        return "packed" if order <= self.packed else "refinement"


def counting_budget(exhaustive: bool | None) -> float:
    """The predicted seconds that may be spent on counting every subset."""
    if exhaustive is None:
        return EXHAUSTIVE_BUDGET
    return MAX_SECONDS if exhaustive else -math.inf


def make_plan(engine: Engine, top: int, exhaustive: bool | None) -> Plan:
    budget = counting_budget(exhaustive)
    affordable = takewhile(lambda plan: plan.seconds <= budget, exhaustive_plans(engine, top))
    plan = [Plan(0, 0, 0, 0, 0.0), *affordable][-1]
    if plan.top == top:
        return plan
    if exhaustive:
        raise _too_much(f"The subsets up to order {top} would take a month", plan.top)
    round_seconds = engine.round_seconds(top)
    n_chains = min(MAX_CHAINS, MAX_SAMPLED_GAINS / top)
    wanted = min(SAMPLING_BUDGET / round_seconds, n_chains / engine.n_variables)
    n_rounds = max(MIN_ROUNDS, int(wanted))
    return Plan(plan.packed, plan.top, top, n_rounds, plan.seconds + n_rounds * round_seconds)


def exhaustive_plans(engine: Engine, top: int) -> Iterator[Plan]:
    """The cheapest way to count every subset up to each order. Bitmaps need all lower orders."""
    best, all_packed = Plan(0, 0, 0, 0, 0.0), 0.0
    for order in range(1, top + 1):
        best = Plan(best.packed, order, order, 0, best.seconds + engine.refinement_seconds(order))
        work = engine.packed.workload(order) if all_packed < math.inf else None
        all_packed += math.inf if work is None else work.seconds
        if all_packed < best.seconds:
            best = Plan(order, order, order, 0, all_packed)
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
