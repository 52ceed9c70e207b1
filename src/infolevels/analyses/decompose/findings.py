"""What a profile claims, as values. Its headline, its table and its figure all read these."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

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


@dataclass(frozen=True)
class Findings:
    first: Finding = field(default_factory=Finding)
    higher: Finding = field(default_factory=Finding)
    excess: pd.Series | None = None  # by variable, in the profile's unit
    p_beyond_locking: float | None = None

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
