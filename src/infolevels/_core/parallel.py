"""Work cut into short, fixed chunks and run on threads.

Chunks depend on the data alone and come back in order, so sums are the same to the last bit for
any number of workers. Because they are short, progress is smooth and Ctrl-C is prompt.
"""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from typing import TypeVar

import joblib
import numpy as np

from infolevels._core.errors import InputError
from infolevels._core.options import spawn
from infolevels._core.progress import progress_bar

T = TypeVar("T")

TYPICAL_CHUNK_SECONDS = 0.05
LONGEST_CHUNK_SECONDS = 0.3


@dataclass(frozen=True)
class Workload:
    """A number of steps, with their cost on one core as predicted from the data's shape."""

    n_steps: int
    seconds: float
    dearest_step_seconds: float = 0.0

    def chunk_size(self) -> int:
        typical = self.seconds / self.n_steps / TYPICAL_CHUNK_SECONDS
        longest = self.dearest_step_seconds / LONGEST_CHUNK_SECONDS
        return max(1, int(1 / max(typical, longest, 1e-12)))


def summed_seconds(workloads: Iterable[Workload | None]) -> float:
    """Infinite from the first that is impossible."""
    seconds = 0.0
    for work in workloads:
        if work is None:
            return math.inf
        seconds += work.seconds
    return seconds


@dataclass(frozen=True)
class Runner:
    n_jobs: int
    advance: Callable[[str, float], None]

    def map(self, label: str, task: Callable[[int, int], T], work: Workload) -> Iterator[T]:
        """Yield `task(start, stop)` for consecutive chunks of the steps."""
        size = work.chunk_size()
        starts = range(0, work.n_steps, size)
        n_at_once = min(self.n_jobs, len(starts))
        pool = joblib.Parallel(
            # Even one task at a time runs off the calling thread, which must stay free to hear
            # Ctrl-C: compiled code cannot.
            n_jobs=max(n_at_once, 2) if work.seconds > TYPICAL_CHUNK_SECONDS else 1,
            pre_dispatch=1 if n_at_once == 1 else 2 * n_at_once,
            batch_size=1,
            require="sharedmem",  # Tasks share large arrays, and may fill disjoint parts of one.
            return_as="generator",
        )
        results = pool(joblib.delayed(task)(s, min(s + size, work.n_steps)) for s in starts)
        try:
            for result in results:
                self.advance(label, work.seconds / len(starts))
                yield result
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib laments cancelled tasks.
                results.close()

    def repeat(
        self, label: str, draw: Callable[[np.random.Generator], T], n_times: int, seconds: float,
        rng: np.random.Generator,
    ) -> list[T]:  # fmt: skip
        """Each draw takes about `seconds`, and has its own generator."""
        generators, work = spawn(rng, n_times), Workload(n_times, n_times * seconds)
        if not n_times:
            return []
        chunks = self.map(label, lambda start, stop: [*map(draw, generators[start:stop])], work)
        return [value for chunk in chunks for value in chunk]


class InlineRunner(Runner):
    """For work that is already one step of another runner's task."""

    def map(self, label: str, task: Callable[[int, int], T], work: Workload) -> Iterator[T]:
        yield task(0, work.n_steps)


INLINE = InlineRunner(1, lambda label, amount: None)


@dataclass(frozen=True)
class Workers:
    """How many threads to use, and whether to show their progress."""

    n_jobs: int
    show_progress: bool

    @classmethod
    def from_options(cls, n_jobs: int | None, progress: bool) -> "Workers":
        if n_jobs is None:
            n_jobs = -1
        if not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise InputError(
                f"n_jobs must be a number of threads, or -1 for all cores, not {n_jobs!r}."
            )
        n_threads = n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs)
        return cls(int(n_threads), progress)

    @contextmanager
    def running(self, seconds: float) -> Iterator[Runner]:
        """A runner whose one progress bar spans workloads that add up to `seconds`."""
        with progress_bar(seconds, show=self.show_progress) as advance:
            yield Runner(self.n_jobs, advance)
