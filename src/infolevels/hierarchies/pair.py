"""Two hierarchies, and their measures in nats, each computed when first asked for."""

from functools import cached_property

from infolevels._core.arrays import Floats
from infolevels._core.parallel import Workers
from infolevels.hierarchies import chance, scores
from infolevels.hierarchies.information import Agreement, agreement, aligned
from infolevels.hierarchies.matching import Matched


class Pair:
    def __init__(self, matched: Matched, workers: Workers) -> None:
        self.matched, self.workers = matched, workers
        self.a, self.b = aligned(matched)
        self.n = len(self.a.order)
        self.entropies = self.a.entropy, self.b.entropy

    @cached_property
    def agreement(self) -> Agreement:
        return agreement(self.a, self.b)

    @cached_property
    def expected_by_level(self) -> Floats:
        return chance.expected_by_level(self.a, self.b, self.workers)

    @cached_property
    def hvi(self) -> float:
        return float(scores.variation(self.agreement.by_level.sum(), sum(self.entropies), self.n))

    @property
    def hmi(self) -> float:
        ceiling = min(self.entropies)
        return ceiling if self.hvi == 0 else min(ceiling, float(self.agreement.by_level.sum()))

    @property
    def ehmi(self) -> float:
        return float(self.expected_by_level.sum())

    def score(self, mean: scores.Mean, chance_level: float) -> float:
        ceiling = mean(*self.entropies)
        return scores.rescaled(self.hmi, chance_level, ceiling, identical=self.hvi == 0)
