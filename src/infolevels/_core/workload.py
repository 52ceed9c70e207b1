"""Work as numbered steps, cut into chunks that depend on the data alone."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from infolevels._core.arrays import Floats, Ints

# Short work gets shorter chunks, so that no thread is left to finish alone.
SHORTEST_CHUNK_SECONDS, TYPICAL_CHUNK_SECONDS, LONGEST_CHUNK_SECONDS = 0.004, 0.05, 0.3
WANTED_CHUNKS = 64
MAX_SET_UP_SHARE = 0.1
# For work with no cost model of its own, from the rows that the statistical budgets charge for it.
SECONDS_PER_CHARGED_ROW = 2e-9
# Each chunk repeats the set-up of its stretch, so a stretch shorter than this many is not cut.
MAX_UNCUT_CHUNKS = 2


@dataclass(frozen=True)
class Workload:
    """A number of steps, with their cost on one core as predicted from the data's shape."""

    n_steps: int
    seconds: float
    slowest_step_seconds: float = 0.0
    chunk_set_up_seconds: float = 0.0
    # Where steps differ in cost: for each *stretch* of like ones, their number and their seconds.
    stretches: tuple[Ints, Floats] | None = None

    @classmethod
    def charged(cls, n_steps: int, rows_per_step: float) -> "Workload":
        return cls(n_steps, n_steps * rows_per_step * SECONDS_PER_CHARGED_ROW)

    def chunk_size(self) -> int:
        """The mean number of steps."""
        wanted = max(self.seconds / WANTED_CHUNKS, SHORTEST_CHUNK_SECONDS)
        seconds = min(wanted, TYPICAL_CHUNK_SECONDS)
        seconds = max(seconds, self.chunk_set_up_seconds / MAX_SET_UP_SHARE)
        typical = self.seconds / self.n_steps / seconds
        longest = self.slowest_step_seconds / LONGEST_CHUNK_SECONDS
        return max(1, int(1 / max(typical, longest, 1e-12)))

    @property
    def n_chunks(self) -> int:
        return -(-self.n_steps // self.chunk_size())

    def chunks(self, done: int = 0) -> Iterator[tuple[int, int]]:
        """Ranges of about equal cost that cover the steps from `done` on."""
        for stop in self._stops():
            if stop > done:
                yield done, stop
                done = stop

    def share(self, n_steps: int) -> float:
        """Of the cost, that of the first so many steps."""
        if self.stretches is None:
            return n_steps / self.n_steps
        return float(np.interp(n_steps, *self._curve))

    def _stops(self) -> Iterator[int]:
        if self.stretches is None:
            yield from range(size := self.chunk_size(), self.n_steps, size)
        elif (n_chunks := self.n_chunks) > 1:
            steps, shares = self._curve
            for chunk in range(1, n_chunks):
                stretch = np.searchsorted(shares, wanted := chunk / n_chunks)
                low, high = shares[stretch - 1 : stretch + 1]
                if self.chunk_set_up_seconds and (high - low) * n_chunks < MAX_UNCUT_CHUNKS:
                    yield round(steps[stretch - (wanted - low < high - wanted)])
                else:
                    yield round(np.interp(wanted, shares, steps))
        yield self.n_steps

    @cached_property
    def _curve(self) -> tuple[Floats, Floats]:
        assert self.stretches is not None
        steps, seconds = (np.append(0.0, np.cumsum(amounts)) for amounts in self.stretches)
        return steps, seconds / seconds[-1]


def summed_seconds(workloads: Iterable[Workload | None]) -> float:
    """Infinite from the first that is impossible."""
    seconds = 0.0
    for work in workloads:
        if work is None:
            return math.inf
        seconds += work.seconds
    return seconds
