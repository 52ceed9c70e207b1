"""What a table shows about orders: the first with dependence, and the first that pairs miss."""

from dataclasses import dataclass, field

import numpy as np

from infolevels._core.arrays import Floats
from infolevels.inference.order_tests.search import Term
from infolevels.inference.significance import LEVEL


@dataclass(frozen=True)
class Claim:
    """The default is one that was not tested."""

    p_values: dict[int, float] = field(default_factory=dict)  # by order; they never rise
    carriers: frozenset[int] = frozenset()  # the places of the variables behind it
    sampled_from: int | None = None  # the lowest order at which some subsets were left out
    n_rows: int | None = None  # how many were used, if not all
    leads: tuple[Term, ...] = ()  # the best terms behind it, if every subset was searched

    @property
    def order(self) -> int | None:
        return next((order for order, p in self.p_values.items() if p < LEVEL), None)

    @property
    def p_value(self) -> float:
        """At that order or, with none, at the last."""
        return self.at(self.order or max(self.p_values, default=0))

    def at(self, order: int) -> float:
        """Evidence at one order is evidence at all above it, even if they were not tested."""
        least = min((p for tested, p in self.p_values.items() if tested <= order), default=np.nan)
        return least if order in self.p_values or least < LEVEL else np.nan


@dataclass(frozen=True)
class Claims:
    dependence: Claim = field(default_factory=Claim)
    beyond_pairs: Claim = field(default_factory=Claim)
    excess: Floats | None = None  # by variable, in nats
    p_beyond_locking: float | None = None

    @property
    def highest_order(self) -> int:
        """That is claimed, or 0."""
        return max(self.dependence.order or 0, self.beyond_pairs.order or 0)
