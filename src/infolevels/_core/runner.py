"""Running a workload in chunks, on threads or a cluster, and merging the results in order.

Chunks depend on the data alone, so sums are the same to the last bit for any number of workers.
Because they are short, progress is smooth and Ctrl-C is prompt.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.checkpoint import Checkpoint
from infolevels._core.stages import Merge, Part, Stage, added, concatenated
from infolevels._core.threads import Cores, on_threads
from infolevels._core.workload import TYPICAL_CHUNK_SECONDS, Workload

if TYPE_CHECKING:
    from infolevels._core.cluster import Cluster

T = TypeVar("T")
Task = Callable[[int, int], T]


@dataclass(frozen=True)
class Runner:
    """Each method calls `task(start, stop)` for consecutive chunks of a workload's steps.

    Only `map` is sure to do so in this process, and for every chunk. The other methods' tasks may
    go to a cluster or be skipped on resuming, so all that they do must be in what they return.

    A `label` shows on the progress bar. With the number of steps and the `key`, it names the stage
    in a checkpoint, so between them they must say all that the steps mean.
    """

    n_jobs: int
    advance: Callable[[str, float], None]  # moves the progress bar by some predicted seconds
    cluster: "Cluster | None" = None
    checkpoint: Checkpoint | None = None
    scope: str = ""
    cores: Cores | None = None  # while there is a side lane
    is_urgent: bool = False

    def map(self, label: str, task: Task[T], work: Workload) -> Iterator[T]:
        return (result for _, result in self._results(label, task, work, 0, None))

    def fold(
        self, label: str, task: Task[Part], work: Workload, merge: Merge, key: object = ""
    ) -> Part:
        name = f"{self.scope}{label}: {work.n_steps} steps {key}".strip()
        stage = Stage() if self.checkpoint is None else self.checkpoint.stage(name)
        stage.merge = merge
        if stage.done:
            stage.merged()  # A merge may tell the task what has been found so far.
            self.advance(label, work.seconds * work.share(stage.done))
        if stage.done < work.n_steps:
            for done, part in self._results(label, task, work, stage.done, self.cluster):
                stage.add(done, part)
                if self.checkpoint is not None:
                    self.checkpoint.save_if_due()
        return stage.merged()

    def sum(self, label: str, task: Task[Floats], work: Workload, key: object = "") -> Floats:
        return self.fold(label, lambda i, j: (task(i, j),), work, added, key)[0]

    def concatenate(self, label: str, task: Task[Any], work: Workload, key: object = "") -> Floats:
        return self.fold(label, lambda i, j: (task(i, j),), work, concatenated, key)[0]

    def repeat(
        self,
        label: str,
        draw: Callable[[np.random.Generator], Any],
        work: Workload,
        rng: np.random.Generator,
        key: object = "",
    ) -> Floats:
        """One draw a step, each with a generator of its own."""
        entropy = rng.integers(2**63, size=2).tolist()

        def task(start: int, stop: int) -> Floats:
            seeds = (np.random.SeedSequence(entropy, spawn_key=[i]) for i in range(start, stop))
            return np.array([draw(np.random.default_rng(seed)) for seed in seeds])

        return self.concatenate(label, task, work, f"{entropy} {key}")

    def remember(self, name: str, choice: T) -> T:
        """For a choice of kernel. A resumed run keeps to the choice that its stages began with."""
        if self.checkpoint is None:
            return choice
        return self.checkpoint.remember(self.scope + name, choice)

    def within(self, scope: str) -> "Runner":
        """For doing the same work on other rows, whose stages need other names."""
        return replace(self, scope=f"{self.scope}{scope}, ")

    def one_at_a_time(self) -> "Runner":
        """With one thread, and neither the cluster nor the checkpoint, as users' code needs."""
        return replace(self, n_jobs=1, cluster=None, checkpoint=None)

    def __reduce__(self) -> tuple[Any, ...]:
        """A task may hold its runner, whose progress bar and file cannot go to a cluster."""
        return _inline, ()

    def _results(
        self, label: str, task: Task[T], work: Workload, done: int, cluster: "Cluster | None"
    ) -> Iterator[tuple[int, T]]:
        """With the number of steps that each result brings the work to."""
        chunks, n_threads = work.chunks(done), min(self.n_jobs, work.n_chunks)
        if cluster is not None:
            results = cluster.run(task, chunks, work.n_chunks)
        elif n_threads > 1 or work.seconds > TYPICAL_CHUNK_SECONDS:
            # Even one thread is not the calling one, which must stay free to hear Ctrl-C.
            results = on_threads(task, chunks, n_threads, self.cores, self.is_urgent)
        else:
            results = (task(*chunk) for chunk in chunks)
        with closing(results):  # Or an error that is kept would keep the threads too.
            for (start, stop), result in zip(work.chunks(done), results, strict=True):
                self.advance(label, work.seconds * (work.share(stop) - work.share(start)))
                yield stop, result


class InlineRunner(Runner):
    """For work that is already one step of another runner's task."""

    def map(self, label: str, task: Task[T], work: Workload) -> Iterator[T]:
        yield task(0, work.n_steps)

    def fold(
        self, label: str, task: Task[Part], work: Workload, merge: Merge, key: object = ""
    ) -> Part:
        return merge([task(0, work.n_steps)])


INLINE = InlineRunner(1, lambda label, amount: None)


def _inline() -> Runner:
    return INLINE
