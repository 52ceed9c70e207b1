"""From evidence at each time to spans of time, with the error rate held over all of them.

A *cluster* is a run of times at which a statistic is over a threshold, and its *mass* is the summed
excess. It is compared with the largest mass under each draw of the null, as in Maris and
Oostenveld, "Nonparametric Statistical Testing of EEG- and MEG-Data". Families of statistics share
the level by Westfall and Young's smallest p-value.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels.inference.significance import LEVEL

# Masses are summed in single precision, so those this close are ties.
TIE = 1e-4


class RunningMass:
    """Follows many series through time, and keeps the largest cluster mass of each."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._mass, self.largest = np.zeros((2, *shape), np.float32)

    @classmethod
    def of(cls, excess: Floats) -> Floats:
        """For `excess[series, time]`."""
        running = cls(excess.shape[:1])
        for at_one_time in excess.T:
            running.add(at_one_time)
        return running.largest

    def add(self, excess: Floats) -> None:
        self._mass += excess
        self._mass *= excess > 0
        np.maximum(self.largest, self._mass, out=self.largest)

    def interrupt(self) -> None:
        self._mass[:] = 0


@dataclass(frozen=True)
class Family:
    order: int
    share: float  # of the level, relative to the other families
    excess: Floats  # [series, time]: how far each is over the threshold, or 0
    null: Floats  # each draw's largest mass
    subsets: Ints | None  # the variables of each series, unless it is a sum over all


@dataclass(frozen=True)
class Span:
    """Somewhere from `first` to `last` there is dependence, at this order or a lower one."""

    order: int
    first: int
    last: int
    p_value: float
    carriers: tuple[int, ...] = ()  # of the subsets that are significant alone, strongest first


class ClusterTest:
    def __init__(self, families: Sequence[Family]) -> None:
        self._families = families
        # The table counts as one more draw, so no p-value is 0.
        largest = [np.append(RunningMass.of(f.excess).max(), f.null) for f in families]
        self._sorted = [np.sort(masses) for masses in largest]
        weighted = [self._weighted(at, masses) for at, masses in enumerate(largest)]
        self._smallest = np.sort(np.min(weighted, axis=0))

    def spans(self, orders: Sequence[int]) -> tuple[list[Span], Floats]:
        """The significant spans, and p-values by [time, order] that never rise with the order.

        Clusters claim their times in turn: the lowest order first, and then the strongest. What is
        left of another must be significant by itself. Otherwise the chance edges of many clusters
        would add up, and dependence at one order would be reported again at the next.
        """
        is_free = np.ones(self._families[0].excess.shape[1], bool)
        spans, p_values = list[Span](), np.ones((len(is_free), len(orders)))
        for column, order in enumerate(orders):
            own = [at for at, family in enumerate(self._families) if family.order == order]
            found = list[Span]()
            while own:
                by_time = np.array([self._p_by_time(at, is_free) for at in own])
                p_values[is_free, column] = by_time.min(axis=0)[is_free]
                if by_time.min() >= LEVEL:
                    break
                found.append(self._strongest(own[by_time.min(axis=1).argmin()], is_free))
                is_free[found[-1].first : found[-1].last + 1] = False
            spans += [self._with_carriers(span, own) for span in _joined(found)]
        return spans, np.minimum.accumulate(p_values, axis=1)

    def _weighted(self, family: int, masses: Floats) -> Floats:
        drawn = self._sorted[family]
        n_as_large = len(drawn) - np.searchsorted(drawn, masses * (1 - TIE))
        return n_as_large.clip(1) / self._families[family].share

    def _p_values(self, family: int, masses: Floats) -> Floats:
        n_as_small = np.searchsorted(self._smallest, self._weighted(family, masses), side="right")
        return np.where(masses > 0, n_as_small / len(self._smallest), 1.0)

    def _p_by_time(self, family: int, is_free: Flags) -> Floats:
        return self._p_values(family, _masses(self._families[family].excess * is_free).max(axis=0))

    def _strongest(self, family: int, is_free: Flags) -> Span:
        masses = _masses(self._families[family].excess * is_free)
        series, first = np.unravel_index(masses.argmax(), masses.shape)
        length = np.append(masses[series, first:], 0).argmin()
        p_value = float(self._p_values(family, masses[series, first]))
        return Span(self._families[family].order, int(first), int(first + length - 1), p_value)

    def _with_carriers(self, span: Span, families: list[int]) -> Span:
        carriers = dict[int, None]()
        for at in families:
            if (subsets := self._families[at].subsets) is not None:
                masses = RunningMass.of(self._families[at].excess[:, span.first : span.last + 1])
                ranked = np.argsort(-masses, kind="stable")
                significant = ranked[self._p_values(at, masses[ranked]) < LEVEL]
                carriers |= dict.fromkeys(subsets[significant].ravel().tolist())
        return replace(span, carriers=tuple(carriers))


def _masses(excess: Floats) -> Floats:
    """By [series, time], the mass of the cluster that holds that time, or 0."""
    padded = np.pad(excess, [(0, 0), (1, 0)]).ravel()
    labels = np.cumsum(padded <= 0)
    masses = np.where(padded > 0, np.bincount(labels, padded)[labels], 0.0)
    return masses.reshape(len(excess), -1)[:, 1:]


def _joined(spans: list[Span]) -> list[Span]:
    """In order of time, with those that touch as one."""
    joined: list[Span] = []
    for span in sorted(spans, key=lambda span: span.first):
        if joined and joined[-1].last + 1 == span.first:
            p_value = min(span.p_value, joined[-1].p_value)
            joined[-1] = replace(joined[-1], last=span.last, p_value=p_value)
        else:
            joined.append(span)
    return joined
