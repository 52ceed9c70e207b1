"""Work that runs beside a call's other stages, so that each fills the other's serial stretches."""

from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from queue import SimpleQueue
from threading import Event, Thread
from typing import Generic, TypeVar

from infolevels._core.blas import one_blas_thread
from infolevels._core.runner import Runner
from infolevels._core.threads import Cores, settle

T = TypeVar("T")


class SideLane(Generic[T]):
    """It starts at once. Its progress is held back until the caller asks for its result."""

    def __init__(self, work: Callable[[Runner], T], n_jobs: int, cores: Cores) -> None:
        self.cores, self._result, self._is_unwanted = cores, Future[T](), Event()
        self._progress: SimpleQueue[tuple[str, float] | None] = SimpleQueue()
        runner = Runner(n_jobs, self._advance, cores=self.cores, is_urgent=True)

        def run() -> None:
            with one_blas_thread():
                settle(self._result, lambda: work(runner))
            self.cores.add(1)
            self._progress.put(None)

        self.cores.add(-1)
        Thread(target=run, daemon=True).start()

    def result(self, advance: Callable[[str, float], None]) -> T:
        self.wait(advance)
        return self._result.result()

    def wait(self, advance: Callable[[str, float], None]) -> None:
        self.cores.add(1)
        try:
            for label, amount in iter(self._progress.get, None):
                advance(label, amount)
            self._progress.put(None)  # For any later wait.
        finally:
            self.cores.add(-1)

    def cancel(self) -> None:
        """It stops when it next reports progress."""
        self._is_unwanted.set()

    def _advance(self, label: str, amount: float) -> None:
        if self._is_unwanted.is_set():
            raise CancelledError
        self._progress.put((label, amount))
