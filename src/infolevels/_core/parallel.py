"""Chunks of work run on threads or a cluster, and merged in order.

Chunks depend on the data alone, so sums are the same to the last bit for any number of workers.
Because they are short, progress is smooth and Ctrl-C is prompt.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import starmap
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeVar

import joblib
import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.blas import one_blas_thread
from infolevels._core.checkpoint import Checkpoint, Merge, Part, Stage
from infolevels._core.errors import InputError, require_extra
from infolevels._core.progress import progress_bar
from infolevels._core.threads import on_threads
from infolevels._core.workload import TYPICAL_CHUNK_SECONDS, Workload

if TYPE_CHECKING:
    from infolevels._core.cluster import Cluster

T = TypeVar("T")
Task = Callable[[int, int], T]

CONNECTING_SECONDS = 10


@dataclass(frozen=True)
class Runner:
    """Each method calls `task(start, stop)` for consecutive chunks of a workload's steps.

    Only `map` is sure to do so here, and for every chunk. The other methods' tasks may go to a
    cluster or be skipped on resuming, so all that they do must be in what they return.
    """

    n_jobs: int
    advance: Callable[[str, float], None]
    cluster: "Cluster | None" = None
    checkpoint: Checkpoint | None = None

    def map(self, label: str, task: Task[T], work: Workload) -> Iterator[T]:
        return (result for _, result in self._results(label, task, work, 0, None))

    def fold(
        self, label: str, task: Task[Part], work: Workload, merge: Merge, key: object = ""
    ) -> Part:
        """`merge` joins consecutive results, and `key` is whatever else tells the work apart."""
        name, checkpoint = f"{label}: {work.n_steps} steps {key}".strip(), self.checkpoint
        stage = Stage(name) if checkpoint is None else checkpoint.next_stage(name)
        stage.merge = merge
        if stage.done:
            stage.merged()  # A merge may tell the task what has been found so far.
            self.advance(label, work.seconds * work.share(stage.done))
        if stage.done < work.n_steps:
            for done, part in self._results(label, task, work, stage.done, self.cluster):
                stage.add(done, part)
                if checkpoint is not None:
                    checkpoint.save_if_due()
        return stage.merged()

    def sum(self, label: str, task: Task[Floats], work: Workload) -> Floats:
        return self.fold(label, lambda start, stop: (task(start, stop),), work, _added)[0]

    def concatenate(self, label: str, task: Task[Any], work: Workload, key: object = "") -> Floats:
        return self.fold(label, lambda start, stop: (task(start, stop),), work, _joined, key)[0]

    def repeat(
        self, label: str, draw: Callable[[np.random.Generator], Any], n_times: int, seconds: float,
        rng: np.random.Generator,
    ) -> Floats:  # fmt: skip
        """Each draw takes about `seconds`, and has its own generator."""
        entropy = rng.integers(2**63, size=2).tolist()

        def task(start: int, stop: int) -> Floats:
            seeds = (np.random.SeedSequence(entropy, spawn_key=[i]) for i in range(start, stop))
            return np.array([draw(np.random.default_rng(seed)) for seed in seeds])

        if not n_times:
            return np.empty(0)
        return self.concatenate(label, task, Workload(n_times, n_times * seconds), entropy)

    def __reduce__(self) -> tuple[Any, ...]:
        """A task may hold its runner, whose progress bar and file cannot go with it."""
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
            results = on_threads(task, chunks, n_threads)
        else:
            results = starmap(task, chunks)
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


def _added(parts: Sequence[Part]) -> Part:
    return (np.asarray(sum(part[0] for part in parts)),)


def _joined(parts: Sequence[Part]) -> Part:
    return (np.concatenate([part[0] for part in parts]),)


@dataclass(frozen=True)
class Workers:
    """Where the work runs, where it is saved, and whether its progress shows."""

    n_jobs: int
    show_progress: bool
    cluster: "Cluster | None" = None
    checkpoint: Checkpoint | None = None

    @classmethod
    def from_options(
        cls, n_jobs: int | None, progress: bool, checkpoint: Checkpoint | None = None
    ) -> "Workers":
        if n_jobs is None:
            n_jobs = -1
        if not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise InputError(
                f"n_jobs must be a number of threads, or -1 for all cores, not {n_jobs!r}."
            )
        n_threads = n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs)
        return cls(int(n_threads), progress, _active_cluster(), checkpoint)

    @property
    def n_threads(self) -> int:
        return self.n_jobs if self.cluster is None else self.cluster.n_threads

    @contextmanager
    def running(self, seconds: float) -> Iterator[Runner]:
        """A runner whose one progress bar spans workloads that add up to `seconds`."""
        try:
            with one_blas_thread(), progress_bar(seconds, show=self.show_progress) as advance:
                yield Runner(self.n_jobs, advance, self.cluster, self.checkpoint)
        finally:
            if self.checkpoint is not None:
                self.checkpoint.save()

    def unsaved(self) -> "Workers":
        return replace(self, checkpoint=None)

    def __reduce__(self) -> tuple[Any, ...]:
        return Workers, (self.n_jobs, self.show_progress)


def _active_cluster() -> "Cluster | None":
    """The one that joblib is set to use, unless this already runs on one of its workers."""
    client = getattr(joblib.parallel.get_active_backend()[0], "client", None)
    if client is None or (distributed := sys.modules.get("distributed")) is None:
        return None
    if not isinstance(client, distributed.Client) or hasattr(
        distributed.utils.thread_state, "execution_state"
    ):
        return None
    from infolevels._core.cluster import Cluster

    return Cluster(client)


@contextmanager
def connected_to(scheduler: str | None) -> Iterator[None]:
    """Within this, work goes to the Dask scheduler at that address, if there is one."""
    if scheduler is None:
        yield
        return
    require_extra("cluster", "A cluster needs", ["distributed"])
    from distributed import Client

    try:
        client = Client(scheduler, timeout=CONNECTING_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {scheduler} ({error}). Give the address that "
            "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
    with client, joblib.parallel_config(backend="dask"):
        yield
