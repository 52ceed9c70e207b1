"""What a profile claims, as values. Its headline, its table and its figure all read these."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats
from infolevels.inference.order_tests.claims import Claim, Claims
from infolevels.inference.significance import LEVEL


@dataclass(frozen=True)
class Finding:
    """The default is that there is none."""

    order: int | None = None
    p_value: float = math.nan  # NaN where nothing is inferred, as for an exact distribution
    carriers: tuple[Hashable, ...] = ()  # the largest first, or in the table's order
    amounts: tuple[float, ...] = ()  # how much each carries
    tested_to: int | None = None  # the highest order that was looked at, if any was

    @property
    def is_ranked(self) -> bool:
        """Carriers within a factor of two are not, since noise would then decide their order."""
        return min(self.amounts, default=0) < max(self.amounts, default=0) / 2


class Balance(NamedTuple):
    """An order whose O-information is not 0."""

    order: int
    amount: float
    p_value: float  # NaN for an exact distribution

    @property
    def kind(self) -> str:
        return "redundant" if self.amount > 0 else "synergistic"


@dataclass(frozen=True)
class Findings:
    first: Finding = field(default_factory=Finding)
    higher: Finding = field(default_factory=Finding)
    excess: pd.Series | None = None  # by variable, in the profile's unit
    p_beyond_locking: float | None = None
    # Of a target's code: the first order that leans either way, and any that leans the other.
    balances: tuple[Balance, ...] = ()

    @property
    def beyond_locking(self) -> bool | None:
        return None if self.p_beyond_locking is None else bool(self.p_beyond_locking < LEVEL)

    @property
    def highest(self) -> Finding:
        return self.first if self.higher.order is None else self.higher


def findings_of(claims: Claims, shares: pd.DataFrame, per_nat: float, *, exact: bool) -> Findings:
    """`shares` rank the carriers of the first order, and the excess those of the higher."""
    excess = None
    if claims.excess is not None:
        excess = pd.Series(per_nat * claims.excess, shares.index, name="excess")

    def finding(claim: Claim, amounts: pd.Series | None) -> Finding:
        tested_to = max(claim.p_values, default=None)
        if claim.order is None or amounts is None:
            return Finding(tested_to=tested_to)
        ranked = amounts.iloc[sorted(claim.carriers)].fillna(0)
        if Finding(amounts=tuple(ranked)).is_ranked:
            ranked = ranked.iloc[np.argsort(-ranked.to_numpy().round(12), kind="stable")]
        p_value = math.nan if exact else float(claim.p_value)
        return Finding(claim.order, p_value, tuple(ranked.index), tuple(ranked), tested_to)

    at_first = shares.reindex(columns=[claims.dependence.order]).iloc[:, 0]
    return Findings(
        finding(claims.dependence, at_first),
        finding(claims.beyond_pairs, excess),
        excess,
        claims.p_beyond_locking,
    )


def balances_of(orders: pd.DataFrame, p_values: Floats | None) -> tuple[Balance, ...]:
    """For a target. `p_values` are by order from 1, or None for an exact distribution.

    Order 2 has half of the level, since it is the best measured, and the others share the rest.
    """
    rows, found = orders[orders["resolved"]].iloc[1:], list[Balance]()
    for order, value, error in zip(
        rows.index, rows["o_information"], rows["sampling_error"], strict=True
    ):
        if p_values is None:
            p_value, is_clear = math.nan, abs(value) > 1e-9 and not error
        else:
            share = 1 if len(rows) == 1 else 0.5 if order == 2 else 0.5 / (len(rows) - 1)
            is_clear = (p_value := float(p_values[order - 1] / share)) < LEVEL
        if is_clear and all((earlier.amount > 0) != (value > 0) for earlier in found):
            found.append(Balance(order, value, p_value))
    return tuple(found)
