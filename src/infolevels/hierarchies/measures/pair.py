"""Two hierarchies, and their measures in nats, each computed when first asked for."""

from functools import cached_property

from infolevels._core.arrays import Floats
from infolevels._core.parallel import Workers
from infolevels.hierarchies.measures import chance, scores
from infolevels.hierarchies.measures.alignment import AlignedTree
from infolevels.hierarchies.measures.information import HmiParts, hmi_parts


class Pair:
    """What `compare` and the plain measures both read their numbers from."""

    def __init__(self, a: AlignedTree, b: AlignedTree, workers: Workers) -> None:
        self.a, self.b, self.workers = a, b, workers
        self.n_elements = len(self.a.order)
        self.entropies = self.a.tree.leaf_entropy(), self.b.tree.leaf_entropy()

    @cached_property
    def parts(self) -> HmiParts:
        return hmi_parts(self.a, self.b)

    @cached_property
    def ehmi_by_level(self) -> Floats:
        return chance.expected_by_level(self.a, self.b, self.workers)

    @cached_property
    def hvi(self) -> float:
        return float(scores.hvi(self.parts.by_level.sum(), sum(self.entropies), self.n_elements))

    @property
    def hmi(self) -> float:
        """Rounding may not take it above either entropy, nor below them if the trees agree."""
        upper_bound = min(self.entropies)
        if self.hvi == 0:
            return upper_bound
        return min(upper_bound, float(self.parts.by_level.sum()))

    @property
    def ehmi(self) -> float:
        return float(self.ehmi_by_level.sum())

    def nhmi(self, mean: scores.Mean) -> float:
        return self.ahmi(mean, ehmi=0.0)

    def ahmi(self, mean: scores.Mean, ehmi: float) -> float:
        if self.hvi == 0:  # Also where the formula gives 0 / 0.
            return 1.0
        return scores.ahmi(self.hmi, ehmi, mean(*self.entropies))
