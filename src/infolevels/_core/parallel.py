"""Where a call's work runs: on how many threads, or on which Dask cluster."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeVar

import joblib

from infolevels._core.blas import one_blas_thread
from infolevels._core.checkpoint import Checkpoint
from infolevels._core.errors import InputError, require_extra
from infolevels._core.forecast import Forecast
from infolevels._core.progress import progress_bar
from infolevels._core.runner import Runner
from infolevels._core.side_lane import SideLane
from infolevels._core.threads import Cores

if TYPE_CHECKING:
    from infolevels._core.cluster import Cluster

T = TypeVar("T")

CONNECTING_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """Where the work runs, where it is saved, and whether its progress shows."""

    n_jobs: int
    show_progress: bool
    cluster: "Cluster | None" = None
    checkpoint: Checkpoint | None = None
    # Copies share it, so that a call states its time once.
    forecast: Forecast = field(default_factory=lambda: Forecast(1), compare=False)
    _side_lanes: list[SideLane[Any]] = field(default_factory=list, compare=False)

    @classmethod
    def from_options(cls, n_jobs: int | None, progress: bool) -> "Workers":
        if n_jobs is None:
            n_jobs = -1
        if not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise InputError(
                f"n_jobs must be a number of threads, or -1 for all cores, not {n_jobs!r}."
            )
        n_threads = n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs)
        workers = cls(int(n_threads), progress, _active_cluster())
        return replace(workers, forecast=Forecast(workers.n_threads))

    @property
    def n_threads(self) -> int:
        return self.n_jobs if self.cluster is None else self.cluster.n_threads

    def expect(self, seconds: float, doing: str) -> None:
        """Before several stages that add up to `seconds`, so that the time stated covers all."""
        if self.show_progress:
            self.forecast.plan(seconds, doing)

    @contextmanager
    def running(self, seconds: float) -> Iterator[Runner]:
        """A runner whose one progress bar spans workloads that add up to `seconds`."""
        if self.show_progress:
            self.forecast.begin_stage(seconds)
        try:
            with one_blas_thread(), progress_bar(seconds, show=self.show_progress) as move_bar:

                def advance(label: str, amount: float) -> None:
                    if self.show_progress:
                        self.forecast.advance(label, amount)
                    move_bar(label, amount)

                yield Runner(self.n_jobs, advance, self.cluster, self.checkpoint, cores=self._cores)
        finally:
            if self.checkpoint is not None:
                self.checkpoint.save()

    @contextmanager
    def starting_early(self, work: Callable[[Runner], T]) -> Iterator[Callable[[Runner], T]]:
        """Yield what stands in for `work` in a later stage. Given a spare thread, it begins now.

        It must draw from a generator of its own, and it has no checkpoint. With a cluster it waits
        its turn, since it could change what is being pickled.
        """
        if self.n_jobs == 1 or self.cluster is not None:
            yield work
            return
        lane = SideLane(work, self.n_jobs, self._cores or Cores(self.n_jobs))
        self._side_lanes.append(lane)
        try:
            yield lambda runner: lane.result(runner.advance)
        finally:
            lane.cancel()
            self._side_lanes.remove(lane)
        lane.wait(lambda label, amount: None)  # Only an error or Ctrl-C leaves it running.

    @property
    def _cores(self) -> Cores | None:
        return self._side_lanes[0].cores if self._side_lanes else None

    def saving_to(self, checkpoint: Checkpoint | None) -> "Workers":
        return replace(self, checkpoint=checkpoint)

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
