"""The best subsets so far."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.stages import Part
from infolevels._core.workload import Workload

# Scores that agree to this many decimals are tied, and go by their variables' places.
DECIMALS = 11


class Batch(NamedTuple):
    subsets: Ints  # all different, and each with its members in ascending order
    scores: Floats  # NaN if unresolved
    unresolved_bound: float = math.nan  # the most that any unresolved one might have scored


class Ranking:
    """`floor` is the least score that can still get in.

    It only rises, so batches may be added in any order, from any thread, with the same result.
    """

    def __init__(self, size: int, order: int) -> None:
        self.floor, self._size, self._order = -math.inf, size, order
        self._lock, self._unresolved_bound = threading.Lock(), math.nan
        self._ranked: tuple[Ints, Floats] = np.empty((0, order), np.int64), np.empty(0)
        self._waiting: list[tuple[Ints, Floats]] = []
        self._n_waiting = 0

    @property
    def subsets(self) -> Ints:
        return self._as_part()[0]

    @property
    def scores(self) -> Floats:
        return self._as_part()[1]

    @property
    def lacks_unresolved(self) -> bool:
        """Whether a subset that might have got in has no score."""
        return bool(self._as_part()[2] >= self.floor)

    def add(self, batch: Batch) -> None:
        kept = batch.scores >= self.floor
        subsets, scores = batch.subsets[kept], batch.scores[kept].round(DECIMALS)
        if len(scores) > self._size:
            kept = scores >= np.partition(scores, -self._size)[-self._size]
            subsets, scores = subsets[kept], scores[kept]
        with self._lock:
            self._unresolved_bound = float(np.fmax(self._unresolved_bound, batch.unresolved_bound))
            if len(scores):
                self._waiting.append((subsets, scores))
                self._n_waiting += len(scores)
            if self._n_waiting > self._size // 2:  # A long list is not sorted for every few.
                self._rank()

    def fill(
        self,
        label: str,
        batches: Callable[["Ranking", int, int], Iterator[Batch]],
        work: Workload,
        runner: Runner,
    ) -> "Ranking":
        """`batches(ranking, start, stop)` may leave out whatever is under that ranking's floor.

        A cluster's worker has a copy of this one, whose floor rises by what it alone finds.
        """

        def task(start: int, stop: int) -> Part:
            own = Ranking(self._size, self._order)
            own.floor = self.floor
            for batch in batches(self, start, stop):
                own.add(batch)
                self.add(batch)
            return own._as_part()

        def merge(parts: Sequence[Part]) -> Part:
            for subsets, scores, unresolved_bound in parts:
                self.add(Batch(subsets, scores, float(unresolved_bound)))
            return self._as_part()

        runner.fold(label, task, work, merge, key=self._order)
        return self

    def _rank(self) -> None:
        subsets, scores = map(np.concatenate, zip(self._ranked, *self._waiting, strict=True))
        by_members = np.lexsort(subsets.T[::-1])
        distinct = by_members[np.append(True, np.diff(subsets[by_members], axis=0).any(axis=1))]
        best = distinct[np.argsort(-scores[distinct], kind="stable")[: self._size]]
        self._ranked, self._waiting, self._n_waiting = (subsets[best], scores[best]), [], 0
        if len(best) == self._size:  # A little lower, so that ties and rounded bounds get in.
            self.floor = max(self.floor, scores[best[-1]] - 10.0 ** (2 - DECIMALS))

    def _as_part(self) -> Part:
        with self._lock:
            if self._waiting:
                self._rank()
            return *self._ranked, np.array(self._unresolved_bound)

    def __reduce__(self) -> tuple[Any, ...]:
        return Ranking, (self._size, self._order), {"floor": self.floor}
