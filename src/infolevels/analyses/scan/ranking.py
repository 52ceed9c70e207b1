"""The best groups so far."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.checkpoint import Part
from infolevels._core.parallel import Runner
from infolevels._core.workload import Workload

# Scores that agree to this many decimals are tied, and go by their variables' places.
DECIMALS = 11

# Groups, their scores, and the highest bound on any whose score is NaN.
Batch: TypeAlias = tuple[Ints, Floats, float]


class Leaders:
    """Groups may be added in any order: the floor only rises, so the result is the same."""

    def __init__(self, size: int, order: int) -> None:
        self.floor, self._size, self._order = -math.inf, size, order
        self._lock, self._unresolved_bound = threading.Lock(), math.nan
        self._ranked: tuple[Ints, Floats] = np.empty((0, order), np.int64), np.empty(0)
        self._waiting: list[tuple[Ints, Floats]] = []
        self._n_waiting = 0

    @property
    def groups(self) -> Ints:
        return self._as_part()[0]

    @property
    def scores(self) -> Floats:
        return self._as_part()[1]

    @property
    def met_unresolved(self) -> bool:
        """Whether a group that might have led has no score."""
        return bool(self._as_part()[2] >= self.floor)

    def add(self, groups: Ints, scores: Floats, unresolved_bound: float = math.nan) -> None:
        """Each group's members must be in ascending order."""
        kept = scores >= self.floor
        groups, scores = groups[kept], scores[kept].round(DECIMALS)
        if len(scores) > self._size:
            kept = scores >= np.partition(scores, -self._size)[-self._size]
            groups, scores = groups[kept], scores[kept]
        with self._lock:
            self._unresolved_bound = float(np.fmax(self._unresolved_bound, unresolved_bound))
            if len(scores):
                self._waiting.append((groups, scores))
                self._n_waiting += len(scores)
            if self._n_waiting > self._size // 2:  # A long list is not sorted for every few.
                self._rank()

    def _rank(self) -> None:
        groups, scores = map(np.concatenate, zip(self._ranked, *self._waiting, strict=True))
        by_group = np.lexsort(groups.T[::-1])
        firsts = by_group[np.append(True, np.diff(groups[by_group], axis=0).any(axis=1))]
        best = firsts[np.argsort(-scores[firsts], kind="stable")[: self._size]]
        self._ranked, self._waiting, self._n_waiting = (groups[best], scores[best]), [], 0
        if len(best) == self._size:
            self.floor = max(self.floor, scores[best[-1]] - 10.0 ** (2 - DECIMALS))

    def fill(
        self, label: str, batches: Callable[["Leaders", int, int], Iterator[Batch]], work: Workload,
        runner: Runner,
    ) -> "Leaders":  # fmt: skip
        """`batches(leaders, start, stop)` may leave out whatever is under their floor.

        A cluster's worker has a copy of these leaders, whose floor rises by what it alone finds.
        """

        def task(start: int, stop: int) -> Part:
            own = Leaders(self._size, self._order)
            for groups, scores, unresolved_bound in batches(self, start, stop):
                kept = scores >= self.floor
                for leaders in (own, self):
                    leaders.add(groups[kept], scores[kept], unresolved_bound)
            return own._as_part()

        def merge(parts: Sequence[Part]) -> Part:
            for groups, scores, unresolved_bound in parts:
                self.add(groups, scores, float(unresolved_bound))
            return self._as_part()

        runner.fold(label, task, work, merge)
        return self

    def _as_part(self) -> Part:
        with self._lock:
            if self._waiting:
                self._rank()
            return *self._ranked, np.array(self._unresolved_bound)

    def __reduce__(self) -> tuple[Any, ...]:
        return Leaders, (self._size, self._order), {"floor": self.floor}


def as_batch(groups: Ints, scores: Floats, bounds: Floats | float = math.inf) -> Batch:
    unresolved = np.broadcast_to(bounds, scores.shape)[np.isnan(scores)]
    return groups, scores, float(unresolved.max()) if len(unresolved) else math.nan
