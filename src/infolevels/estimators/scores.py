"""The scores that a subset of variables can be ranked by. Any target joins the subset, last."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._kernels import scores as kinds


@dataclass(frozen=True)
class SubsetEntropies:
    """Of some subsets, each on the rows that are complete on all of it. By [subset, column]."""

    joint: Floats  # with a single column
    alone: Floats
    without: Floats  # of the rest, with that column left out
    without_it_or_last: Floats  # for each column but the last, which is left out too
    n_rows: Floats  # by subset


@dataclass(frozen=True)
class Score:
    """For a sum, `terms(m)` weights H(all m columns), Σ H(all but one) and Σ H(one)."""

    name: str
    title: str
    kind: int
    terms: Callable[[int], tuple[float, float, float]] = lambda m: (0, 0, 0)
    is_o_information: bool = False

    def weights(self, n_columns: int) -> Floats:
        return np.array(self.terms(n_columns), np.float64)

    def of(self, entropies: SubsetEntropies, has_target: bool) -> Floats:
        """For any score but connected information, which entropies do not determine.

        For counts, `_kernels/scores.py` compiles the same formulas, and `screening.py` bounds them.
        """
        joint, alone, without = entropies.joint, entropies.alone, entropies.without
        with_the_rest = alone + without - joint
        if self.kind == kinds.INFORMATION:
            return with_the_rest[:, -1]
        if self.kind == kinds.GAIN and has_target:
            gains = without[:, :-1] + without[:, -1:] - joint - entropies.without_it_or_last
            return gains.min(axis=1)
        if self.kind == kinds.GAIN:
            return with_the_rest.min(axis=1)
        sums = np.array([joint[:, 0], without.sum(axis=1), alone.sum(axis=1)])
        summed = self.weights(alone.shape[1]) @ sums
        return np.abs(summed) if self.kind == kinds.SIZE_OF_SUM else summed

    def has_bound(self, has_target: bool) -> bool:
        """Whether a profile's entropies bound it. With a target, those are all the target's."""
        return not (has_target and self.kind in (kinds.SUM, kinds.SIZE_OF_SUM))

    @property
    def is_fitted(self) -> bool:
        """Whether it needs a model fitted to the subset's table of counts."""
        return self.kind == kinds.CONNECTED

    @property
    def has_g_test(self) -> bool:
        """Whether it is the divergence of the subset's table from a smaller model of it."""
        return self.kind in (kinds.CONNECTED, kinds.GAIN)


def _o_information(m: int) -> tuple[float, float, float]:
    return m - 2, -1, 1


CONNECTED = Score("connected", "connected information", kinds.CONNECTED)
LEAST_GAIN = Score("gain", "gain over the best subgroup", kinds.GAIN)
INFORMATION = Score("information", "information about the target", kinds.INFORMATION)
TOTAL = Score("total-correlation", "total correlation", kinds.SUM, lambda m: (-1, 0, 1))
REDUNDANCY = Score("redundancy", "highest O-information", kinds.SUM, _o_information, True)
O_INFORMATION = Score(
    "o-information", "O-information of either sign", kinds.SIZE_OF_SUM, _o_information, True
)
SCORES = (
    CONNECTED,
    LEAST_GAIN,
    INFORMATION,
    TOTAL,
    Score("dual-total-correlation", "dual total correlation", kinds.SUM, lambda m: (1 - m, 1, 0)),
    Score("s-information", "S-information", kinds.SUM, lambda m: (-m, 1, 1)),
    O_INFORMATION,
    REDUNDANCY,
    Score("synergy", "lowest O-information", kinds.SUM, lambda m: (2 - m, 1, -1), True),
)
