"""Which orders have every subset counted and which are sampled, as the budgets allow."""

import math
from dataclasses import dataclass

from infolevels._core.errors import InputError
from infolevels.estimators import budgets
from infolevels.estimators.budgets import Charges


class TooManySubsetsError(InputError):
    """Its advice is about `max_order`. A call that has no such option gives its own."""


@dataclass(frozen=True)
class Plan:
    """Orders up to `counted` have every subset, and the rest up to `top` have rounds of chains."""

    counted: int = 0
    top: int = 0
    n_rounds: int = 0

    def charge(self, charges: Charges) -> float:
        return charges.up_to(self.counted) + self.n_rounds * _round_charge(charges, self.top)


def counting_budget(exhaustive: bool | None) -> float:
    if exhaustive is None:
        return budgets.EVERY_SUBSET
    return budgets.MAX_CHARGE if exhaustive else -math.inf


def plan_estimate(charges: Charges, top: int, exhaustive: bool | None, n_tables: int = 1) -> Plan:
    """For the table itself, or for each of several, which share the budgets."""
    if exhaustive:
        refuse_too_many_subsets(charges, top)
    counted = _highest_within(
        counting_budget(exhaustive) / (1 if exhaustive else n_tables), charges, top
    )
    if counted == top or top + charges.has_target < 2:
        return Plan(counted, counted)
    most = int(
        min(budgets.MAX_CHAINS, budgets.MAX_SAMPLED_GAINS / top) / charges.n_variables / n_tables
    )
    affordable = int(budgets.SAMPLED_SUBSETS / n_tables / _round_charge(charges, top))
    return Plan(counted, top, max(budgets.MIN_ROUNDS, min(affordable, most)))


def plan_resample(charges: Charges, top: int) -> Plan:
    """Small enough to repeat hundreds of times. Its rounds divide into two equal replicates."""
    n_cells = charges.n_rows * (charges.n_variables + charges.has_target)
    budget = max(budgets.RESAMPLE, budgets.RESAMPLE_PER_CELL * n_cells)
    two_rounds = 2 * _round_charge(charges, top)
    # Counting every subset leaves no sampling noise, which is worth twice the budget.
    if _highest_within(2 * max(budget, two_rounds), charges, top) == top:
        return Plan(top, top)
    counted = _highest_within(max(budget, two_rounds) / 2, charges, top)
    most = budgets.MAX_RESAMPLE_CHAINS // (2 * charges.n_variables)
    affordable = int((budget - charges.up_to(counted)) / two_rounds)
    return Plan(counted, top, 2 * max(1, min(affordable, most)))


def default_top_order(charges: Charges) -> int:
    """The highest order that the fewest rounds of chains reach within the budget."""
    n = charges.n_variables
    order = min(budgets.MIN_DEFAULT_ORDER, n)
    while order < min(n, budgets.MAX_SAMPLED_GAINS // (budgets.MIN_ROUNDS * n)):
        if budgets.MIN_ROUNDS * _round_charge(charges, order + 1) > budgets.EVERY_SUBSET:
            break
        order += 1
    return order


def refuse_too_many_subsets(charges: Charges, top: int) -> None:
    """For a user who asks for every subset."""
    n_subsets = charge = 0.0
    for order in range(1, top + 1):
        n_subsets += charges.n_subsets(order)
        charge += charges.whole_order(order)
        if budgets.is_refused(n_subsets, charge):
            raise TooManySubsetsError(
                f"The subsets of {charges.n_variables:,} variables up to order {top} are too many "
                f"to count. Set max_order (--max-order) to {order - 1} or less, or leave out "
                "exhaustive to sample the subsets."
            )


def _highest_within(budget: float, charges: Charges, top: int) -> int:
    spent = 0.0
    for order in range(1, top + 1):
        spent += charges.whole_order(order)
        if spent > budget:
            return order - 1
    return top


def _round_charge(charges: Charges, top: int) -> float:
    return charges.n_variables * charges.chain(top + charges.has_target)
